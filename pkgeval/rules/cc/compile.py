"""The steps that run the compiler: one for each source file, and one for a precompiled header."""

import posixpath
from collections.abc import Iterable
from functools import cached_property

from pkgeval import OUT, Artifact, Depfile, derivation, text
from pkgeval.rules.cc.attributes import Unit
from pkgeval.rules.cc.results import unique
from pkgeval.rules.cc.sources import HEADER_SUFFIXES, Language, each_file
from pkgeval.rules.roots import roots_of, short_path

_DEFAULTS = ("-O2", "-fPIC", "-ffunction-sections", "-fdata-sections")
_ENVIRONMENT = {"SOURCE_DATE_EPOCH": "315532800"}  # __DATE__ is 1 January 1980
_SECONDS: dict[Language, float] = {"c++": 2.0, "c": 0.5, "assembly": 0.1}
_MEGABYTES: dict[Language, int] = {"c++": 300, "c": 100, "assembly": 50}
_PCH_SECONDS, _PCH_MEGABYTES = 5.0, 700

_DEPFILE = f"{OUT}.d"
_PCH_SOURCE = "/pch/precompiled.h"
_PCH = "/pch/precompiled.pch"
# A precompiled header records its headers' content in place of their times, and so is reproducible.
_PCH_FLAGS = (
    "-fpch-instantiate-templates",
    "-Xclang",
    "-fno-pch-timestamp",
    "-fpch-validate-input-files-content",
)

Inputs = list[tuple[str, Artifact]]


class Compiler:
    """Makes the steps of one unit. No step mentions another source, so adding one recompiles nothing."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        # The assembler's .incbin and .include reach no dependency file, so only headers are narrowed by it.
        self._depfile = Depfile(path=_DEPFILE, inputs=unit.private.headers, suffixes=HEADER_SUFFIXES)

    def compile(self, source: Artifact, language: Language) -> Artifact:
        argv = self._command(language, roots_of([source]))
        inputs: Inputs = [(source.path, source)]
        if language == "c++" and self._unit.pch:
            argv += ["-include-pch", _PCH]
            inputs += self._precompiled
        return self._step(
            language,
            [*argv, "-c", source.path],
            inputs,
            name=posixpath.splitext(source.name)[0] + ".o",
            label=f"compile {short_path(source)}",
            cost=self._unit.costs.get(source.name, _SECONDS[language]),
            memory=self._unit.memory.get(source.name, _MEGABYTES[language]),
        )

    @cached_property
    def _precompiled(self) -> Inputs:
        headers = each_file(self._unit.pch)
        source = text("".join(f'#include "{header.path}"\n' for header in headers), "precompiled.h")
        precompiled = self._step(
            "c++",
            [*self._command("c++", ()), *_PCH_FLAGS, "-x", "c++-header", _PCH_SOURCE],
            [(_PCH_SOURCE, source)],
            name="precompiled.pch",
            label=f"precompile {short_path(headers[-1] if headers else source)}",
            cost=_PCH_SECONDS,
            memory=_PCH_MEGABYTES,
        )
        return [(_PCH_SOURCE, source), (_PCH, precompiled)]

    def _command(self, language: Language, own_roots: Iterable[str]) -> list[str]:
        """Later options win: the defaults, then the toolchain's, then the recipe's."""
        unit, tools = self._unit, self._unit.toolchain
        if language == "c++":
            argv = [tools.cxx, *_DEFAULTS, "-std=c++17", *tools.copts, *tools.cxxopts]
        else:
            argv = [tools.cc, *_DEFAULTS, *tools.copts]
        for root in unique([own_roots, unit.private.roots]):
            argv += ["-iquote", root, f"-fmacro-prefix-map={root}/="]
        argv += [f"-I{folder}" for folder in unit.private.includes]
        argv += [f"-D{define}" for define in unit.private.defines]
        own = {"c++": unit.cxxopts, "c": unit.conlyopts, "assembly": ("-Qunused-arguments",)}
        return [*argv, *unit.copts, *own[language]]

    def _step(
        self,
        language: Language,
        argv: list[str],
        inputs: Inputs,
        *,
        name: str,
        label: str,
        cost: float,
        memory: int,
    ) -> Artifact:
        inputs = [("/", self._unit.toolchain.root), *inputs]
        if language == "assembly":  # it may .include any file, so every declared header counts
            depfile = None
            inputs.append(("/", self._unit.private.headers))
        else:
            depfile = self._depfile
            argv = [*argv, "-MD", "-MF", _DEPFILE]
        return derivation(
            [*argv, "-o", OUT],
            inputs=inputs,
            env=_ENVIRONMENT,
            name=name,
            label=label,
            depfile=depfile,
            cost=cost,
            memory=memory,
        )
