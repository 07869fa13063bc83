"""TensorFlow's BUILD files, with what its core needs beyond TensorFlow Lite."""

from functools import cache

from pkgeval import Context, bazel, cc, recipe, resolve
from recipes.flex.core import FOR_SIZE, FOR_SPEED, IMAGE_KERNELS, base, core_library
from recipes.flex.generated import BASE, TOOLS, tf_proto_library
from recipes.flex.selection import selected
from recipes.tflite.common import lite
from recipes.tflite.rules import cc_library
from recipes.tflite.workspace import tensorflow_workspace
from recipes.third_party.common import headers_only
from recipes.third_party.small import flatbuffers

_PROTOS = (
    "//tensorflow/core:protos_all",
    "//tensorflow/core/protobuf:autotuning_proto",
    "//tensorflow/core/util/quantization:uniform_quant_ops_attr_proto",
    "//tensorflow/tsl/protobuf:protos_all",
)
# core.py gives these to the files that need them.
_GIVEN = """
    com_google_protobuf com_googlesource_code_re2 double_conversion gif highwayhash icu libjpeg_turbo ml_dtypes nsync
    png zlib"""
_IMAGE_LIBRARIES = ("portable_gif_internal", "portable_jpeg_internal", "png_io")


@cache
def flex_workspace() -> "bazel.Workspace":
    return tensorflow_workspace(
        repos=dict.fromkeys(_GIVEN.split()),
        targets={BASE: _base, **TOOLS, "//third_party/icu/data:all": None},
        rules={
            "cc_library": _cc_library,
            "tf_proto_library": bazel.macro(tf_proto_library),
            "tf_gen_options_header": None,
            "tf_version_info_genrule": None,
        },
    )


@recipe
def _base(ctx: Context) -> cc.Library:
    libraries = [resolve(flex_workspace()[label]) for label in _PROTOS]
    return base({name: file for library in libraries for name, file in library.imports.items()})


def _cc_library(target: "bazel.Target") -> cc.Library:
    if target.label.package == "tensorflow/lite/delegates/flex":
        return _delegate(target)
    if target.label.package.startswith("tensorflow/lite") or target.name == "stats_calculator_portable":
        return cc_library(target)
    files, labels = target.files("srcs"), target.labels("deps")
    is_kernels = target.name == "portable_tensorflow_kernels"
    if is_kernels or target.name == "portable_tensorflow_lib":
        files = selected(files)
        if not any(file.name in IMAGE_KERNELS for file in files):
            labels = [label for label in labels if label.name not in _IMAGE_LIBRARIES]
    return core_library(target, files, map(target.dep, labels), FOR_SPEED if is_kernels else FOR_SIZE)


def _delegate(target: "bazel.Target") -> cc.Library:
    """It reads the headers of both sides, with the core's version of Eigen."""
    interpreter = headers_only(cc.library(hdrs=lite().glob("**/*.h"), deps=[flatbuffers]))
    return core_library(target, target.files("srcs"), target.deps("deps"), FOR_SPEED, sees=[interpreter])
