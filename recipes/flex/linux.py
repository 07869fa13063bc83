"""The flex delegate on Linux, from TensorFlow's published library."""

from pkgeval import Artifact, Context, RecipeError, cc, source, tree
from recipes.benchmark import BENCHMARK_MAIN
from recipes.tflite.common import tflite_recipe
from recipes.tflite.workspace import upstream

_LIBRARY = "libtensorflow_cc.so.2"
_CXX_RUNTIME = ("usr/lib/x86_64-linux-gnu/libstdc++.so.6", "lib/x86_64-linux-gnu/libgcc_s.so.1")


@tflite_recipe
def benchmark_model_cli_plus_flex(ctx: Context) -> Artifact:
    """The benchmark as a command, with the flex delegate of TensorFlow's published library. A folder."""
    if ctx.target.os != "linux":
        raise RecipeError(f"{ctx.name} is for Linux only", hint="leave out --target")
    # The interpreter looks the delegate up by name, so the library only has to be loaded. Linked against the real
    # one, the program would export its own TensorFlow Lite and C++ runtime, and TensorFlow would call those.
    empty = cc.shared_library(name=_LIBRARY)
    program = cc.binary(deps=[upstream(BENCHMARK_MAIN), empty], linkopts=["-Wl,--rpath=$ORIGIN/../lib"])
    runtime = {f"lib/{path.rpartition('/')[2]}": source("libstdcxx") / path for path in _CXX_RUNTIME}
    return tree({f"bin/{ctx.name}": program, "lib": source("tensorflow_wheel") / "tensorflow", **runtime})
