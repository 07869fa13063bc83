"""`pkgeval build`."""

import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pkgeval.cli.messages import count, format_size, format_time
from pkgeval.cli.session import opened
from pkgeval.cli.shortcut import keep_answer
from pkgeval.evaluate.evaluation import Evaluation
from pkgeval.events import Printed, Warned
from pkgeval.execute.engine import Built, Engine
from pkgeval.execute.nodes import Nodes
from pkgeval.execute.scheduler import Limits, Stopped


def build(options: Namespace) -> None:
    with opened(options) as (engine, progress):
        evaluation = engine.evaluate(options.names, options.target)
        nodes, limits = engine.hash(evaluation), Limits(options.jobs, options.keep_going)
        with pushing_if_asked(engine, evaluation, nodes, options):
            built, errors = engine.build(nodes, limits)
        links = _link(engine, built, nodes, options)
        outputs = [output for output in built if output]
        steps = len(nodes.graph.steps)
        if options.check and not errors:
            from pkgeval.execute.check import check

            check(engine, evaluation, nodes, options.target, limits)
        if not (errors or progress.warned or options.check or options.push):
            shown = [
                f"{o.path}/{p}".rstrip("/") for o in outputs for p, _ in engine.store.trees.walk(o.entry)
            ]
            answer = _answer(options, outputs, 0, steps, 0, 0)
            shown.append(engine.store.marker)
            with suppress(OSError):  # a full disk
                keep_answer(
                    options.arguments, engine.workspace.seen, shown, links, answer, engine.store.scratch()
                )
    ran, pulled = len(progress.ran), len(progress.pulled - progress.ran)
    if errors:
        if not options.json:
            print(_answer(options, outputs, 0, 0, 0, 0), end="")
        raise Stopped(*errors)
    cached = steps - ran - pulled
    if ran or pulled or progress.downloaded:
        facts = [f"{count(ran, 'step')} ran", f"{cached} cached"]
        facts += ["all gave the same bytes again"] * options.check
        facts += [f"{pulled} pulled"] * bool(pulled)
        facts += [f"{format_size(progress.downloaded)} downloaded"] * bool(progress.downloaded)
        print(f"{', '.join(facts)}, in {format_time(time.monotonic() - progress.began)}", file=sys.stderr)
    sys.stdout.buffer.write(os.fsencode(_answer(options, outputs, ran, cached, pulled, progress.downloaded)))


def _link(engine: Engine, built: list[Built | None], nodes: Nodes, options: Namespace) -> dict[str, str]:
    if options.no_link:
        return {}
    if options.out_link == "result" and not os.access(".", os.W_OK):
        engine.workspace.emit(Warned("this folder is read-only, so no ./result keeps the build from `gc`"))
        return {}
    return engine.link(built, nodes, options.out_link)


@contextmanager
def pushing_if_asked(
    engine: Engine, evaluation: Evaluation, nodes: Nodes, options: Namespace
) -> Iterator[None]:
    if not options.push:
        yield
        return
    from pkgeval.cli.caches import publisher, summary
    from pkgeval_store.cache.errors import CacheError

    try:
        with publisher(engine, options) as pushing:
            pushing.follow(nodes)
            yield
            pushing.push(evaluation, nodes)
    except CacheError as error:  # the build itself is sound
        engine.workspace.emit(Warned(str(error)))
    else:
        engine.workspace.emit(Printed(summary(pushing)))


def _answer(
    options: Namespace, outputs: list[Built], ran: int, cached: int, pulled: int, downloaded: int
) -> str:
    if not options.json:
        return "".join(f"{output.path}\n" for output in outputs)
    answer = {
        "results": [{"name": o.goal.about.name, "path": o.path, "digest": o.entry.hash} for o in outputs],
        "steps": {"ran": ran, "cached": cached, "pulled": pulled},
        "downloaded_bytes": downloaded,
    }
    return json.dumps(answer) + "\n"
