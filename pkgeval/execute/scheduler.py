"""Making the nodes of a graph in order, with as many steps at a time as this machine and a cluster allow.

A needed node is in exactly one state: waiting (for nodes below it), ready (to be looked at), fetching, asking
(the caches), queued (for a slot in one place), elsewhere (another process is running the same step), running, and then
made or dropped. Everything but fetching, asking and running happens on the calling thread.
"""

import heapq
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from queue import Empty
from typing import TYPE_CHECKING, NamedTuple

from pkgeval.errors import Error, Failure, Fatal, RecipeError
from pkgeval.evaluate.origins import Pinned
from pkgeval.events import Failed, Planned, StepFinished, StepStarted
from pkgeval.execute.keys import Step
from pkgeval.execute.nodes import Nodes
from pkgeval.execute.pool import Pool, Reports
from pkgeval.execute.runner import Outcome, Runner, StepFailed
from pkgeval.execute.sources import located
from pkgeval_store import BadTree, Missing, Result
from pkgeval_store.claims import POLL_SECONDS
from pkgeval_store.records import REQUESTS

if TYPE_CHECKING:
    from pkgeval.execute.remote.placement import Placement

_FETCHES = 4
_FLUSH_SECONDS = 1.0  # the most finished work that a crash can lose


class Limits(NamedTuple):
    jobs: int
    keep_going: bool = False


class _Queued(NamedTuple):
    urgency: float
    node: int
    base: str


class _Place:
    """Where steps run: on this machine, or on a cluster. `run` is given a step and its label."""

    def __init__(self, run: Callable[[Step, str], Outcome], slots: int, reports: Reports) -> None:
        self.run, self.slots = run, slots
        self.jobs = Pool(slots, reports)
        self.queued: list[_Queued] = []
        self.memory = 0
        """What the running steps have declared."""


