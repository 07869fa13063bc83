"""The GPU delegate, with its OpenCL back end. It opens the vendor's OpenCL at run time and links to none.

Upstream's BUILD files would link OpenGL too, and run flatc.
"""

from pkgeval import Artifact, Source, cc, file, source
from recipes.tflite.common import lite, tflite_library
from recipes.third_party.abseil import abseil_status
from recipes.third_party.common import pick, standard_library

OPENCL_LIBRARIES = ["libOpenCL.so", "libOpenCL-car.so", "libOpenCL-pixel.so"]
"""The names under which phones offer OpenCL."""

_NOT_BUILT = ["**/*_test.cc", "**/*_test_util.cc", "**/testing/**", "**/testing_util.cc"]
_OPENGL = ["cl/egl_sync.cc", "cl/gl_interop.cc", "cl/gpu_api_delegate.cc"]

# These convert tensors and weights.
_MOVE_DATA = [
    "common/convert.cc",
    "common/quantization_util.cc",
    "common/task/tensor_desc.cc",
    "common/task/weights_conversion.cc",
    "common/winograd_util.cc",
]
_OTHER_FILES = """
    experimental/acceleration/compatibility/android_info tools/versioning/gpu_compatibility
    tools/versioning/op_signature"""

_RUNNING_COPTS = [
    "-O2",
    "-UFARMHASH_NO_CXX_STRING",  # the program cache hashes strings
    "-Dcl_ndrange_kernel_command_properties_khr=cl_command_properties_khr",  # Khronos has renamed it since
]

_SLOW_FILES = (
    "api conv_generic gpu_model inference_context model_builder operation_selector quantization_util"
)
_COSTS = {f"{name}.cc": 6.0 for name in _SLOW_FILES.split()}


def _gpu() -> Source:
    return lite() / "delegates/gpu"


def _headers() -> cc.Library:
    graphics, opencl = source("graphics_headers") / "usr/include", source("opencl_headers")
    return cc.library(
        hdrs=[_gpu() / "delegate.cc", graphics.glob("**/*.h"), opencl.glob("CL/*.h")],
        # The generated FlatBuffers headers include each other by their bare names.
        includes=[graphics, opencl, _gpu() / "common", _gpu() / "common/task"],
        defines=["CL_DELEGATE_NO_GL", "CL_TARGET_OPENCL_VERSION=220", "EGL_NO_X11"],
    )


def _part(name: str, srcs: list[Artifact], *copts: str) -> cc.Library:
    return tflite_library(
        srcs,
        name=f"gpu_{name}",
        deps=[_headers(), abseil_status],
        copts=copts,
        pch=[standard_library(), file("native/tflite/gpu_headers.h")],
        costs=_COSTS,
    )


def gpu_code() -> cc.Library:
    gpu = _gpu()
    running: list[Artifact] = [
        gpu.glob("cl/**/*.cc", exclude=[*_NOT_BUILT, *_OPENGL]),
        gpu.glob(*_MOVE_DATA, "api.cc", "delegate_options.cc", "tflite_profile.cc"),
        file("native/tflite/gpu_delegate.cc"),
    ]
    # This runs once for a model: it rewrites the graph and writes the kernels' source. Built for size, it
    # compiles much sooner.
    planning: list[Artifact] = [
        gpu.glob("common/**/*.cc", exclude=[*_NOT_BUILT, *_MOVE_DATA]),
        pick(lite(), _OTHER_FILES),
    ]
    return cc.library(deps=[_part("running", running, *_RUNNING_COPTS), _part("planning", planning, "-Oz")])
