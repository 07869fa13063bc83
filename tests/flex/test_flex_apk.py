"""The APK with flex. Its library is taken from the APK, and runs on Android's real libc."""

import pytest
from flex_cases import CASES, FLOAT, REFUSAL, UPSTREAMS, model_of, unpacked
from flex_models import Model

from apk_inspection import PAGE, elf, entries, is_stored_at_multiple, needed, report
from benchmark_runs import DEVICE, libraries, operators, run_on_android, upstream_model

FLEX = "benchmark_model_plus_flex"
LIBRARY = "libtensorflowlite_benchmark_plus_flex.so"


def built_for(project, models, abi="arm64-v8a"):
    project.write(models)
    flags = ("--set", f"flex_models={','.join(models)}", "--set", f"abis={abi}")
    return project.build(FLEX, "--no-link", *flags).path


def built_for_upstreams(project, abi="arm64-v8a"):
    return built_for(project, {name: upstream_model(project, name) for name in UPSTREAMS}, abi)


def run(project, packed, flags, files):
    """The log, and the outputs' bytes."""
    files = {f"{DEVICE}/{name}": content for name, content in files.items()}
    log, _, dumped = run_on_android(project, packed, flags, files, ["outputs"]).rpartition("outputs: ")
    return log, bytes.fromhex(dumped)


def check_upstreams(project, packed, name):
    model = UPSTREAMS[name]
    files = model.files() | {"model": upstream_model(project, name)}
    log, outputs = run(project, packed, " ".join(model.flags(DEVICE)), files)
    assert "Created TensorFlow Lite delegate for select TF ops" in log
    assert operators(log) == model.nodes
    assert unpacked("f", outputs) == model.expected


def check_case(project, packed, name):
    model, kind, expected = model_of(name)
    _, outputs = run(project, packed, f"--graph={DEVICE}/model --output_filepath=outputs", {"model": model})
    assert unpacked(kind, outputs) == expected


def log_of(project, apk, model):
    return run_on_android(project, libraries(apk), f"--graph={DEVICE}/model", {f"{DEVICE}/model": model})


@pytest.mark.parametrize("name", UPSTREAMS)
def test_the_plain_apk_refuses_a_flex_model(collection, warm_project, name):
    log = log_of(warm_project, collection.build("benchmark_model").path, upstream_model(warm_project, name))
    assert REFUSAL in log and "Inference timings" not in log


@pytest.mark.long
def test_it_is_the_plain_app_with_another_library(collection, warm_project):
    flex, plain = built_for_upstreams(warm_project), collection.build("benchmark_model").path
    assert report(warm_project, flex)["manifest"] == report(warm_project, plain)["manifest"]
    assert list(libraries(flex)) == ["libopencl_delegate.so", LIBRARY]
    assert is_stored_at_multiple(flex, path := f"lib/arm64-v8a/{LIBRARY}", PAGE)
    assert needed(elf(entries(flex)[path])) <= {"libc.so", "libdl.so", "liblog.so", "libm.so"}
    assert b"tensorflowlite_benchmark_plus_flex" in entries(flex)["classes.dex"]


@pytest.mark.long
@pytest.mark.parametrize("name", UPSTREAMS)
@pytest.mark.parametrize("abi", ["arm64-v8a", "armeabi-v7a"])
def test_it_runs_the_models_that_it_was_built_for(warm_project, abi, name):
    check_upstreams(warm_project, libraries(built_for_upstreams(warm_project, abi), abi), name)


@pytest.mark.long
def test_it_builds_for_x86_64(warm_project):
    packed = libraries(built_for_upstreams(warm_project, "x86_64"), "x86_64")
    assert elf(packed[LIBRARY])["e_machine"] == "EM_X86_64" and b"Softplus" in packed[LIBRARY]


@pytest.mark.long
def test_it_has_no_other_operator_even_of_the_same_file(warm_project):
    model = Model()
    two = model.main.constant("float", [2])
    model.main.outputs = [model.main.call("Add", [two, two], "float", T=FLOAT)]
    log = log_of(warm_project, built_for_upstreams(warm_project), model.encode())
    assert "Op type not registered 'Add'" in log


@pytest.mark.long
@pytest.mark.parametrize("name", CASES)
def test_a_build_for_one_model_has_all_that_its_kernels_need(warm_project, name):
    check_case(warm_project, libraries(built_for(warm_project, {"model": model_of(name)[0]})), name)


@pytest.mark.long
@pytest.mark.parametrize("name", [*UPSTREAMS, *CASES])
def test_the_full_build_runs_every_model(collection, warm_project, name):
    check = check_case if name in CASES else check_upstreams
    check(warm_project, libraries(collection.build(FLEX).path), name)
