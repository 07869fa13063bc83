"""`build --check`: every step again, under other conditions, and a comparison."""

import time
from functools import partial

from pkgeval.errors import Failure
from pkgeval.evaluate.evaluation import Evaluation
from pkgeval.evaluate.origins import Pinned
from pkgeval.evaluate.workspace import Workspace
from pkgeval.execute.difference import describe
from pkgeval.execute.engine import Engine
from pkgeval.execute.nodes import Nodes
from pkgeval.execute.scheduler import Limits
from pkgeval_store import Entry, Result, Store

_ZIP_TICK = 2  # seconds; the coarsest clock that a step is likely to write down


def check(engine: Engine, evaluation: Evaluation, nodes: Nodes, target: str, limits: Limits) -> None:
    """Raises unless each step gives the bytes that `nodes` has for it, whether built here or pulled."""
    graph = evaluation.graph
    time.sleep(_ZIP_TICK - time.time() % _ZIP_TICK)
    with Store(engine.store.scratch()) as store:
        store.disk.backwards = True
        second = Engine(Workspace(store, engine.workspace.choices, engine.workspace.emit))
        second.workspace.supply = partial(_share_input, engine.workspace)
        again = second.hash(second.evaluate([goal.about.name for goal in graph.goals], target))
        if (again.graph.specs, again.graph.deps) != (graph.specs, graph.deps):
            raise Failure("the recipes gave another graph when they were evaluated again")
        if changed := [n for n, (a, b) in enumerate(zip(nodes.hashes, again.hashes, strict=True)) if a != b]:
            where = engine.workspace.show_where(graph.where(changed[0]))
            raise Failure("a source or the lock changed during the check", where=where, hint="check again")
        second.make(again, Limits(limits.jobs + 1))
        steps = graph.steps
        known = engine.records.each(
            lambda s: nodes.values.get(s) or nodes.by_input_hash(s) or nodes.from_caches(s), steps
        )
        differing = [
            (s, old)
            for s, old in zip(steps, known, strict=True)
            if old and old.entry != again.values[s].entry
        ]
        if not differing:
            return
        step, old = differing[0]
        new = _copy(again.values[step].entry, store, engine.store)
    detail = "the first result's bytes are no longer to be had"
    if engine.records.pull(old.entry, nodes.keys_of(step, old)):
        detail = describe(engine.store, old.entry, new)
    others = f" (and {len(differing) - 1} after it)" if len(differing) > 1 else ""
    raise Failure(
        f"the step '{graph.label(step)}'{others} gave other bytes when run again",
        where=engine.workspace.show_where(graph.where(step)),
        detail=detail,
        hint="the usual causes are the time, random numbers, and the order of a directory or of parallel jobs",
    )


def _share_input(first: Workspace, wanted: Pinned) -> Result:
    origin = first.origin(wanted.id)
    assert isinstance(origin, Pinned)
    return Result(_copy(origin.fetch_whole(), first.store, wanted.store))


def _copy(root: Entry, source: Store, destination: Store) -> Entry:
    for entry in source.trees.closure(root):
        with source.blobs.open(entry) as stream:
            destination.blobs.put_stream(stream)
    return root
