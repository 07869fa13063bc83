"""`pkgeval test`. A test is a step, so this is a build that goes on after failures and reports on its goals."""

import re
import time
from argparse import Namespace
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from pkgeval import events
from pkgeval.cli.build import pushing_if_asked
from pkgeval.cli.session import opened
from pkgeval.cli.verdicts import Verdict, as_json, as_junit, as_text
from pkgeval.errors import TIMED_OUT, Error, UsageError, did_you_mean
from pkgeval.evaluate.graph import EVERY_TEST, TO_TEST, Goal
from pkgeval.execute.nodes import Nodes
from pkgeval.execute.scheduler import Limits
from pkgeval_store import Missing


def test(options: Namespace) -> int:
    with ExitStack() as stack:
        # Opened first: a bad path is refused before the build, and an old report never outlives a run that broke.
        junit = options.junit and stack.enter_context(_created(options.junit))
        with opened(options) as (engine, progress):
            watcher = engine.workspace.emit = _Watcher(engine.workspace.emit)
            wanted = [TO_TEST + name for name in dict.fromkeys(options.names)] or [EVERY_TEST]
            evaluation = engine.evaluate(wanted, options.target)
            goals = evaluation.graph.goals
            skipped = _skipped(goals, options)
            chosen = [goal for goal in goals if goal.about.name not in skipped]
            watcher.tests = {goal.node for goal in chosen}
            evaluation = evaluation._replace(graph=evaluation.graph._replace(goals=chosen))
            nodes = engine.hash(evaluation)
            with pushing_if_asked(engine, evaluation, nodes, options):
                errors = engine.make(nodes, Limits(options.jobs, keep_going=True))
            verdicts = [
                Verdict(name, "skipped", skipped[name])
                if (name := goal.about.name) in skipped
                else watcher.verdict(goal, nodes)
                for goal in goals
            ]
            suite = engine.workspace.project(engine.workspace.main).manifest.name
        if junit:
            junit.write(as_junit(suite, verdicts))
    print(as_json(verdicts, len(progress.ran)) if options.json else as_text(verdicts))
    return max((error.status for error in errors), default=0)


def _created(path: str) -> BinaryIO:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return open(path, "wb")
    except OSError as error:
        raise UsageError(f"--junit can't write {path}: {error.strerror}") from None


def _skipped(goals: list[Goal], options: Namespace) -> dict[str, str]:
    """The tests not to run, with the reasons. A call that could not test anything is refused."""
    if not goals:
        raise UsageError(
            "this project has no tests", hint="a test is a recipe that returns cc.test(…) or test(…)"
        )
    words = [word.strip() for text in options.tags for word in text.split(",") if word.strip()]
    needed = [word for word in words if not word.startswith("-")]
    barred = [word[1:] for word in words if word.startswith("-")]

    def filtered(tags: list[str]) -> str:
        if tag := next((tag for tag in tags if tag in barred), None):
            return f"tagged {tag}"
        if needed and not set(needed).intersection(tags):
            return f"not tagged {' or '.join(needed)}"
        return "tagged manual" if "manual" in tags and not options.names else ""

    reasons = {goal.about.name: filtered(goal.facts["tags"]) for goal in goals}
    selected = [goal for goal in goals if not reasons[goal.about.name]]
    if not selected:
        known = {tag for goal in goals for tag in goal.facts["tags"]}
        misspelt = next((did_you_mean(tag, known) for tag in needed if tag not in known), "")
        detail = "\n".join(f"{name}: {reason}" for name, reason in reasons.items())
        raise UsageError("every test is left out by its tags", detail=detail, hint=misspelt)
    if all("not_run" in goal.facts for goal in selected):
        detail = "\n".join(f"{goal.about.name}: {goal.facts['not_run']}" for goal in selected)
        raise UsageError("no test can run", detail=detail)
    for goal in selected:
        reasons[goal.about.name] = goal.facts.get("not_run") or goal.facts.get("left_out", "")
    return {name: reason for name, reason in reasons.items() if reason}


class _Watcher:
    """Stands in the event stream. It keeps a test's failure for the summary, and passes on everything else."""

    def __init__(self, emit: events.Emit) -> None:
        self.tests: set[int] = set()
        self._emit = emit
        self._started: dict[int, tuple[str, float]] = {}
        self._seconds: dict[int, float] = {}
        self._errors: dict[int, Error] = {}

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.StepStarted(node, label):
                self._started[node] = label, time.monotonic()
            case events.StepFinished(node, _, "ran", seconds):
                self._seconds[node] = seconds
            case events.Failed(node, error):
                self._errors[node] = error
                if node in self.tests and node in self._started:
                    label, began = self._started[node]
                    self._seconds[node] = time.monotonic() - began
                    event = events.StepFinished(node, f"{label}: failed", "ran", self._seconds[node])
        self._emit(event)

    def verdict(self, goal: Goal, nodes: Nodes) -> Verdict:
        name, node, log = goal.about.name, goal.node, ""
        seconds = self._seconds.get(node, 0.0)
        if result := nodes.values.get(node):
            with suppress(Missing):
                data = nodes.records.read(result.log, nodes.keys_of(node, result)) if result.log else b""
                log = nodes.workspace.with_host_paths(data.decode(errors="replace"))
            return Verdict(name, "passed", "", log, seconds, cached=node not in self._seconds)
        if node not in self._seconds:
            cause = self._errors[self._first_failure(node, nodes)]
            return Verdict(name, "error", f"could not be built: {cause.message}", cause.detail)
        error = self._errors[node]
        if limit := re.search(rf"(?m)^{TIMED_OUT} (\d+ s)$", error.detail):
            return Verdict(name, "timeout", f"ran past its limit of {limit[1]}", error.detail, seconds)
        problem = error.message.removeprefix(f"the step '{nodes.graph.label(node)}' ")
        return Verdict(name, "failed", problem, error.detail, seconds)

    def _first_failure(self, test: int, nodes: Nodes) -> int:
        # An input that can't be fetched is reported for only one of the nodes that wait for it.
        failed = [node for node in nodes.graph.below(test) if node in self._errors]
        return (failed or [node for node in self._errors if node not in self.tests])[0]
