"""One command's use of the engine: evaluate, build, and leave links to the results."""

import os
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

from pkgeval.errors import Error, Failure
from pkgeval.evaluate.evaluation import Evaluation, evaluate
from pkgeval.evaluate.graph import Goal
from pkgeval.evaluate.origins import Pinned
from pkgeval.evaluate.workspace import COLLECTION, Workspace
from pkgeval.events import Began, Ended, Making
from pkgeval.execute.nodes import Nodes
from pkgeval.execute.runner import Runner
from pkgeval.execute.scheduler import Limits, Scheduler, Stopped
from pkgeval.sandbox.bubblewrap import Bubblewrap
from pkgeval_store import Entry, Missing, Result
from pkgeval_store.records import Records
from pkgeval_store.session import RESULT, names_of

if TYPE_CHECKING:
    from pkgeval.execute.remote.cluster import Cluster


class Built(NamedTuple):
    goal: Goal
    entry: Entry
    path: str


class Engine:
    def __init__(
        self, workspace: Workspace, records: Records | None = None, cluster: "Cluster | None" = None
    ) -> None:
        self.workspace = workspace
        self.store = workspace.store
        self.records = records or Records(self.store)
        self.cluster = cluster
        workspace.supply = self._pull_input
        self.bubblewrap = Bubblewrap(self.store.path, self._stage_bubblewrap)

    def evaluate(self, names: Sequence[str] | None, target: str) -> Evaluation:
        return evaluate(self.workspace, self.records, self.bubblewrap, names, target)

    def hash(self, evaluation: Evaluation) -> Nodes:
        """Take a snapshot of the sources, and lease all that the graph could find in the store."""
        nodes = Nodes(self.workspace, self.records, evaluation.graph)
        for folder in self.workspace.folders():
            folder.save()
        nodes.evaluation, nodes.read = evaluation.key, evaluation.read
        nodes.uses = self._uses(evaluation, nodes)
        self.store.session.lease(nodes.uses)
        return nodes

    def make(self, nodes: Nodes, limits: Limits) -> list[Error]:
        """Learn each goal's digest, running what must be run. Gives the errors that --keep-going went past."""
        self.workspace.emit(Making(nodes))
        placement = None
        if self.cluster:
            from pkgeval.execute.remote.placement import Placement

            placement = Placement(nodes, self.cluster)
        with closing(Runner(self.store, self.bubblewrap)) as runner:
            while True:
                scheduler = Scheduler(nodes, runner, limits, self.cancel, placement)
                try:
                    scheduler.run([goal.node for goal in nodes.graph.goals])
                finally:  # what follows may be a long push, and other commands may be waiting for these steps
                    self.store.flush()
                if not scheduler.again:
                    return scheduler.errors
                if scheduler.errors:
                    raise Stopped(*scheduler.errors)

    def build(self, nodes: Nodes, limits: Limits) -> tuple[list[Built | None], list[Error]]:
        """As `make`, and each goal's output on disk, or None if it could not be made."""
        while True:
            errors = self.make(nodes, limits)
            if (built := self._export(nodes)) is not None:
                return built, errors

    def build_one(self, nodes: Nodes, limits: Limits) -> Built:
        """As `build`, for a graph with one goal that the command can't do without."""
        (built,), errors = self.build(nodes, limits)
        if not built:
            raise Stopped(*errors)
        return built

    def _uses(self, evaluation: Evaluation, nodes: Nodes) -> list[str]:
        names = [RESULT + evaluation.key, *[RESULT + nodes.hashes[step] for step in nodes.graph.steps]]
        for folder in self.workspace.folders():
            names += names_of(folder.files.values())
        return names + self._pinned_names()

    def _pinned_names(self) -> list[str]:
        return [
            name for o in list(self.workspace.origins.values()) if isinstance(o, Pinned) for name in o.uses
        ]

    def link(self, built: Sequence[Built | None], nodes: Nodes, name: str) -> dict[str, str]:
        """Make `result`, `result-2` and so on, and give each link with what it points at."""
        links, keeps = {}, nodes.uses + self._pinned_names()  # some have been fetched meanwhile
        self.store.flush()  # a root names only what the collector can see
        for number, output in enumerate(built, 1):
            if output:
                link = os.path.abspath(name if number == 1 else f"{name}-{number}")
                self.store.roots.link(
                    link, output.path, [*keeps, *names_of([self.store.trees.keep(output.entry)])]
                )
                links[link] = output.path
        return links

    def cancel(self, interrupted: bool) -> None:
        """After a mere failure the caches stay open, for the finished steps that are still being pushed."""
        self.bubblewrap.cancel()
        self.workspace.cancel()
        if self.cluster:
            self.cluster.stop()
        if interrupted:
            self.records.cancel()

    def _pull_input(self, pinned: Pinned) -> Result | None:
        """The lock's digest vouches for an input; without one, a trusted key must."""
        if not self.records.caches:
            return None
        key, locked = pinned.cache_key, pinned.pin.entry
        if not (found := Result(locked) if locked else self.records.get(key) or self.records.ask(key)):
            return None
        if self.store.trees.is_complete(found.entry):
            return found
        self.workspace.emit(Began(label := f"pull {pinned.name}"))
        try:
            return found if self.records.pull(found.entry, [key], vouched=bool(locked)) else None
        finally:
            self.workspace.emit(Ended(label))

    def _export(self, nodes: Nodes) -> list[Built | None] | None:
        built: list[Built | None] = []
        for goal in nodes.graph.goals:
            value, path = nodes.values.get(goal.node), ""
            if value and value.entry.kind == "link":
                raise Failure(f"'{goal.about.name}' is a symbolic link, which can't be a result on its own")
            while value and not path:
                try:
                    path = self.store.roots.export(self.store.trees.keep(value.entry), goal.file_name)
                except Missing as missing:
                    if not nodes.restore(goal.node, missing):
                        return None
            built.append(value and Built(goal, value.entry, path))
        return built

    def _stage_bubblewrap(self) -> str:
        pinned = self.workspace.origin(f"{COLLECTION}/bubblewrap")
        try:
            return self.store.staged.path(pinned.entry(""))
        except Missing:
            pinned.restore(pinned.entry(""))
            return self.store.staged.path(pinned.entry(""))
