"""TensorFlow Lite's delegate for Qualcomm's Hexagon DSP.

The delegate opens libhexagon_interface.so at run time. That library calls the phone's FastRPC library,
which loads one of the skeletons onto the DSP.
"""

from pkgeval import (
    TARGETS,
    Artifact,
    Context,
    RecipeError,
    Source,
    artifact,
    cc,
    context,
    recipe,
    source,
    tree,
)
from recipes.tflite.common import OPTIMIZED_OPS, lite, tflite_library, tflite_recipe
from recipes.third_party.common import RELEASE_COPTS, pick

FASTRPC_LIBRARIES = ["libadsprpc.so", "libcdsprpc.so"]
"""The phone's libraries that the interface opens."""

_TARGETS = {TARGETS[name].abi: name for name in ("android-arm64", "android-arm")}
_SKELETONS = ("libhexagon_nn_skel.so", "libhexagon_nn_skel_v65.so", "libhexagon_nn_skel_v66.so")

# The archive's two other .c files are included by these.
_QUALCOMM_SOURCES = """
    hexnn_dsp_api_impl.c hexnn_dsp_domains_api_impl.c hexnn_dsp_smart_wrapper_api.c hexnn_graph_wrapper.cpp
    rpcmem_stub.c"""
_QUALCOMM_HEADERS = ("*.h", "*.hpp", "ops.def", "hexagon_nn_stub.c", "hexagon_nn_domains_stub.c")
# Upstream compiles Qualcomm's C with NDK r21, whose clang only warns of these.
_OLDER_C = "implicit-function-declaration implicit-int incompatible-function-pointer-types int-conversion"
_READ_OPTIMIZED_OPS = ("conv_2d_*.cc", "matmul_builder.cc", "transpose_conv_2d_builder.cc")


def uses_hexagon() -> bool:
    """Whether the benchmark gets the delegate on this target."""
    ctx = context()
    return bool(ctx.options["hexagon"]) and ctx.target.name in _TARGETS.values()


def skeletons_by_abi() -> dict[str, list[Source]]:
    """The user's copies of Qualcomm's code for the DSP, which is the same for each ABI that can load it."""
    return {abi: [source("hexagon_skeletons") / name for name in _SKELETONS] for abi in _TARGETS}


def _upstream() -> Source:
    return lite() / "delegates/hexagon"


def _qualcomm() -> Source:
    """The folder of Qualcomm's sources, for a target that can use them."""
    ctx = context()
    if ctx.target.name not in _TARGETS.values():
        raise RecipeError(f"{ctx.name} is for Android on ARM only", hint="add --target android-arm64")
    folder = source("hexagon_nn") / "hexagon"
    if not folder.exists("hexagon_nn.h"):
        raise RecipeError(
            "the input 'hexagon_nn' has no hexagon/hexagon_nn.h",
            hint="--override-input takes the unpacked archive: the folder that holds hexagon/",
        )
    return folder


@recipe(version="1.20.0.9", license="Apache-2.0 AND BSD-3-Clause-Clear")
def hexagon_interface(ctx: Context) -> cc.Linked:
    """libhexagon_interface.so, which talks to the Hexagon DSP."""
    qualcomm, glue = _qualcomm(), _upstream() / "hexagon_nn"
    return cc.shared_library(
        srcs=[pick(qualcomm, _QUALCOMM_SOURCES, ""), glue.glob("*.cc", "*.h")],
        hdrs=qualcomm.glob(*_QUALCOMM_HEADERS),
        includes=[qualcomm],
        copts=RELEASE_COPTS,
        conlyopts=[f"-Wno-error={warning}" for warning in _OLDER_C.split()],
        linkopts=["-ldl", "-llog"],
        version_script=glue / "version_scripts.lds",
    )


@tflite_recipe
def hexagon_delegate(ctx: Context) -> cc.Library:
    """The delegate for the Hexagon DSP."""
    private, builders = _qualcomm().glob("*.h", "ops.def"), _upstream() / "builders"
    groups = [
        (builders.glob(*_READ_OPTIMIZED_OPS), OPTIMIZED_OPS),
        (
            builders.glob("*.cc", exclude=_READ_OPTIMIZED_OPS),
            [f"{builders.relative}/op_builder.h"],
        ),
    ]
    # As sources, not deps, so that this library's own archive is the whole delegate.
    archives = [
        tflite_library([srcs, private], reads, name=f"builders_{number}")
        for number, (srcs, reads) in enumerate(groups)
    ]
    srcs = [_upstream().glob("*.cc", exclude=["*_test.cc"]), pick(lite(), "delegates/utils/simple_delegate")]
    return tflite_library([*srcs, private, *archives], defines=["TFLITE_ENABLE_HEXAGON"])


@tflite_recipe
def hexagon_nn(ctx: Context) -> Artifact:
    """The Hexagon delegate, its interface library and the skeletons, in a folder for each ARM ABI."""
    asked = [ctx.target.abi] if ctx.target.os == "android" else ctx.options["abis"]
    if not (abis := [abi for abi in _TARGETS if abi in asked]):
        raise RecipeError(
            f"hexagon_nn is for {' and '.join(_TARGETS)} only, not {', '.join(asked) or 'no ABI'}",
            hint="add --target android-arm64",
        )
    files = []
    for abi in abis:
        libraries = [artifact(each.on(_TARGETS[abi])) for each in (hexagon_interface, hexagon_delegate)]
        files += [(f"{abi}/{each.name}", each) for each in [*libraries, *skeletons_by_abi()[abi]]]
    return tree(files)
