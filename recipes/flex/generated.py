"""Stand-ins for the macros and tools with which TensorFlow's core generates code."""

import posixpath
from collections.abc import Iterable

from pkgeval import Artifact, Context, bazel, cc, recipe, sh, source, text, tree
from recipes.flex.headers import source_headers
from recipes.third_party.common import RELEASE_COPTS, pick
from recipes.third_party.protobuf import PROTOBUF_FOR_TOOLS

PROTO_TEXT_TOOL = "//tensorflow/tools/proto_text:gen_proto_text_functions"
BASE = "//:core_base"

_PUBLIC = ["//visibility:public"]
_TOOL_SOURCES = """
    tools/proto_text/gen_proto_text_functions tools/proto_text/gen_proto_text_functions_lib
    tsl/platform/default/env_time tsl/platform/default/logging tsl/platform/default/mutex tsl/platform/protobuf"""


def tf_proto_library(
    name: str,
    srcs: Iterable[str] = (),
    protodeps: Iterable[str] = (),
    exports: Iterable[str] = (),
    **_: object,
) -> None:
    """All the C++ is one library, since one precompiled header holds most of its headers."""
    bazel.native.proto_library(name=name, srcs=srcs, deps=protodeps, exports=exports, visibility=_PUBLIC)
    for end in ("cc", "cc_impl", "cc_headers_only"):
        bazel.native.alias(name=f"{name}_{end}", actual=BASE, visibility=_PUBLIC)


def generate_messages(protos: dict[str, Artifact]) -> list[Artifact]:
    """The .pb.h and .pb.cc files of .proto files, which are given by the names that import them."""
    made = sh(
        'mkdir "$out"; protoc -I"$protos" -I/usr/include --cpp_out="$out" $names',
        root=source("protoc"),
        protos=tree(protos, name="protos"),
        names=sorted(protos),
        label="generate TensorFlow's messages",
    )
    stems = [posixpath.splitext(name)[0] for name in sorted(protos)]
    return [
        (made / path).at(f"/gen/protos/{path}")
        for stem in stems
        for path in (f"{stem}.pb.h", f"{stem}.pb.cc")
    ]


def registration_options() -> Artifact:
    """What `tf_gen_options_header` writes with upstream's default settings."""
    content = text("#define TF_OPTION_REGISTRATION_V2() false\n")
    return content.at("/gen/protos/tensorflow/core/framework/registration/options.h")


@recipe
def _proto_text_tool(ctx: Context) -> cc.Linked:
    """Upstream's target would compile every message for this machine too, and uses none."""
    top = source("tensorflow") / "tensorflow"
    return cc.binary(
        srcs=[pick(top, _TOOL_SOURCES), top.glob("tools/proto_text/*_lib.h")],
        deps=[source_headers(), *PROTOBUF_FOR_TOOLS],
        copts=[*RELEASE_COPTS, "-O0"],
    )


TOOLS = {PROTO_TEXT_TOOL: _proto_text_tool}
