"""What stands for the rules and macros of TensorFlow Lite's BUILD files.

The annotations are quoted, since naming `bazel.Target` loads the importer, which most evaluations don't need.
"""

import re
from typing import Any

from pkgeval import Artifact, bazel, cc, context, resolve
from recipes.tflite.common import (
    COSTS,
    OPTIMIZED_OPS,
    SCHEMA,
    lite,
    tflite_copts,
    tflite_headers,
    tflite_library,
)

_HAS_OPTIMIZED_OPS = "//tensorflow/lite/kernels/internal:optimized_base"
# Not those for TensorFlow's core or for Protocol Buffers, which none of these files reads.
_LITE_DEFINE = re.compile("-D(?!GOOGLE_PROTOBUF_|TENSORFLOW_|TF_LEAN_|EIGEN_AVOID_)")


def cc_library(target: "bazel.Target") -> cc.Library:
    """The BUILD file says what is compiled and linked, and with which defines. All else is shared."""
    deps = [dep for dep in target.deps("deps") if dep != bazel.Files()]
    defined = resolve(tflite_headers).interface.defines
    common: dict[str, Any] = {
        "name": target.name.rpartition("/")[2],
        "defines": [define for define in target.strings("defines") if define not in defined],
        "linkopts": target.strings("linkopts"),
    }
    if not (srcs := [file for file in target.files("srcs") if not file.name.endswith(".h")]):
        return cc.library(deps=[tflite_headers, *deps], **common)
    shared = {*tflite_copts(), *(f"-D{define}" for define in defined)}
    copts = [
        option for option in target.strings("copts") if _LITE_DEFINE.match(option) and option not in shared
    ]
    return tflite_library(
        [_compiled_apart(file, [*tflite_copts(), *copts], deps) or file for file in srcs],
        OPTIMIZED_OPS if _HAS_OPTIMIZED_OPS in (label.shown for label in target.labels("deps")) else SCHEMA,
        deps=deps,
        copts=copts,
        local_defines=target.strings("local_defines"),
        alwayslink=bool(target.attr("alwayslink")),
        **common,
    )


def _compiled_apart(file: Artifact, copts: list[str], deps: list[cc.Library]) -> Artifact | None:
    # It is chosen at run time. Upstream lets its whole library use these instructions, which older phones lack.
    if file.name.endswith("_sdot.cc"):
        return cc.object(file, deps=[tflite_headers, *deps], copts=[*copts, "-march=armv8.2-a+dotprod"])
    # It renames Eigen's namespace, which it must do before Eigen is read.
    if file.name == "conv.cc" and context().target.cpu == "x86_64":
        return cc.object(file, deps=[tflite_headers, *deps], copts=copts, costs=COSTS)
    return None


def jni_library(target: "bazel.Target") -> cc.Linked:
    """Upstream's macro would strip it, and link libatomic, which the open NDK lacks and nothing calls."""
    return cc.shared_library(
        name=target.name,
        deps=[cc_library(target)],
        version_script=lite() / "java/src/main/native/version_script.lds",
        linkopts=["-Wl,--undefined-version"],  # the script names JNI_OnLoad, which this library lacks
        memory={"libtensorflowlite_benchmark_plus_flex.so": 1200},
    )


def checked_in_headers(name: str, visibility: object = None, **_: object) -> None:
    """Upstream's tree has flatc's output, so flatc need not be built."""
    bazel.native.alias(name=name, actual="@flatbuffers", visibility=visibility)
