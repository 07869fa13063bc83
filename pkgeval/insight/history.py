"""Past builds, brought back from their notes: the same graph, the same keys, and what each node came to."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from pkgeval.errors import Error
from pkgeval.evaluate.graph import Graph
from pkgeval.execute.keys import Step, StepKeys, input_hashes
from pkgeval.execute.nodes import Nodes
from pkgeval.insight.notes import decode
from pkgeval_store import Entry, Missing, Result, Store, StoreError
from pkgeval_store.records import Records
from pkgeval_store.session import RESULT

GONE = (StoreError, Error)
"""What is raised when the store has lost something that a past value is made of."""
_KIND, _DIGEST = len("file"), 64


class Span(NamedTuple):
    node: int | None
    """None for work other than a step, such as a fetch."""
    label: str
    how: str  # "ran", "pulled", "failed", "stopped" or, for other work, "done"
    began: float
    ended: float

    @property
    def seconds(self) -> float:
        return self.ended - self.began


class Pin(NamedTuple):
    identity: str
    entry: Entry | None
    version: str
    inside: str


class Build(Nodes):
    """The nodes of a past build. Sources come from its note, never from the disk, and nothing is run or fetched."""

    def __init__(self, store: Store, used: float, evaluation: str, note: dict[str, Any]) -> None:
        self._note = note
        self._store = self.store = store
        self._lost = set()
        self.used = used
        self.project: str = note["project"]
        self.command: str = note["command"]
        self.platform: str = note["platform"]
        self.settings: dict[str, str] = note["settings"]
        self.jobs: int = note["jobs"]
        self.ended: float = note["ended"]
        self.seconds: float = note["seconds"]
        self.errors: list[tuple[str, str]] = note["errors"]
        self.downloaded: int = note["downloaded"]
        self.staged: list[str] = note["staged"]
        self.unmade: set[int] = set(note["unmade"])
        self.pins = {
            name: Pin(identity, entry and Entry(*entry), *more)
            for name, (identity, entry, *more) in note["pins"].items()
        }
        self.records = Records(store, frozenset(note["trusted"]))
        self.evaluation = evaluation
        if not (found := self.records.get(evaluation)):
            raise Missing(evaluation)
        graph = Graph.decode(store.blobs.read(found.entry))
        named = {goal.about.name: goal for goal in graph.goals}  # `test` and `shell` choose among them
        self.graph = graph._replace(goals=[named[name]._replace(node=node) for name, node in note["goals"]])
        self.files = {name: _files(*listed) for name, (_, *listed) in note["folders"].items()}
        self.hashes = input_hashes(graph, {node: self._source_hash(node) for node in graph.sources})
        self.values = {}
        self.keys = StepKeys(store.trees)

    @property
    def title(self) -> str:
        names = [goal.about.name for goal in self.graph.goals]
        return " ".join([self.command, *names[:3], *[f"and {len(names) - 3} more"] * (len(names) > 3)])

    @cached_property
    def spans(self) -> list[Span]:
        spans = []
        for work, how, *times in self._note["spans"]:
            if isinstance(work, str):
                spans.append(Span(None, work, how, *times))
            elif self.graph.is_step(work):
                # `pkgeval test` reports a test that failed as one that ran.
                how = "failed" if how == "ran" and work in self.unmade else how
                spans.append(Span(work, self.step_title(work), how, *times))
        return sorted(spans, key=lambda span: span.began)

    @cached_property
    def outcomes(self) -> dict[int, str]:
        """For each step below the goals: a span's `how`, "cached" or "not reached"."""
        below, asked = self.below([goal.node for goal in self.graph.goals]), self.below(self._note["asked"])
        outcomes = {s: "cached" if s in asked else "not reached" for s in self.graph.steps if s in below}
        outcomes |= dict.fromkeys(self._note["unreached"], "not reached")
        return outcomes | {span.node: span.how for span in self.spans if span.node is not None}

    @cached_property
    def started(self) -> set[int]:
        return {step for step, how in self.outcomes.items() if how in ("ran", "failed", "stopped")}

    @property
    def status(self) -> str:
        if self.errors or "failed" in self.outcomes.values():
            return "failed"
        return "stopped" if self.unmade else "succeeded"

    def step_title(self, step: int) -> str:
        """Its label, with what tells it from its recipe's namesakes: its line, or its platform."""
        title, (recipe, _, platform) = self.graph.label(step), self.graph.owner(step).partition(" ")
        lines, platforms = self._namesakes[title, recipe]
        line = f" ({self.graph.where(step).rpartition('/')[2]})" if len(lines) > 1 else ""
        return title + line + f" [{platform}]" * (len(platforms) > 1)

    @cached_property
    def _namesakes(self) -> dict[tuple[str, str], tuple[set[str], set[str]]]:
        graph = self.graph
        found = defaultdict[tuple[str, str], tuple[set[str], set[str]]](lambda: (set(), set()))
        for step in graph.steps:
            recipe, _, platform = graph.owner(step).partition(" ")
            lines, platforms = found[graph.label(step), recipe]
            lines.add(graph.where(step))
            platforms.add(platform)
        return found

    def below(self, tops: list[int]) -> set[int]:
        return set(self.graph.below(*tops))

    def value(self, top: int) -> Entry:
        """What a node came to. Raises one of `GONE` if that can't be known any more."""
        waiting = [top]
        while waiting:
            if (node := waiting.pop()) in self.values:
                continue
            if self.graph.is_step(node):
                if not (found := self.by_input_hash(node)):
                    raise Missing(self.hashes[node])
                self.values[node] = found
            elif self.graph.is_source(node):
                self.values[node] = Result(self._source(node))
            elif unknown := [dep for dep in self.graph.deps[node] if dep not in self.values]:
                waiting += [node, *unknown]
            else:
                self.values[node] = self.compute(node)
        return self.values[top].entry

    def step(self, node: int) -> Step:
        return Step.of(self.graph, node, [self.value(dep) for dep in self.graph.deps[node]])

    def reads(self, node: int, step: Step) -> set[str] | None:
        """The scanned files that are in a step's key; None if all are, or if it is not known."""
        noted = self.by_input_hash(node)
        if step.scanned and noted and noted.keys and (full := self.records.get(noted.keys[0])):
            for base in full.keys:
                for reads in self.records.read_lists(base, self.records.get):
                    if self.keys.narrowed(base, step.scanned, reads) == noted.keys[0]:
                        return None if "" in reads else set(reads)
        return None

    def show_path(self, origin: str, path: str) -> str:
        """Relative to the project if it is in there; else after its input's name, so that it names no home."""
        if origin in self.files:
            full = os.path.join(self._note["folders"][origin][0], path).rstrip("/")
            if self.project and f"{full}/".startswith(f"{self.project}/"):
                return os.path.relpath(full, self.project)
        return f"<{origin.rpartition('/')[2]}>/{path}".rstrip("/")

    def _source_hash(self, node: int) -> str:
        if node in self._note["hashes"]:
            return str(self._note["hashes"][node])
        _, origin, path = self.graph.spec(node)
        return self.files[origin][path].token.rstrip("\0")

    def _source(self, node: int) -> Entry:
        _, origin, path, *names = self.graph.spec(node)
        if names:
            prefix = f"{path}/" if path else ""
            return self.store.trees.merge((name, self._entry(origin, prefix + name)) for name in names[0])
        return self._entry(origin, path)

    def _entry(self, origin: str, path: str) -> Entry:
        trees = self.store.trees
        if origin in self.files:
            files, prefix = self.files[origin], f"{path}/" if path else ""
            # A note has no links or empty folders.
            return files.get(path) or trees.merge(
                (inner.removeprefix(prefix), entry)
                for inner, entry in files.items()
                if inner.startswith(prefix)
            )
        pin = self.pins[origin]
        root = pin.entry or ((found := self.records.get(pin.identity)) and found.entry)
        if root and (place := trees.follow(root, f"{pin.inside}/{path}")) and isinstance(place[1], Entry):
            return place[1]
        raise Missing(pin.identity)


