"""TensorFlow Lite's libraries, from upstream's BUILD files, for programs of your own."""

from pkgeval import Context, cc
from recipes.tflite.common import require_android, tflite_recipe
from recipes.tflite.workspace import upstream_library


@tflite_recipe
def tflite_framework(ctx: Context) -> cc.Library:
    """TensorFlow Lite's interpreter, without operators."""
    return upstream_library(":framework")


@tflite_recipe
def tflite_kernels(ctx: Context) -> cc.Library:
    """TensorFlow Lite's built-in operators, with the interpreter and XNNPACK."""
    return cc.library(deps=[upstream_library("/kernels:builtin_ops"), tflite_framework])


@tflite_recipe
def xnnpack_delegate(ctx: Context) -> cc.Library:
    """The delegate that runs most models on the CPU."""
    return upstream_library("/delegates/xnnpack:xnnpack_delegate")


@tflite_recipe
def external_delegate(ctx: Context) -> cc.Library:
    """Loads a delegate from a shared library."""
    return upstream_library("/delegates/external:external_delegate")


@tflite_recipe
def gpu_delegate(ctx: Context) -> cc.Library:
    """The delegate that runs a model on the GPU, through OpenCL."""
    require_android()
    return upstream_library("/delegates/gpu:delegate")


@tflite_recipe
def nnapi_delegate(ctx: Context) -> cc.Library:
    """The delegate for Android's Neural Networks API, which it loads at run time."""
    require_android()
    return upstream_library("/delegates/nnapi:nnapi_delegate")
