"""`pkgeval run`. The program replaces this process, so the terminal, the signals and the exit status are its own."""

import ctypes
import os
import signal
import sys
import time
from argparse import Namespace
from contextlib import suppress
from typing import NoReturn

from pkgeval.cli import loader
from pkgeval.cli.session import opened
from pkgeval.errors import UsageError
from pkgeval.evaluate.graph import TO_RUN
from pkgeval.events import Warned
from pkgeval.execute.engine import Built, Engine
from pkgeval.execute.scheduler import Limits
from pkgeval.sandbox.bubblewrap import PR_SET_CHILD_SUBREAPER
from pkgeval_store.session import OUTPUT, Session

_POLL_SECONDS = 0.1


def run(options: Namespace) -> NoReturn:
    limits = Limits(options.jobs, options.keep_going)
    with opened(options) as (engine, _):
        outputs = [_build(engine, TO_RUN + options.name, options.target, limits)]
        argv = [_executable(outputs[0], options.name)]
        if problem := loader.problem(argv[0], options.name):
            outputs.append(_build(engine, "glibc", "linux-x86_64", limits))
            argv = loader.through_pinned(outputs[1].path, argv[0], options.name)
            engine.workspace.emit(Warned(f"running '{options.name}' on the pinned glibc, because {problem}"))
        # The build's lease ends with its store, so this one begins first.
        session = Session(engine.store.path)
        session.lease(OUTPUT + os.path.basename(output.path) for output in outputs)
    sys.stderr.flush()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)  # it would outlast the exec
    _hold_while_this_process_lives(session)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(argv[0], [*argv, *options.rest], _users_environment())
    except OSError as error:
        hint = "a script's first line must name an interpreter that this machine has, as in #!/bin/sh"
        raise UsageError(f"'{options.name}' can't be started: {error.strerror}", hint=hint) from None


def _build(engine: Engine, name: str, target: str, limits: Limits) -> Built:
    return engine.build_one(engine.hash(engine.evaluate([name], target)), limits)


def _executable(built: Built, name: str) -> str:
    if built.entry.kind == "exec":
        return built.path
    if built.entry.kind == "file":
        raise UsageError(f"'{name}' can't be run: {built.goal.file_name} is not an executable file")
    inside = built.goal.facts.get("executable", f"bin/{name}")
    if not (os.path.isfile(path := f"{built.path}/{inside}") and os.access(path, os.X_OK)):
        raise UsageError(
            f"'{name}' can't be run: it is a folder without an executable {inside}",
            hint='pick the program in a recipe, as in `return tools / "bin/convert"`',
        )
    return path


def _hold_while_this_process_lives(session: Session) -> None:
    """An orphan keeps the lease: the program may close any descriptor that it inherits, and wait for any child."""
    program = os.getpid()
    if child := os.fork():
        with suppress(ChildProcessError):  # where SIGCHLD is ignored
            os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            os.chdir("/")
            for descriptor in map(int, os.listdir("/proc/self/fd")):
                with suppress(OSError):
                    if os.get_inheritable(descriptor):  # the user's: no pipe of theirs may stay open
                        os.close(descriptor)
            with suppress(ProcessLookupError, PermissionError):
                while True:
                    os.kill(program, 0)
                    time.sleep(_POLL_SECONDS)
            session.close()
    finally:
        os._exit(0)


def _users_environment() -> dict[bytes, bytes]:
    """Not os.environ, to which Python adds LC_CTYPE in the C locale."""
    with open("/proc/self/environ", "rb") as stream:
        settings = (setting.partition(b"=") for setting in stream.read().split(b"\0"))
        return {name: value for name, _, value in settings if name}
