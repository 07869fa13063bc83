"""The option flex_models: which files it compiles, and what it refuses."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path

import pytest
from flex_cases import FLOAT, model_of
from flex_models import Model

from benchmark_runs import upstream_model
from conv_model import FLOAT32, Network
from driver import CHECKOUT, Project
from pkgeval.evaluate.workspace import Choices, Workspace
from pkgeval.execute.engine import Engine
from pkgeval_store import Store

FLEX = "benchmark_model_plus_flex"
OBJECT = r"(?m)^(?:[^/ ]*/)*(\w+)(?:\.cc)?\.o: "
# Objects that don't register these hold their names too: fused convolutions, a dataset, and stray bytes.
MENTIONED = {"BiasAdd", "Conv2D", "Div", "FusedBatchNorm", "LeakyRelu", "Qr", "Range"}
BOTH = """
    @recipe
    def both(ctx):
        return tree({name: lookup(name) for name in ("benchmark_model", "benchmark_model_plus_flex")})
    """


def shown(project, name, *models):
    return json.loads(project.run("show", name, "--json", "--set", f"flex_models={','.join(models)}").stdout)


def model_with(operator):
    model = Model()
    model.main.outputs = [model.main.call(operator, [], "float", T=FLOAT)]
    return model.encode()


def test_a_few_operators_need_few_files_and_no_further_input(warm_project):
    warm_project.write(
        {name: upstream_model(warm_project, f"{name}_flex.bin") for name in ("multi_add", "softplus")}
    )
    warm_project.write({"plain": Network(FLOAT32).model})
    warm_project.recipes(BOTH)
    few, none = shown(warm_project, FLEX, "multi_add", "softplus"), shown(warm_project, FLEX, "plain")
    # Two files define the two operators, three register their kernels, and those call two more.
    assert few["steps"] - none["steps"] == 7 + 1  # with the kernels' precompiled header
    assert {"giflib", "icu", "libjpeg_turbo", "libpng"}.isdisjoint(few["inputs"])
    # The plain APK adds its own resources, Java, link and packing, and not one object.
    assert shown(warm_project, "both", "multi_add", "softplus")["steps"] - few["steps"] == 9


def test_a_model_of_any_size_counts_only_by_its_operators(warm_project):
    warm_project.write({"small": model_with("Softplus"), "huge": model_with("Softplus")})
    os.truncate(warm_project.root / "huge", 8 << 30)
    assert shown(warm_project, FLEX, "small")["input_hash"] == shown(warm_project, FLEX, "huge")["input_hash"]


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (b"", "'m' is not a TensorFlow Lite model: it lacks the identifier TFL3"),
        (model_of("png")[0][:60], "'m' is not a TensorFlow Lite model: it is cut short or damaged"),
        (
            model_with("Softplux"),
            "'m' uses the operator 'Softplux', which is not among those of flex for Android",
        ),
        (model_with('X") || system("'), "'m' uses the operator 'X\") || system(\"'"),
        (model_with("Acos"), "'m' uses the operator 'Acos'"),  # it is defined, but its kernel is not portable
    ],
    ids=["empty", "cut", "misspelt", "code", "no kernel"],
)
def test_a_model_that_it_could_not_run_is_refused(warm_project, content, told):
    warm_project.write({"m": content})
    assert told in warm_project.run("show", FLEX, "--set", "flex_models=m", code=2).stderr


@pytest.mark.long
def test_each_operators_files_hold_all_its_kernels_and_all_that_those_call(user_store):
    project = Project(Path(__file__).parent / "project", user_store)
    found = project.build("kernels", "--no-link", "--target", "android-arm64").path
    defined, wanted, naming = defaultdict(set), defaultdict(set), defaultdict(set)
    for file, symbol, kind in re.findall(OBJECT + r"(\S+) (\S)", (found / "symbols").read_text()):
        (wanted[file].add(symbol) if kind == "U" else defined[symbol].add(file))
    for file, string in re.findall(OBJECT + r"(\w+)$", (found / "strings").read_text()):
        if any("KernelDefBuilder" in symbol or "NewKernelBuilder" in symbol for symbol in wanted[file]):
            naming[string].add(file)
    needs = {name: set(files) for name, files in json.loads((found / "needs.json").read_text()).items()}
    assert len([name for name, files in needs.items() if files]) > 730

    # The kernels for functions come with _ListToArray, or are refused.
    operators = {name: files for name, files in needs.items() if naming[name] != {"function_ops"}}
    assert {name for name, files in operators.items() if files and not naming[name] & files} == set()
    assert {name for name, files in operators.items() if naming[name] - files} == MENTIONED
    unmet = {
        (file, min(defined[symbol]))
        for files in needs.values()
        for file in files
        for symbol in wanted[file]
        if defined[symbol] and defined[symbol].isdisjoint(files)
    }
    assert unmet == set()


@pytest.mark.long
def test_the_heavy_steps_declare_their_memory(user_store, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    with Store(user_store) as store:
        engine = Engine(Workspace(store, Choices({}, {}, locked=True), lambda _: None))
        graph = engine.evaluate([FLEX], "linux-x86_64").graph
    megabytes = {graph.label(step).split()[-1]: graph.memory(step) for step in graph.steps}
    assert megabytes["tensorflow/core/kernels/matmul_op_real.cc"] == 5500
    assert megabytes["tensorflow/core/kernels/image/decode_image_op.cc"] == 750
    assert max(graph.memory(step) for step in graph.steps if graph.label(step).startswith("link ")) == 1200
