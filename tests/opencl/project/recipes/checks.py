from collection.benchmark import benchmark_model_cli
from collection.opencl import POCL_ENVIRONMENT, opencl_delegate, pocl
from collection.tflite.common import lite, tflite_library
from collection.tflite.libraries import external_delegate, tflite_kernels

from pkgeval import cc, file, recipe, sh


@recipe
def compare(ctx):
    return cc.binary(deps=[tflite_library(file("compare.cc"), deps=[external_delegate, tflite_kernels])])


@recipe
def faulty_driver(ctx):
    return cc.shared_library(srcs=file("faulty_driver.c"))


def _with_pocl(line, /, **inputs):
    return sh(line, root=pocl, delegate=opencl_delegate, **POCL_ENVIRONMENT, **inputs)


@recipe
def scripted(ctx):
    """What the test's command.sh prints."""
    return _with_pocl(
        '. "$command" > "$out"',
        command=file("command.sh"),
        script=file("script.txt"),
        compare=compare,
        faulty_driver=faulty_driver,
    )


@recipe
def benchmarked(ctx):
    flags = "--enable_op_profiling=true --num_runs=2 --min_secs=0 --warmup_min_secs=0"
    return _with_pocl(
        f'"$cli" --graph="$model" --external_delegate_path="$delegate" {flags} > "$out" 2>&1',
        cli=benchmark_model_cli,
        model=lite() / "testdata/multi_add.bin",
    )