class Scheduler:
    """One pass over the graph. If stored bytes turn out to be lost, `again` asks for another."""

    def __init__(
        self,
        nodes: Nodes,
        runner: Runner,
        limits: Limits,
        cancel: Callable[[bool], None],
        placement: "Placement | None",
    ) -> None:
        self._nodes, self._graph, self._limits = nodes, nodes.graph, limits
        self._cancel, self._placement = cancel, placement
        self._store, self._emit = nodes.workspace.store, nodes.workspace.emit
        self.errors: list[Error] = []
        self.again = False
        self._reports = Reports()
        self._places = [_Place(lambda step, _: runner.run(step), limits.jobs, self._reports)]
        if placement:
            self._places.append(_Place(placement.cluster.run, placement.cluster.slots, self._reports))
        self._errands = Pool(_FETCHES, self._reports)
        self._lookups = Pool(REQUESTS, self._reports)
        self._flusher = Pool(1, self._reports)
        self._working = [self._errands, self._lookups, *(place.jobs for place in self._places)]
        self._waiting: dict[int, int] = {}  # for how many nodes
        self._above: dict[int, list[int]] = {}
        self._remaining: dict[int, float] = {}  # seconds on the longest path from a node up to a goal
        self._ready: list[int] = []
        self._fetching: dict[Pinned, list[int]] = {}
        self._elsewhere: list[_Queued] = []

    def run(self, goals: list[int]) -> None:
        try:
            self._plan(goals)
            self._loop()
        except BaseException as error:
            self._cancel(not isinstance(error, Error))
            raise
        finally:
            for pool in (*self._working, self._flusher):
                pool.close()

    def _plan(self, goals: list[int]) -> None:
        """Walk down from the goals, but not below a step that is known by its input hash."""
        graph, values = self._graph, self._nodes.values
        values.clear()
        seen, level = set(goals), sorted(set(goals))
        while level:
            self._find_by_input_hash([node for node in level if graph.is_step(node)])
            needed = [node for node in level if node not in values]
            self._waiting.update(dict.fromkeys(needed, 0))
            below = {dep for node in needed for dep in graph.deps[node]}
            level = sorted(below - seen)
            seen |= below
        for node in sorted(self._waiting, reverse=True):
            longest = max((self._remaining[above] for above in self._above.get(node, ())), default=0.0)
            self._remaining[node] = longest + graph.cost(node)
            for dep in set(graph.deps[node]).difference(values):
                self._waiting[node] += 1
                self._above.setdefault(dep, []).append(node)
        self._ready = sorted(
            (n for n, count in self._waiting.items() if not count), key=self._remaining.__getitem__
        )
        self._emit(Planned({node: graph.cost(node) for node in self._waiting if graph.is_step(node)}))

    def _find_by_input_hash(self, steps: list[int]) -> None:
        nodes = self._nodes
        nodes.values.update((step, found) for step in steps if (found := nodes.by_input_hash(step)))
        unknown = [step for step in steps if step not in nodes.values] if nodes.records.caches else []
        for step, pulled in zip(unknown, nodes.records.each(nodes.from_caches, unknown), strict=True):
            if pulled:
                nodes.values[step] = pulled
                self._emit(StepFinished(step, self._graph.label(step), "pulled"))

    def _loop(self) -> None:
        flushed = time.monotonic()
        while True:
            while self._ready:
                with self._attempting(node := self._ready.pop()):
                    self._look_at(node)
            for place in self._places:
                self._dispatch(place)
            if self._ready:
                continue
            if not (self._elsewhere or any(pool.busy for pool in self._working)):
                return
            if not self._flusher.busy and (self._elsewhere or time.monotonic() - flushed >= _FLUSH_SECONDS):
                flushed = time.monotonic()
                if self._store.has_unflushed:
                    self._flusher.submit(self._store.flush, lambda outcome: outcome())
            with suppress(Empty):
                self._reports.get(timeout=POLL_SECONDS if self._elsewhere else _FLUSH_SECONDS)()
            while self._elsewhere:
                self._enqueue(self._elsewhere.pop())

    def _look_at(self, node: int) -> None:
        nodes = self._nodes
        if self._graph.is_step(node):
            base = nodes.keys.base(step := nodes.step(node))
            if self._finish_from_store(node, step, base):
                return
            queued = _Queued(-self._remaining[node], node, base)
            if nodes.records.caches:
                ask = partial(nodes.by_content, node, step, base, from_caches=True)
                self._lookups.submit(ask, partial(self._asked, queued))
            else:
                self._enqueue(queued)
        elif pinned := nodes.unfetched(node):
            if pinned not in self._fetching:
                self._errands.submit(pinned.fetch, partial(self._fetched, pinned))
            self._fetching.setdefault(pinned, []).append(node)
        else:
            self._made(node, nodes.compute(node))

    def _finish_from_store(self, node: int, step: Step, base: str) -> bool:
        if found := self._nodes.by_content(node, step, base):
            self._emit(StepFinished(node, self._graph.label(node), "cached"))
            self._made(node, found)
        return found is not None

    def _asked(self, queued: _Queued, outcome: Callable[[], Result | None]) -> None:
        with self._attempting(node := queued.node):
            if found := outcome():
                self._emit(StepFinished(node, self._graph.label(node), "pulled"))
                self._made(node, found)
            else:
                self._enqueue(queued)

    def _fetched(self, pinned: Pinned, outcome: Callable[[], object]) -> None:
        waiting = self._fetching.pop(pinned)
        with self._attempting(waiting[0]):
            outcome()
            self._ready += waiting

    def _enqueue(self, queued: _Queued) -> None:
        is_remote = self._placement is not None and self._placement.is_remote(queued.node)
        heapq.heappush(self._places[is_remote].queued, queued)

    def _dispatch(self, place: _Place) -> None:
        while place.queued and place.jobs.busy < place.slots:
            if not self._fits(place, place.queued[0].node):
                return
            queued = heapq.heappop(place.queued)
            if not self._store.claims.take(queued.base):
                self._elsewhere.append(queued)
                continue
            started = False
            with self._attempting(node := queued.node):
                step = self._nodes.step(node)
                # Whoever held the claim before may have run it.
                started = not self._finish_from_store(node, step, queued.base)
            if started:
                place.memory += self._graph.memory(node)
                self._emit(StepStarted(node, label := self._graph.label(node)))
                then = partial(self._ran, place, queued, step, time.monotonic())
                place.jobs.submit(partial(place.run, step, label), then)
            else:
                self._store.claims.finish(queued.base)

    def _fits(self, place: _Place, node: int) -> bool:
        """A step that is too large for this machine runs alone. A cluster minds its own memory."""
        wanted = place.memory + self._graph.memory(node)
        return not wanted or not place.jobs.busy or place is not self._places[0] or wanted <= self._budget

    @cached_property
    def _budget(self) -> float:
        from pkgeval.execute.memory import budget

        return budget()

    def _ran(
        self, place: _Place, queued: _Queued, step: Step, began: float, outcome: Callable[[], Outcome]
    ) -> None:
        node = queued.node
        place.memory -= self._graph.memory(node)
        with self._attempting(node):
            try:
                result = self._nodes.record(node, step, queued.base, done := outcome())
            except StepFailed as failed:
                raise self._nodes.explain(node, step, failed) from None
            finally:
                self._store.claims.finish(queued.base)
            self._emit(StepFinished(node, self._graph.label(node), done.how, time.monotonic() - began))
            self._made(node, result)

    def _made(self, node: int, result: Result) -> None:
        self._nodes.values[node] = result
        for above in self._above.pop(node, ()):
            self._waiting[above] -= 1
            if not self._waiting[above]:
                self._ready.append(above)

    def _restored(self, node: int, outcome: Callable[[], bool]) -> None:
        with self._attempting(node):
            if outcome():
                self._ready.append(node)
            else:
                self.again = True

    @contextmanager
    def _attempting(self, node: int) -> Iterator[None]:
        try:
            yield
        except Missing as missing:
            self._errands.submit(partial(self._nodes.restore, node, missing), partial(self._restored, node))
        except Fatal:
            raise
        except (RecipeError, BadTree) as error:
            self._drop(node, located(error, self._nodes.workspace, self._graph, node))
        except Error as error:
            self._drop(node, error)

    def _drop(self, node: int, error: Error) -> None:
        self._emit(Failed(node, error))
        self.errors.append(error)
        if not self._limits.keep_going:
            raise Stopped(error)


class Stopped(Failure):
    """The build has ended early, for errors that were reported as they happened."""

    def __init__(self, *errors: Error) -> None:
        super().__init__("" if len(errors) == 1 else f"{len(errors)} steps or inputs failed")
        self.status = max(error.status for error in errors)
