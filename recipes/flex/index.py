"""Finds in TensorFlow's sources which files an operator needs, without compiling them.

A file that registers an operator has its name in a string, and the code that a file calls is in files that are
named after the header that declares it. A long test checks both against a full build's objects, for every operator.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from pkgeval import Source

_COMMENT = re.compile(r"(?m)^\s*//.*")
_NAME = re.compile(r'"([A-Z_]\w*)"')
_NAME_IN_MACRO = re.compile(r'\bName\("(\w+)"\)')
_INCLUDE = re.compile(r'(?m)^#include "(tensorflow/(?:c/kernels|core/data|core/kernels)/[^"]+\.h)"')
_PART = re.compile(r"((_cpu|_impl|_inst)(_\w+)?)?\.\w+$")
# Files that declare the code of families with other names.
_ALSO_DECLARES = {"inplace_ops_functor.h": "inplace_ops", "tile_ops.cc": "tile_functor tile_ops"}


class Index:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._sources = [file for file in sources if not file.name.endswith("_grad.cc")]
        self._families = defaultdict[str, list[Source]](list)
        self.operators = defaultdict[str, list[Source]](list)
        """The files that may register each name. Most other names of that shape are here too."""
        for file in self._sources:
            self._families[_family(file)].append(file)
            for name in names_in(file):
                self.operators[name].append(file)

    def needed(self, operators: Iterable[str]) -> list[Source]:
        waiting = [file for name in operators for file in self.operators.get(name, ())]
        found = set(waiting)
        for file in waiting:
            headers = _headers(file)
            others = (name for each in (file, *headers) for name in _ALSO_DECLARES.get(each.name, "").split())
            families = [*map(_family, headers), *others]
            waiting += (new := {each for name in families for each in self._families[name]} - found)
            found |= new
        return [file for file in self._sources if file in found]


@cache
def names_in(file: Source) -> frozenset[str]:
    """With those in the registering macros of its headers."""
    in_headers = (name for header in _headers(file) for name in _NAME_IN_MACRO.findall(_code(header)))
    return frozenset([*_NAME.findall(_code(file)), *in_headers])


def _family(file: Source) -> str:
    """slice_op.h, slice_op.cc and slice_op_cpu_impl_1.cc are of one."""
    return _PART.sub("", file.name)


@cache
def _headers(file: Source) -> list[Source]:
    """All that it includes from the kernels' own folders."""
    found = [file]
    for each in found:
        found += [header for header in _includes(each) if header not in found]
    return found[1:]


@cache
def _includes(file: Source) -> list[Source]:
    return [header for path in _INCLUDE.findall(_code(file)) if (header := file.root / path).exists()]


@cache
def _code(file: Source) -> str:
    return _COMMENT.sub("", file.read_text())
