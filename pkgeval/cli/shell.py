"""`pkgeval shell`."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from pkgeval.cli import terminal
from pkgeval.cli.session import opened
from pkgeval.errors import Failure, UsageError
from pkgeval.evaluate.graph import TO_ENTER
from pkgeval.execute.engine import Engine
from pkgeval.execute.keys import Step
from pkgeval.execute.nodes import Nodes
from pkgeval.execute.scheduler import Limits, Stopped
from pkgeval.execute.steps import prepare, with_bytes
from pkgeval.execute.visit import TOOLS, Visit, last_failure
from pkgeval_store import Entry, Missing

_CHOICES = 20


class _FailedBelow(Exception):
    """A step that the chosen one needs has failed, and is the one to enter."""


def shell(options: Namespace) -> int:
    if options.step and not options.name:
        raise UsageError("--step picks among a target's steps, so it needs NAME")
    while True:
        # A failure cancels an engine for good, so the step that failed is entered with a new one.
        with suppress(_FailedBelow):
            return _visit(options)


def _visit(options: Namespace) -> int:
    with opened(options) as (engine, progress):
        limits = Limits(options.jobs)

        def visit(title: str, step: Step) -> int:
            busybox = _busybox(engine, limits)
            progress.__exit__()  # the terminal is the sandbox's from here on
            enter = partial(_enter, engine, title, options.rest)
            return Visit(engine.store, engine.bubblewrap).enter(step, busybox, enter)

        return _of_target(engine, options, limits, visit) if options.name else _of_failure(engine, visit)


def _of_failure(engine: Engine, visit: Callable[[str, Step], int]) -> int:
    hint = "name a target, as in `pkgeval shell app`"
    if not (failure := last_failure(engine.workspace)):
        raise UsageError("no failed step of this project is known", hint=hint)
    try:
        return visit(f"'{failure[0]}', with the files that it had when it failed", failure[1])
    except Missing:
        raise Failure(f"the files of the step '{failure[0]}' have been collected", hint=hint) from None


def _of_target(engine: Engine, options: Namespace, limits: Limits, visit: Callable[[str, Step], int]) -> int:
    nodes = engine.hash(engine.evaluate([TO_ENTER + options.name], options.target))
    node = _picked(nodes, options) if options.step else _failed(nodes) or _last(nodes, options.name)
    try:
        prepare(engine, nodes, [node], limits)
    except Stopped:
        if options.step or _failed(nodes) in (None, node):
            raise
        raise _FailedBelow from None
    title = f"'{nodes.graph.label(node)}'"
    return with_bytes(engine, nodes, [node], limits, lambda: visit(title, nodes.step(node)))


def _failed(nodes: Nodes) -> int | None:
    store = nodes.workspace.store
    failed = (step for step in nodes.graph.steps if store.recall(nodes.failure_memo(step)) is not None)
    return next((step for step in failed if not nodes.by_input_hash(step)), None)


def _last(nodes: Nodes, name: str) -> int:
    if not nodes.graph.steps:
        raise UsageError(f"'{name}' runs no step, so it has no sandbox")
    return nodes.graph.steps[-1]


def _picked(nodes: Nodes, options: Namespace) -> int:
    """Steps with one label, such as a file's for each ABI, are told apart by a number."""
    labels: dict[str, int] = {}
    for step in nodes.graph.steps:
        label, number = nodes.graph.label(step), 1
        while label in labels:
            label = f"{nodes.graph.label(step)} #{(number := number + 1)}"
        labels[label] = step
    found = [options.step] if options.step in labels else [each for each in labels if options.step in each]
    if len(found) != 1:
        choices = found or list(labels)  # those nearest the target are last
        raise UsageError(
            f"{len(found) or 'no'} steps of '{options.name}' have '{options.step}' in their label",
            detail="\n".join(["…"] * (len(choices) > _CHOICES) + choices[-_CHOICES:]),
            hint="give --step one of these, or a part that only one has",
        )
    return labels[found[0]]


def _busybox(engine: Engine, limits: Limits) -> Entry:
    built = engine.build_one(engine.hash(engine.evaluate(["sh_toolchain"], "linux-x86_64")), limits)
    if not (applets := engine.store.trees.at(built.entry, ".busybox")):
        raise UsageError("this project's sh_toolchain has no .busybox folder to take a shell from")
    return applets


def _enter(engine: Engine, title: str, command: list[str], mounts: Sequence[str], env: dict[str, str]) -> int:
    if not command:
        usage = f"`step` runs its command, `cat {TOOLS}/step` shows it, and `exit` leaves. Nothing is kept."
        print(f"This is the sandbox of {title}.\n{usage}", file=sys.stderr, flush=True)
    argv = [f"{TOOLS}/sh", *(["-c", '"$@"', "sh", *command] if command else [])]
    if not (os.isatty(0) and os.isatty(1)):
        with engine.bubblewrap.start(mounts, argv, env) as sandbox:
            sandbox.process.wait()
    else:
        env |= {"TERM": os.environ.get("TERM", "dumb"), "PS1": r"sandbox:\w$ "}
        with terminal.borrowed() as (ours, theirs):
            streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
            with engine.bubblewrap.start(mounts, [f"{TOOLS}/setsid", "-c", *argv], env, **streams) as sandbox:
                os.close(theirs)
                terminal.relay(ours)
    if sandbox.status is None:
        raise Failure("the shell could not be started")
    return sandbox.status
