"""What an evaluation gives."""

import json
from typing import Any, NamedTuple

# Put before a target's name, these ask for what `pkgeval run`, `test` or `shell` needs of it.
TO_RUN, TO_TEST, TO_ENTER = "run:", "test:", "shell:"
EVERY_TEST = "all tests:"

SEPARATOR = "\x1e"
"""Ends each spec in an encoded graph. JSON never holds it, and splitting is far quicker than parsing."""


class About(NamedTuple):
    """A target, as `list` and `show` tell of it."""

    name: str
    project: str
    description: str
    version: str
    license: str
    where: str
    variants: dict[str, str]


class Goal(NamedTuple):
    """A target that was asked for."""

    about: About
    node: int
    file_name: str
    facts: dict[str, Any]
    """What else `run` or `test` must know of it."""


class Graph(NamedTuple):
    """Nodes are numbers, each greater than those it depends on. Specs stay text until they are needed."""

    specs: list[str]
    deps: list[list[int]]
    notes: list[list[Any]]
    """The distinct notes."""
    note_numbers: list[int]
    goals: list[Goal]
    listed: list[About]
    steps: list[int]
    sources: dict[int, list[Any]]
    """The specs of the nodes that name files. Every build needs them all, so they are parsed in one go."""

    @classmethod
    def decode(cls, data: bytes) -> "Graph":
        *specs, rest = data.decode().split(SEPARATOR)
        deps, notes, note_numbers, goals, listed = json.loads(rest)
        goals = [Goal(About(*about), *more) for about, *more in goals]
        steps = [node for node, spec in enumerate(specs) if spec.startswith('["step"')]
        named = [node for node, spec in enumerate(specs) if spec.startswith('["source')]
        sources = dict(zip(named, json.loads(f"[{','.join([specs[node] for node in named])}]"), strict=True))
        return cls(
            specs, deps, notes, note_numbers, goals, [About(*about) for about in listed], steps, sources
        )

    def spec(self, node: int) -> list[Any]:
        spec: list[Any] = self.sources.get(node) or json.loads(self.specs[node])
        return spec

    def is_step(self, node: int) -> bool:
        return self.specs[node].startswith('["step"')

    def is_source(self, node: int) -> bool:
        return node in self.sources

    def where(self, node: int) -> str:
        return str(self.notes[self.note_numbers[node]][0])

    def owner(self, node: int) -> str:
        """The recipe that first made it, a space, and the platform."""
        return str(self.notes[self.note_numbers[node]][-1])

    def label(self, step: int) -> str:
        return str(self.notes[self.note_numbers[step]][1])

    def cost(self, node: int) -> float:
        return float(self.notes[self.note_numbers[node]][2]) if self.is_step(node) else 0.0

    def memory(self, step: int) -> int:
        return int(self.notes[self.note_numbers[step]][3])

    def below(self, *tops: int, through_steps: bool = True) -> list[int]:
        """These nodes and all that they depend on, in building order."""
        found, waiting = set(tops), list(tops)
        while waiting:
            node = waiting.pop()
            if through_steps or node in tops or not self.is_step(node):
                waiting += (new := set(self.deps[node]) - found)
                found |= new
        return sorted(found)