def builds(store: Store, project: str | None = None) -> Iterator[Build]:
    """The latest first: those of the project in one folder, or all."""
    for _, used, needs, data in store.builds.all(project):
        if note := decode(data):
            try:
                build = Build(store, used, needs.removeprefix(RESULT), note)
            except (Missing, LookupError, ValueError):
                continue  # its graph is collected, or is of another version's making
            yield build


class History:
    """One project's builds, the latest first, read only as far back as they are asked for."""

    def __init__(self, store: Store, project: str) -> None:
        self._read: list[Build] = []
        self._rest = builds(store, project)

    def __iter__(self) -> Iterator[Build]:
        number = 0
        while number < len(self._read) or self._read_another():
            yield self._read[number]
            number += 1

    def before(self, build: Build) -> Iterator[Build]:
        rest = iter(self)
        while next(rest) is not build:
            pass
        return rest

    def _read_another(self) -> bool:
        if build := next(self._rest, None):
            self._read.append(build)
        return build is not None


def _files(paths: str, kinds: str, digests: str) -> dict[str, Entry]:
    return {
        path: Entry(kinds[n * _KIND : (n + 1) * _KIND], digests[n * _DIGEST : (n + 1) * _DIGEST])
        for n, path in enumerate(paths.split("\0") if kinds else ())
    }
