"""How TensorFlow's core is compiled. As for TensorFlow Lite, all its libraries see the same headers and options."""

from collections.abc import Iterable, Sequence
from typing import Any

from pkgeval import Artifact, bazel, cc, context, file, source
from recipes.flex.effort import megabytes, seconds
from recipes.flex.generated import BASE, generate_messages, registration_options
from recipes.flex.headers import source_headers
from recipes.tflite.common import with_shared_headers
from recipes.third_party.common import RELEASE_COPTS, link_only, standard_library
from recipes.third_party.core_support import double_conversion, highwayhash, re2, zlib
from recipes.third_party.icu import icu
from recipes.third_party.images import giflib, libjpeg_turbo, libpng
from recipes.third_party.protobuf import protobuf
from recipes.third_party.small import farmhash, fft2d, gemmlowp

FOR_SPEED, FOR_SIZE = "-O2", "-Os"
IMAGE_KERNELS = ("decode_image_op.cc", "encode_jpeg_op.cc", "encode_png_op.cc")

# Only these files see these libraries, so that a build without them fetches and compiles none.
_FURTHER_LIBRARIES = {
    **dict.fromkeys(IMAGE_KERNELS, (giflib, libjpeg_turbo, libpng)),
    **dict.fromkeys(("jpeg_handle.cc", "jpeg_mem.cc"), (libjpeg_turbo,)),
    **dict.fromkeys(("string_lower_op.cc", "unicode_ops.cc"), (icu,)),
    "gif_io.cc": (giflib,),
    "png_io.cc": (libpng,),
}


def _copts(level: str) -> list[str]:
    neon = ["-mfpu=neon"] if context().target.cpu == "arm" else []
    return [*RELEASE_COPTS, level, "-fno-exceptions", "-ftemplate-depth=900", "-Wno-narrowing", *neon]


def base(protos: dict[str, Artifact]) -> cc.Library:
    """All the shared headers, with the code of the messages and of other people's libraries."""
    generated = generate_messages(protos)
    messages = cc.library(
        name="messages",
        srcs=[each for each in generated if each.name.endswith(".cc")],
        hdrs=[each for each in generated if each.name.endswith(".h")],
        deps=[protobuf],
        copts=_copts(FOR_SIZE),
        pch=[standard_library(), file("native/flex/message_headers.h")],
    )
    others = [double_conversion, farmhash, fft2d, gemmlowp, highwayhash, re2, zlib]
    return cc.library(
        hdrs=[registration_options(), source("gemmlowp").glob("meta/*.h")],
        deps=[source_headers(), messages, *others],
    )


def core_library(
    target: "bazel.Target",
    files: Sequence[Artifact],
    deps: Iterable[object],
    level: str = FOR_SIZE,
    sees: Iterable[cc.Library] = (),
) -> cc.Library:
    """Its code. Dependents get the core's headers from the base, so to TensorFlow Lite it looks like any library."""
    seen, copts = [target.dep(BASE), *sees], _copts(level)
    linked = [dep for dep in deps if isinstance(dep, cc.Library)]
    parsers = [each for each in files if ".pb_text" in each.name and each.name.endswith(".h")]
    names = [each.name for each in files]
    effort: dict[str, Any] = {
        "costs": {name: seconds(name) for name in names},
        "memory": {name: megabytes(name) for name in names},
    }
    srcs = []
    # With other headers than the shared ones, a file would need a precompiled header of its own.
    for each in files:
        if further := _FURTHER_LIBRARIES.get(each.name):
            srcs.append(cc.object(each, deps=[*seen, *further], copts=copts, **effort))
            linked.append(cc.library(deps=further))
        elif each.name.endswith((".pb_text.cc", "attr_value_util.cc")):
            srcs.append(cc.object(each, hdrs=parsers, deps=seen, copts=copts, **effort))
        elif not each.name.endswith(".h"):
            srcs.append(each)
    code = cc.library(
        name=target.name.rpartition("/")[2],
        srcs=srcs,
        deps=[*seen, link_only(*linked)],
        copts=copts,
        pch=[standard_library(), file("native/flex/core_headers.h")],
        alwayslink=bool(target.attr("alwayslink")),
        **effort,
    )
    return with_shared_headers(code)
