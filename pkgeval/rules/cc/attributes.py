"""The keywords that all cc rules share, checked and resolved."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

import attrs

from pkgeval import (
    Artifact,
    Recipe,
    RecipeError,
    artifact,
    context,
    file,
    lookup,
    resolve,
    tree,
)
from pkgeval.rules.arguments import Files, Item, as_artifacts, as_list, as_name, as_strings, check_keywords
from pkgeval.rules.cc.results import Interface, Library, Linkage, Linked, Provider
from pkgeval.rules.cc.sources import Sources, sort_sources
from pkgeval.rules.cc.toolchain import Toolchain

Dependency = Library | Linked | Provider | Recipe[Library | Linked | Provider]


class Attributes(TypedDict, total=False):
    name: str
    hdrs: Files
    deps: Iterable[Dependency]
    includes: Iterable[str | Item]
    defines: Iterable[str]
    local_defines: Iterable[str]
    copts: Iterable[str]
    cxxopts: Iterable[str]
    conlyopts: Iterable[str]
    linkopts: Iterable[str]
    alwayslink: bool
    pch: Files
    costs: Mapping[str, float]
    memory: Mapping[str, int]
    toolchain: Recipe[Toolchain] | Toolchain


@attrs.frozen(kw_only=True)
class Unit:
    """One call of a rule. `public` is what its dependents see, and `private` what its own sources see."""

    name: str
    sources: Sources
    public: Interface
    private: Interface
    deps: tuple[Linkage, ...]
    copts: tuple[str, ...]
    cxxopts: tuple[str, ...]
    conlyopts: tuple[str, ...]
    linkopts: tuple[str, ...]
    alwayslink: bool
    pch: list[Artifact]
    costs: Mapping[str, float]
    memory: Mapping[str, int]
    toolchain: Toolchain


def read_unit(
    rule: str, srcs: Files, attributes: Attributes, own_keywords: Iterable[str] = ("srcs",)
) -> Unit:
    given: Mapping[str, Any] = attributes
    check_keywords(f"cc.{rule}", given, Attributes.__optional_keys__, own_keywords)

    def strings(keyword: str) -> tuple[str, ...]:
        return as_strings(keyword, given.get(keyword, ()))

    sources = sort_sources(as_artifacts("srcs", srcs))
    pch = as_artifacts("pch", given.get("pch", ()))
    deps = [_dependency(dep) for dep in as_list("deps", given.get("deps", ()))]
    public = Interface.of(
        as_artifacts("hdrs", given.get("hdrs", ())),
        [_include(item) for item in as_list("includes", given.get("includes", ()))],
        strings("defines"),
        [interface for interface, _ in deps],
    )
    private = Interface.of([*sources.headers, *pch], (), (), [public])
    return Unit(
        name=as_name(given.get("name", context().name)),
        sources=sources,
        public=public,
        private=attrs.evolve(private, defines=private.defines + strings("local_defines")),
        deps=tuple(linkage for _, linkage in deps),
        copts=strings("copts"),
        cxxopts=strings("cxxopts"),
        conlyopts=strings("conlyopts"),
        linkopts=strings("linkopts"),
        alwayslink=bool(given.get("alwayslink")),
        pch=pch,
        costs=_by_file("costs", given.get("costs", {}), "seconds", 20),
        memory=_by_file("memory", given.get("memory", {}), "MB", 2000),
        toolchain=resolve(given.get("toolchain") or lookup("cc_toolchain"), Toolchain),
    )


def _by_file(keyword: str, given: object, unit: str, example: int) -> Mapping[str, Any]:
    if not isinstance(given, Mapping) or not all(isinstance(each, int | float) for each in given.values()):
        raise RecipeError(
            f"{keyword} must map file names to {unit}", hint=f'write {keyword}={{"slow.cc": {example}}}'
        )
    return given


def _include(item: Any) -> str:
    return (file(item) if isinstance(item, str) else artifact(item)).path


def _dependency(dep: object) -> tuple[Interface, Linkage]:
    value = resolve(dep)
    if isinstance(value, Provider):
        value = value.library()
    if isinstance(value, Library):
        return value.interface, value.linkage
    if isinstance(value, Linked) and value.interface:
        shared = value.artifact()
        return value.interface, Linkage(shared.name, tree({}), shared=(shared, *value.shared))
    wanted = "deps takes the results of cc.library and cc.shared_library"
    if isinstance(value, str):
        raise RecipeError(
            f"{wanted}, not the string {value!r}", hint="import the recipe, and pass it unquoted"
        )
    if isinstance(value, Linked):
        raise RecipeError(f"{wanted}, not the program '{value.artifact().name}'")
    raise RecipeError(f"{wanted}, not {type(value).__name__}", hint="prebuilt libraries go in srcs")
