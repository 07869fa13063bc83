"""The headers and options that all of TensorFlow Lite's libraries share.

Upstream's BUILD files give each library its own, which would mean a precompiled header for each. Here all see the
same, and so share a few. Any change to them recompiles everything.
"""

from collections.abc import Iterable
from typing import Unpack

import attrs

from pkgeval import Context, Recipe, RecipeError, Source, cc, context, recipe, resolve, source
from recipes.third_party.abseil import abseil
from recipes.third_party.common import RELEASE_COPTS, headers_only, standard_library
from recipes.third_party.processor import cpuinfo, pthreadpool, ruy
from recipes.third_party.small import eigen, farmhash, flatbuffers, fp16, gemmlowp, neon_2_sse
from recipes.third_party.xnnpack import xnnpack

VERSION = "2.14.1"
tflite_recipe = recipe(version=VERSION, license="Apache-2.0")

SCHEMA = ["tensorflow/lite/schema/schema_generated.h"]
OPTIMIZED_OPS = ["tensorflow/lite/kernels/internal/optimized/optimized_ops.h"]

_HEADERS = """
    tensorflow/lite/**/*.h tensorflow/core/public/version.h tensorflow/core/util/stat_summarizer_options.h
    tensorflow/core/util/stats_calculator.h tensorflow/tsl/framework/convolution/*.h
    tensorflow/tsl/lib/random/philox_random.h tensorflow/tsl/lib/random/random_distributions_utils.h
    tensorflow/tsl/util/stat_summarizer_options.h tensorflow/tsl/util/stats_calculator.h
    third_party/eigen3/Eigen/Core third_party/eigen3/unsupported/** third_party/fft2d/*.h"""
# A define that many of upstream's libraries have is given to all, so that they stay alike.
_DEFINES = """
    EIGEN_ALTIVEC_USE_CUSTOM_PACK=0 EIGEN_NEON_GEBP_NR=4 EIGEN_USE_AVX512_GEMM_KERNELS=0
    TFLITE_BUILD_WITH_XNNPACK_DELEGATE XNNPACK_DELEGATE_ENABLE_QS8=1 XNNPACK_DELEGATE_ENABLE_QU8=1"""

_SLOW_FILES = (
    "benchmark_tflite_model conv depthwise_conv fully_connected nnapi_delegate reduce xnnpack_delegate"
)
COSTS = {f"{name}.cc": 6.0 for name in _SLOW_FILES.split()}


def lite() -> Source:
    return source("tensorflow") / "tensorflow/lite"


def require_android() -> None:
    if context().target.os != "android":
        raise RecipeError(f"{context().name} is for Android only", hint="add --target android-arm64")


def tflite_copts() -> list[str]:
    """Upstream's options for a release."""
    defines = ["-DFARMHASH_NO_CXX_STRING", "-DTFLITE_HAVE_CPUINFO"]
    by_cpu = {"arm": ["-mfpu=neon"], "arm64": [], "x86_64": ["-msse4.2"]}
    return [*RELEASE_COPTS, "-O3", "-fno-exceptions", *defines, *by_cpu[context().target.cpu]]


@tflite_recipe
def tflite_headers(ctx: Context) -> cc.Library:
    """The headers of TensorFlow Lite and of its libraries."""
    src, x86 = source("tensorflow"), ctx.target.cpu == "x86_64"
    # As upstream, x86 multiplies matrices with Eigen and gemmlowp.
    by_cpu = ["FC_4BIT_SSE"] if x86 else ["TFLITE_WITH_RUY", "FC_4BIT_NEON"]
    own = cc.library(hdrs=src.glob(*_HEADERS.split()), includes=[src], defines=[*_DEFINES.split(), *by_cpu])
    others = [abseil, cpuinfo, eigen, farmhash, flatbuffers, fp16, gemmlowp, pthreadpool, ruy, xnnpack]
    return headers_only(own, *others, *([neon_2_sse] if x86 else []))


def with_shared_headers(library: cc.Library | Recipe[cc.Library]) -> cc.Library:
    """In place of its own, so that its dependents stay alike."""
    return attrs.evolve(resolve(library, cc.Library), interface=resolve(tflite_headers).interface)


def tflite_library(
    srcs: cc.Files, reads: Iterable[str] = SCHEMA, **attributes: Unpack[cc.Attributes]
) -> cc.Library:
    """A library that sees all the shared headers. `reads` names those to precompile beside the standard library's."""
    attributes["deps"] = [tflite_headers, *attributes.get("deps", ())]
    attributes["copts"] = [*tflite_copts(), *attributes.get("copts", ())]
    attributes.setdefault("costs", COSTS)
    attributes.setdefault("pch", [standard_library(), *(source("tensorflow") / header for header in reads)])
    return cc.library(srcs=srcs, **attributes)
