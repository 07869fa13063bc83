"""The benchmark command with TensorFlow's published library."""

import subprocess

import pytest
from flex_cases import REFUSAL, UPSTREAMS, unpacked

from benchmark_runs import BRIEFLY, operators, upstream_model

FLEX = "benchmark_model_cli_plus_flex"


def test_it_is_for_linux_only(collection):
    said = collection.run("build", FLEX, "--no-link", "--target", "android-arm64", code=2).stderr
    assert "for Linux only" in said


@pytest.mark.long
@pytest.mark.parametrize("name", UPSTREAMS)
def test_it_runs_what_the_plain_command_refuses(warm_project, name):
    model = UPSTREAMS[name]
    warm_project.write(model.files() | {"model": upstream_model(warm_project, name)})
    flags = [*BRIEFLY.split(), *model.flags(".")]
    assert REFUSAL in warm_project.run("run", "benchmark_model_cli", "--", *flags, code=1).stderr

    assert operators(warm_project.run("run", FLEX, "--", *flags).stdout) == model.nodes
    assert unpacked("f", (warm_project.root / "outputs").read_bytes()) == model.expected


@pytest.mark.long
def test_it_takes_only_glibc_from_the_machine(collection):
    folder = collection.build(FLEX).path
    loaded = subprocess.run(["ldd", folder / "bin" / FLEX], check=True, capture_output=True, text=True).stdout
    outside = {line.split()[0] for line in loaded.splitlines() if "=>" in line and str(folder) not in line}
    assert (
        {"libc.so.6"} <= outside <= {"libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1"}
    )
