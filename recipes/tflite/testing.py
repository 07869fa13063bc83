"""Upstream's tests of the profiling libraries, from its BUILD file."""

from functools import cache

from pkgeval import Context, Test, bazel, cc, file, recipe, resolve
from recipes.tflite.common import SCHEMA, lite, tflite_library, tflite_recipe
from recipes.tflite.workspace import LITE, tensorflow_workspace
from recipes.third_party.googletest import googletest, googletest_main


@recipe
def _logging(ctx: Context) -> cc.Library:
    """Upstream's needs the libraries of TensorFlow's core."""
    place = f"{lite().root.path}/tensorflow/tsl/platform/logging.h"
    return cc.library(hdrs=[file("native/tflite/testing/logging.h").at(place)])


@recipe
def _custom_operators_only(ctx: Context) -> cc.Library:
    """In place of what needs flatc and RE2."""
    return tflite_library(
        [file("native/tflite/testing/custom_operators_only.cc")],
        hdrs=[(lite().root / SCHEMA[0]).at(f"{lite().path}/schema/mutable/schema_generated.h")],
        deps=[googletest, _logging, _workspace()[f"{LITE}/kernels:builtin_op_kernels"]],
        pch=[],
    )


@cache
def _workspace() -> "bazel.Workspace":
    gtest = bazel.workspace(None, targets={"//:gtest": googletest, "//:gtest_main": googletest_main})
    return tensorflow_workspace(
        repos={"com_google_googletest": gtest},
        targets={
            "//tensorflow/tsl/platform:logging": _logging,
            "//tensorflow/core/platform:logging": _logging,
            f"{LITE}/core/kernels:builtin_ops": _custom_operators_only,
            f"{LITE}/delegates/nnapi:acceleration_test_util": None,
            f"{LITE}/tools/optimize:quantization_utils": None,
            f"{LITE}/tools/versioning": None,
        },
    )


def _test(ctx: Context) -> Test:
    return resolve(_workspace()[f"{LITE}/profiling:{ctx.name}"], Test)


@tflite_recipe
def time_test(ctx: Context) -> Test:
    """Upstream's test of `time`."""
    return _test(ctx)


@tflite_recipe
def memory_info_test(ctx: Context) -> Test:
    """Upstream's test of `memory_info`."""
    return _test(ctx)


@tflite_recipe
def profile_buffer_test(ctx: Context) -> Test:
    """Upstream's test of `profile_buffer`."""
    return _test(ctx)


@tflite_recipe
def profiler_test(ctx: Context) -> Test:
    """Upstream's test of `profiler`."""
    return _test(ctx)


@tflite_recipe
def profile_summarizer_test(ctx: Context) -> Test:
    """Upstream's test of `profile_summarizer`."""
    return _test(ctx)
