"""The headers that TensorFlow's core is written against, less those that are generated."""

from pkgeval import Context, cc, recipe, source
from recipes.third_party.abseil import abseil
from recipes.third_party.core_support import nsync

_OWN = """
    tensorflow/c/**/*.h tensorflow/cc/**/*.h tensorflow/compiler/jit/*.h tensorflow/core/**/*.h tensorflow/tsl/**/*.h
    third_party/eigen3/Eigen/* third_party/eigen3/unsupported/** third_party/fft2d/*.h"""
# Upstream's for Android. Some of its files define EIGEN_USE_THREADS themselves, too late for a precompiled header.
_DEFINES = """
    EIGEN_ALTIVEC_USE_CUSTOM_PACK=0 EIGEN_AVOID_STL_ARRAY EIGEN_MAX_ALIGN_BYTES=64 EIGEN_MPL2_ONLY EIGEN_NEON_GEBP_NR=4
    EIGEN_USE_AVX512_GEMM_KERNELS=0 EIGEN_USE_THREADS= SUPPORT_SELECTIVE_REGISTRATION TENSORFLOW_MONOLITHIC_BUILD
    TF_LEAN_BINARY"""


@recipe
def _eigen(ctx: Context) -> cc.Library:
    top = source("tensorflow_eigen") / "tensorflow/include"
    # TensorFlow Lite has another version. Under one name, the linker would mix the two's templates.
    return cc.library(hdrs=top.glob("**"), includes=[top], defines=["Eigen=EigenForFlex"])


def source_headers() -> cc.Library:
    hdrs = source("tensorflow").glob(*_OWN.split())
    return cc.library(hdrs=hdrs, defines=_DEFINES.split(), deps=[_eigen, abseil, nsync])
