"""The keywords that all package rules share, checked and resolved."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

import attrs

from pkgeval import Artifact, Buildable, Program, Recipe, RecipeError, context, resolve, tree
from pkgeval.rules.arguments import Files, as_artifacts, as_list, as_strings, check_keywords
from pkgeval.rules.cc.sources import each_file, is_shared_name
from pkgeval.rules.foreign.results import Package

BUILD_MACHINE = "linux-x86_64"

Options = Mapping[str, str | int | bool]


class Attributes(TypedDict, total=False):
    name: str
    subdir: str
    patches: Files
    deps: Iterable[Package | Recipe[Package]]
    tools: Iterable[Buildable]
    root: Files
    env: Mapping[str, str]
    copts: Iterable[str]
    linkopts: Iterable[str]
    before: str
    after: str
    parallel: bool
    cost: float
    libraries: Iterable[str]
    shared: bool
    system_libraries: Iterable[str]
    includes: Iterable[str]
    defines: Iterable[str]
    program: str


@attrs.frozen(kw_only=True)
class Request:
    """One call of a rule. Each of `tools` is a prefix with a bin/ folder."""

    rule: str
    source: Artifact
    name: str
    subdir: str
    patches: list[Artifact]
    deps: list[Package]
    tools: list[Artifact]
    root: list[Artifact]
    env: Mapping[str, str]
    copts: tuple[str, ...]
    linkopts: tuple[str, ...]
    before: str
    after: str
    parallel: bool
    cost: float
    libraries: tuple[str, ...] | None
    shared: bool
    system_libraries: tuple[str, ...]
    includes: tuple[str, ...]
    defines: tuple[str, ...]
    program: str


def read_request(rule: str, src: Buildable, attributes: Attributes, own_keywords: Iterable[str]) -> Request:
    given: Mapping[str, Any] = attributes
    check_keywords(f"{rule}.package", given, Attributes.__optional_keys__, own_keywords)

    def value(keyword: str, default: Any, *kinds: type) -> Any:
        return checked(keyword, given.get(keyword, default), *kinds)

    def strings(keyword: str, *default: str) -> tuple[str, ...]:
        return as_strings(keyword, given.get(keyword, default))

    libraries = tuple(map(_library, strings("libraries")))
    name = value("name", context().name, str)
    return Request(
        rule=rule,
        source=as_artifacts("src", [src])[0],
        name=name,
        subdir=value("subdir", "", str),
        patches=each_file(as_artifacts("patches", given.get("patches", ()))),
        deps=[_dependency(dep) for dep in as_list("deps", given.get("deps", ()))],
        tools=[_tool(tool) for tool in as_list("tools", given.get("tools", ()))],
        root=as_artifacts("root", given.get("root", ())),
        env=value("env", {}, Mapping),
        copts=strings("copts"),
        linkopts=strings("linkopts"),
        before=value("before", "", str),
        after=value("after", "", str),
        parallel=value("parallel", True, bool),
        cost=value("cost", 30, int, float),
        libraries=libraries if "libraries" in given else None,
        shared=value("shared", any(map(is_shared_name, libraries)), bool),
        system_libraries=strings("system_libraries"),
        includes=strings("includes", "include"),
        defines=strings("defines"),
        program=value("program", name, str),
    )


def checked(keyword: str, value: Any, *kinds: type) -> Any:
    if not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise RecipeError(f"{keyword} must be {wanted}, not {type(value).__name__}")
    return value


def definitions(options: Options | None, false: str, true: str) -> list[str]:
    """`-Dname=value` for each, in an order that does not depend on the recipe's."""
    words = []
    for name, value in checked("options", {} if options is None else options, Mapping).items():
        checked(f"the option {name!r}", value, str, int, bool)
        words.append(f"-D{name}={(false, true)[value] if isinstance(value, bool) else value}")
    return sorted(words)


def _library(name: str) -> str:
    if not name.endswith(".a") and not is_shared_name(name):
        raise RecipeError(
            f"libraries takes the names of files in lib/, not {name!r}",
            hint="write 'libz.a' for a static library, or a soname such as 'libz.so.1'",
        )
    # Android's sonames have no version, and CMake, Meson and libtool know that.
    return re.sub(r"\.so(\.\d+)+$", ".so", name) if context().target.os == "android" else name


def _dependency(dep: object) -> Package:
    if not isinstance(value := resolve(dep), Package):
        raise RecipeError(
            f"deps takes packages, such as the result of cmake.package, not {type(value).__name__}",
            hint="a program that the build runs goes in tools, and a Debian input in root",
        )
    return value


def _tool(tool: object) -> Artifact:
    value = resolve(tool.on(BUILD_MACHINE) if isinstance(tool, Recipe) else tool)
    if isinstance(value, Package):
        return value.runtime
    if not isinstance(value, Buildable):
        raise RecipeError(f"tools takes packages and programs, not {type(value).__name__}")
    return tree({"bin": Program.of(value).folder})
