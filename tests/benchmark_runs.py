"""Runs the benchmark as users get it: the library of an APK on Android's libc, or the command on Linux."""

import re
import zipfile

DEVICE = "/data/local/tmp"
BRIEFLY = "--enable_op_profiling=true --num_runs=1 --min_secs=0 --warmup_min_secs=0"

_RECIPE = """
from collection.emulator import call_static
from pkgeval import file, recipe

@recipe
def benchmarked(ctx):
    return call_static(
        file(%r),
        "org.tensorflow.lite.benchmark.BenchmarkModel",
        "nativeRun",
        "(Ljava/lang/String;)V",
        %r,
        files={path: file("device" + path) for path in %r},
        dump=%r,
    )
"""
_MODEL = """
from collection.tflite.common import lite
from pkgeval import recipe

@recipe
def upstream_model(ctx):
    return lite() / "testdata" / %r
"""


def libraries(apk, abi="arm64-v8a"):
    with zipfile.ZipFile(apk) as archive:
        folder = f"lib/{abi}/"
        names = [name for name in archive.namelist() if name.startswith(folder)]
        return {name.removeprefix(folder): archive.read(name) for name in names}


def run_on_android(project, packed, flags, files, dump=()):
    """What the app logs. `packed` is the APK's libraries, and `files` maps the device's paths to bytes."""
    project.write(packed | {f"device{path}": content for path, content in files.items()})
    (jni,) = (name for name in packed if name.startswith("libtensorflowlite_benchmark"))
    project.write({"recipes/benchmarked.py": _RECIPE % (jni, f"{BRIEFLY} {flags}", list(files), dump)})
    return project.build("benchmarked").text


def upstream_model(project, name):
    """One of the models in TensorFlow Lite's testdata/."""
    project.write({"recipes/upstream_model.py": _MODEL % name})
    return project.build("upstream_model", "--no-link").path.read_bytes()


def operators(output):
    """How many nodes of each type the last profile has."""
    summary = output.rpartition("Summary by node type")[2].partition("Timings")[0]
    return {name: int(count) for name, count in re.findall(r"(?m)^\s*(\S.*?)\s*\t\s*(\d+)\t", summary)}
