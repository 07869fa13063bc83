"""The note that a build leaves in the store. Every build runs this, so all thinking is left to history.py."""

import marshal
import time
from collections.abc import Mapping
from contextlib import suppress
from operator import itemgetter
from typing import Any

from pkgeval import events
from pkgeval.evaluate.folder import Folder
from pkgeval.evaluate.origins import Pinned
from pkgeval.execute.nodes import Nodes
from pkgeval_store import Store
from pkgeval_store.checksum import seal, unseal
from pkgeval_store.session import RESULT

_LAYOUT = 1
"""To be raised whenever a note's fields change: several versions of pkgeval may share a store."""
_KEPT_ERRORS = 20
_KEPT_LOG = 4000


class _Work:
    """What was done for one graph."""

    def __init__(self) -> None:
        self.nodes: Nodes | None = None
        self.asked: set[int] = set()  # `shell` and `compile-commands` ask for less than the goals
        self.left: set[int] = set()
        self.errors: list[tuple[str, str]] = []
        self.spans: list[tuple[int | str, str, float, float]] = []
        """A step's number or other work's label, how it ended, and when in the command it began and ended."""


class Recorder:
    def __init__(self) -> None:
        self._began = time.monotonic()
        self._works = [_Work()]
        self._asking: list[int] = []
        self._active: dict[int | str, float] = {}
        self._downloaded = 0

    def take(self, event: events.Event) -> None:
        work = self._works[-1]
        match event:
            case events.StepStarted(task) | events.Began(task):
                self._active[task] = time.monotonic()
            case events.StepFinished(node, _, how):
                self._end(node, how)
                work.left.discard(node)
            case events.Ended(label):
                self._end(label, "done")
            case events.Downloaded(size):
                self._downloaded += size
            case events.Making(nodes):
                if work.nodes not in (None, nodes):
                    self._works.append(work := _Work())
                work.nodes, self._asking = nodes, [goal.node for goal in nodes.graph.goals]
            case events.Planned(costs):  # only now is it known that the other steps are cached
                work.asked.update(self._asking)
                work.left.update(costs)
            case events.Failed(node, error):
                self._end(node, "failed")
                work.errors.append((error.message, error.detail[:_KEPT_LOG]))

    def keep(self, store: Store, command: str, platform: str, jobs: int) -> None:
        """To be called however the command has ended. Its other arguments are left out: they may hold secrets."""
        for task in list(self._active):
            self._end(task, "stopped")
        for work in self._works:
            nodes = work.nodes
            # `--check` has a store of its own.
            if nodes and work.asked and nodes.graph.steps and nodes.workspace.store is store:
                with suppress(OSError):  # a full disk must not hide the build's own outcome
                    self._keep(work, nodes, {"command": command, "platform": platform, "jobs": jobs})

    def _keep(self, work: _Work, nodes: Nodes, call: Mapping[str, object]) -> None:
        workspace, goals = nodes.workspace, nodes.graph.goals
        project, builds = workspace.root or "", workspace.store.builds
        request = repr((call["command"], [goal.about.name for goal in goals], call["platform"]))
        unmade = [node for node in work.asked if node not in nodes.values]
        state = repr((nodes.evaluation, [nodes.hashes[goal.node] for goal in goals], unmade))
        was_idle = not unmade and all(isinstance(span[0], str) for span in work.spans)
        if was_idle and builds.repeat(project, request, state):
            return
        note = {
            **call,
            "project": project,
            "settings": dict(workspace.choices.options),
            "ended": time.time(),
            "seconds": time.monotonic() - self._began,
            "goals": [(goal.about.name, goal.node) for goal in goals],
            "asked": list(work.asked),
            "unmade": unmade,
            "unreached": list(work.left) if unmade else [],
            "spans": work.spans,
            "errors": work.errors[:_KEPT_ERRORS],
            "downloaded": self._downloaded,
            "trusted": list(nodes.records.trusted),
            "staged": workspace.store.staged.used,
            **_sources(nodes),
        }
        builds.add(project, request, state, RESULT + nodes.evaluation, seal(marshal.dumps(note), _LAYOUT))

    def _end(self, task: int | str, how: str) -> None:
        since = self._active.pop(task, now := time.monotonic())
        if how != "cached":  # as is every step that has no span
            self._works[-1].spans.append((task, how, since - self._began, now - self._began))


def decode(stored: bytes) -> dict[str, Any] | None:
    """None for a note of another layout, or a torn one: notes are not synced."""
    return marshal.loads(data) if (data := unseal(stored, _LAYOUT)) else None


def _sources(nodes: Nodes) -> dict[str, object]:
    """All that, with the graph, gives every key again. Long strings, because lists of files take longer to write."""
    folders, pins, hashes = {}, {}, nodes.hashes
    for name, origin in list(nodes.workspace.origins.items()):
        if isinstance(origin, Folder):
            kinds, digests = (map(itemgetter(field), origin.files.values()) for field in (0, 1))
            folders[name] = origin.root, "\0".join(origin.files), "".join(kinds), "".join(digests)
        elif isinstance(origin, Pinned) and origin.note:
            pins[name] = origin.note
    # A single file's hash is "file:…" or "exec:…", and is in `folders` already.
    others = {node: hashes[node] for node in nodes.graph.sources if hashes[node][4] != ":"}
    return {"folders": folders, "pins": pins, "hashes": others}
