"""The rules themselves."""

from typing import Any, Unpack

import attrs

from pkgeval import Artifact, RecipeError, Test, tree
from pkgeval.rules.arguments import Files, Item, as_artifacts
from pkgeval.rules.cc.attributes import Attributes, Unit, read_unit
from pkgeval.rules.cc.compile import Compiler
from pkgeval.rules.cc.link import archive, link
from pkgeval.rules.cc.results import Library, Linkage, Linked
from pkgeval.rules.cc.sources import is_shared_name
from pkgeval.rules.roots import short_path
from pkgeval.rules.testing import TestAttributes
from pkgeval.rules.testing import test as program_test


def library(*, srcs: Files = (), **attributes: Unpack[Attributes]) -> Library:
    """A static library, `lib<name>.a`. A link takes only the objects that it needs, unless `alwayslink`."""
    unit = read_unit("library", srcs, attributes)
    linkage = _linkage(unit, _objects(unit) + _prebuilt(unit), unit.alwayslink, unit.deps)
    return Library(unit.public, linkage, archive(linkage, unit.toolchain))


def object_file(src: Item, **attributes: Unpack[Attributes]) -> Artifact:
    """The object file of one source, named after it unless `name` is given."""
    unit = read_unit("object", src, attributes, own_keywords=["src"])
    if len(unit.sources.code) != 1:
        raise RecipeError(f"cc.object takes one source file, not {len(unit.sources.code)}")
    compiled = Compiler(unit).compile(*unit.sources.code[0])
    return compiled.named(unit.name.removesuffix(".o") + ".o") if "name" in attributes else compiled


def binary(*, srcs: Files = (), **attributes: Unpack[Attributes]) -> Linked:
    """A program."""
    unit = read_unit("binary", srcs, attributes)
    return link(_top(unit), unit.toolchain, unit.name, memory=unit.memory)


class _TestKeywords(Attributes, TestAttributes, total=False):
    pass


def test(*, srcs: Files = (), **attributes: Unpack[_TestKeywords]) -> Test:
    """A program that `pkgeval test` runs. It passes by exiting with 0."""
    own = TestAttributes.__optional_keys__
    building: Any = {key: value for key, value in attributes.items() if key not in own}
    running: Any = {key: value for key, value in attributes.items() if key in own}
    unit = read_unit("test", srcs, building, own_keywords=["srcs", *own])
    return program_test(link(_top(unit), unit.toolchain, unit.name, memory=unit.memory), **running)


def shared_library(
    *, srcs: Files = (), version_script: Item | None = None, **attributes: Unpack[Attributes]
) -> Linked:
    """A shared library, `lib<name>.so`. With no code of its own, it takes the whole of its direct deps."""
    unit = read_unit("shared_library", srcs, attributes, own_keywords=["srcs", "version_script"])
    if not unit.sources.code and not unit.sources.static:
        unit = attrs.evolve(unit, deps=tuple(attrs.evolve(dep, alwayslink=True) for dep in unit.deps))
    name = unit.name if is_shared_name(unit.name) else f"lib{unit.name}.so"
    script = None if version_script is None else as_artifacts("version_script", [version_script])[0]
    return link(
        _top(unit), unit.toolchain, name, interface=unit.public, version_script=script, memory=unit.memory
    )


Members = list[tuple[str, Artifact]]


def _objects(unit: Unit) -> Members:
    compiler = Compiler(unit)
    return [(f"{short_path(src)}.o", compiler.compile(src, language)) for src, language in unit.sources.code]


def _prebuilt(unit: Unit) -> Members:
    return [(short_path(item), item) for item in unit.sources.static]


def _top(unit: Unit) -> Linkage:
    """A program or shared library takes all its own objects, but of an archive only what it needs."""
    prebuilt = _prebuilt(unit)
    objects = [member for member in prebuilt if member[0].endswith(".o")]
    archives = [member for member in prebuilt if member[0].endswith(".a")]
    deps = (_linkage(unit, archives, unit.alwayslink, ()), *unit.deps)
    return _linkage(unit, _objects(unit) + objects, True, deps)


def _linkage(unit: Unit, members: Members, alwayslink: bool, deps: tuple[Linkage, ...]) -> Linkage:
    placed: dict[str, Artifact] = {}
    for number, (path, member) in enumerate(members):
        # Two inputs can each have a util.c.
        placed[f"{number}/{path}" if path in placed else path] = member
    return Linkage(
        unit.name,
        tree(placed).at("/"),
        tuple(placed),
        tuple(unit.sources.shared),
        unit.linkopts,
        alwayslink,
        deps,
    )
