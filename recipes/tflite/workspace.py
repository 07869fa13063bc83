"""The pinned TensorFlow as a Bazel workspace, with the collection's recipes as its external repositories."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from pkgeval import Context, Recipe, bazel, cc, file, recipe, resolve
from recipes.hexagon import hexagon_delegate, hexagon_interface, uses_hexagon
from recipes.tflite.app import benchmark_app
from recipes.tflite.common import lite, tflite_library, with_shared_headers
from recipes.tflite.gpu import gpu_code
from recipes.tflite.rules import cc_library, checked_in_headers, jni_library
from recipes.third_party.abseil import abseil
from recipes.third_party.processor import cpuinfo, pthreadpool, ruy
from recipes.third_party.small import farmhash, fft2d, flatbuffers
from recipes.third_party.xnnpack import xnnpack

LITE = "//tensorflow/lite"
_LINKED = {
    "com_google_absl": abseil,
    "cpuinfo": cpuinfo,
    "farmhash_archive": farmhash,
    "fft2d": fft2d,
    "pthreadpool": pthreadpool,
    "ruy": ruy,
    "XNNPACK": xnnpack,
}
_HEADERS_ALONE = ("arm_neon_2_x86_sse", "eigen_archive", "FP16", "gemmlowp")
# These declare several targets for each of a package's, and nothing here needs those.
_TEST_SUITES = ("tflite_portable_test_suite_combined", "tflite_self_contained_libs_test_suite")


def upstream(label: str) -> Recipe[Any]:
    """A target below //tensorflow/lite, such as "/profiling:time" or ":framework"."""
    return _plain()[LITE + label]


def upstream_library(label: str) -> cc.Library:
    return resolve(upstream(label), cc.Library)


@cache
def _plain() -> "bazel.Workspace":
    return tensorflow_workspace()


@recipe
def _linked(ctx: Context, *, library: Recipe[cc.Library]) -> cc.Library:
    return with_shared_headers(library)


@recipe
def _external_delegate(ctx: Context) -> cc.Library:
    original = lite() / "delegates/external/external_delegate.cc"
    included = original.at(f"{original.path}.inc")  # under this name it is a private header
    srcs = [file("native/tflite/external_delegate.cc"), included]
    return with_shared_headers(tflite_library(srcs, deps=[upstream(":framework")], pch=[]))


@recipe
def _gpu_delegate(ctx: Context) -> cc.Library:
    deps = map(upstream, (":framework", "/delegates:serialization", "/delegates:utils"))
    return with_shared_headers(cc.library(deps=[gpu_code(), *deps]))


@recipe
def _hexagon_delegate(ctx: Context) -> cc.Library | None:
    return cc.library(deps=[hexagon_delegate, upstream("/delegates:utils")]) if uses_hexagon() else None


@recipe
def _hexagon_libraries(ctx: Context) -> cc.Library:
    return cc.library(srcs=[hexagon_interface] if uses_hexagon() else [])


@recipe
def _filled_in(ctx: Context, *, template: str) -> str:
    values = {"if_tensorrt": "if_false", "cuda_is_configured": "False", "rocm_is_configured": "False"}
    text = (lite().root / f"third_party/{template}/build_defs.bzl.tpl").read_text()
    return re.sub(r"%\{(\w+)\}", lambda match: values.get(match[1], "[]"), text)


def _unconfigured(template: str, path: str) -> "bazel.Workspace":
    """What `./configure` writes on a machine that lacks a toolkit."""
    return bazel.workspace(None, files={path: _filled_in(template=template)}, targets={"//...": False})


def tensorflow_workspace(
    repos: Mapping[str, Any] = {}, rules: Mapping[str, Any] = {}, targets: Mapping[str, Any] = {}
) -> "bazel.Workspace":
    """The arguments add to its own, and win."""
    top = lite().root
    return bazel.workspace(
        top,
        name="org_tensorflow",
        defines={"tflite_kernel_use_xnnpack": "false"},  # XNNPACK runs as a delegate, and can be turned off
        flags={"copt": ["-w"]},
        repos={
            **{name: _linked(library=each) for name, each in _LINKED.items()},
            **dict.fromkeys(_HEADERS_ALONE),
            "flatbuffers": bazel.workspace(
                None,
                files={"build_defs.bzl": top / "third_party/flatbuffers/build_defs.bzl"},
                targets={"//...": _linked(library=flatbuffers)},
            ),
            "local_config_cuda": _unconfigured("gpus/cuda", "cuda/build_defs.bzl"),
            "local_config_rocm": _unconfigured("gpus/rocm", "rocm/build_defs.bzl"),
            "local_config_tensorrt": _unconfigured("tensorrt", "build_defs.bzl"),
            **repos,
        },
        rules={
            "android_binary": benchmark_app,
            "cc_library": cc_library,
            "flatbuffer_cc_library": bazel.macro(checked_in_headers),
            "gpu_test_tags": bazel.macro(list),
            "tflite_jni_binary": jni_library,
            **dict.fromkeys(_TEST_SUITES, bazel.macro(lambda **_: None)),
            **rules,
        },
        targets={
            # It only forwards, and its package is slow to load.
            "//tensorflow/core/util:stats_calculator_portable": "//tensorflow/tsl/util:stats_calculator_portable",
            "//tensorflow/tsl/framework/convolution:all": None,
            "//third_party/eigen3:all": None,
            "//third_party/fft2d:all": None,
            f"{LITE}/delegates/external:external_delegate": _external_delegate,
            f"{LITE}/delegates/gpu:delegate": _gpu_delegate,
            f"{LITE}/delegates/gpu:supports_gpu_delegate": "//tensorflow:android",
            f"{LITE}/delegates/gpu/...": None,
            f"{LITE}/delegates/hexagon:hexagon_delegate": _hexagon_delegate,
            # The shared headers choose the SSE kernels on Android too.
            f"{LITE}/kernels/internal:linux_x86_64_opt": f"{LITE}/kernels/internal:x86_any",
            f"{LITE}/tools/benchmark/android:hexagon_libs": _hexagon_libraries,
            f"{LITE}/tools/delegates:coreml_delegate_provider": None,
            f"{LITE}/tools/delegates/experimental/stable_delegate:delegate_provider": None,  # it needs flatc
            **targets,
        },
    )
