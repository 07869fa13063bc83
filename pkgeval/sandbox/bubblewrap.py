"""Starting a sandbox, and seeing to it that nothing in it outlives its command."""

import ctypes
import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

from pkgeval.sandbox.diagnose import ISOLATION, check_isolation, check_may_execute
from pkgeval.sandbox.watchdog import watchdog

PR_SET_CHILD_SUBREAPER = 36


class Cancelled(Exception):
    """The build is being stopped."""


class Bubblewrap:
    """The machine's `bwrap`, else a pinned one. `stage_pinned` gives the folder of that one's Debian root."""

    def __init__(self, store: str, stage_pinned: Callable[[], str]) -> None:
        self._store = store
        self._stage_pinned = stage_pinned
        self._command: list[str] = []
        self._lock = threading.Lock()
        self._running: set[Sandbox] = set()
        self._cancelled = False
        # bwrap may exit before its sandbox's first process does. That orphan must come to us, to be waited for.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    @property
    def command(self) -> list[str]:
        with self._lock:
            if not self._command:
                candidates = (f"{folder}/bwrap" for folder in os.get_exec_path() if os.path.isabs(folder))
                found = next((path for path in candidates if os.access(path, os.X_OK)), None)
                if not found:
                    check_may_execute(self._store)
                self._command = [found] if found else _through_loader(self._stage_pinned())
            return self._command

    def start(
        self, options: Sequence[str], argv: Sequence[str], env: Mapping[str, str], **streams: Any
    ) -> "Sandbox":
        """Run `argv` with just these mounts and variables. Use the result as a context manager."""
        sandbox = self.set_up(options, argv, env, **streams)
        sandbox.proceed()
        return sandbox

    def set_up(
        self, options: Sequence[str], argv: Sequence[str], env: Mapping[str, str], **streams: Any
    ) -> "Sandbox":
        """As `start`, but the command waits for `proceed`."""
        settings = [*ISOLATION, *options]
        for name, value in env.items():
            settings += ["--setenv", name, value]
        sandbox = Sandbox(self.command, settings, argv, streams, self._running.discard, self._diagnose)
        self._running.add(sandbox)
        if self._cancelled:
            sandbox.kill()
        return sandbox

    def cancel(self) -> None:
        """Kill every sandbox, and any that is started from now on."""
        self._cancelled = True
        for sandbox in list(self._running):
            sandbox.kill()

    def _diagnose(self) -> None:
        """Raise if it is the machine's fault that a command did not start."""
        check_isolation(self.command)
        check_may_execute(self._store)


class Sandbox:
    def __init__(
        self,
        command: list[str],
        settings: list[str],
        argv: Sequence[str],
        streams: dict[str, Any],
        forget: Callable[["Sandbox"], None],
        diagnose: Callable[[], None],
    ) -> None:
        self._forget, self._diagnose = forget, diagnose
        self._killed = self._is_known = False
        self._init: int | None = None
        self.status: int | None = None
        """Set on leaving the context; None if the command could not be started."""
        status_reader, status_writer = os.pipe()
        self._reports = open(status_reader, "rb")  # noqa: SIM115
        gate_reader, gate_writer = os.pipe()
        self._gate = open(gate_writer, "wb", buffering=0)  # noqa: SIM115
        settings = [*settings, "--json-status-fd", str(status_writer), "--block-fd", str(gate_reader)]
        # The settings go through a pipe: on the command line, the sandbox could read the host's paths in /proc.
        # bwrap waits for them, so nothing is set up until it is watched; with none, it has nothing to run.
        settings_reader, settings_writer = os.pipe()
        with suppress(BrokenPipeError), open(settings_writer, "wb") as pipe:
            with open(settings_reader, "rb"), open(status_writer, "wb"), open(gate_reader, "rb"):
                self.process = subprocess.Popen(
                    [*command, "--args", str(settings_reader), "--", *argv],
                    pass_fds=(status_writer, settings_reader, gate_reader),
                    env={},
                    cwd="/",
                    umask=0o022,
                    start_new_session=True,  # no terminal to type into, and Ctrl-C reaches only us
                    **streams,
                )
            watchdog.watch(self.process.pid)
            pipe.write(os.fsencode("\0".join([*settings, ""])))

    def proceed(self) -> None:
        """Let the command start, unless it has been killed meanwhile."""
        if not self._gate.closed:
            self._init = _report(self._reports).get("child-pid")
            self._is_known = True
            if self._killed:
                self.kill()
            self._gate.close()

    def kill(self) -> None:
        self._killed = True
        if not self._is_known:  # bwrap must live to name its child, so `proceed` does the killing
            return
        if init := self._init:
            with suppress(ProcessLookupError):
                os.kill(init, signal.SIGKILL)
        self.process.kill()

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind:
            self.kill()
        with self._reports:
            self.proceed()
            with suppress(BrokenPipeError):
                self.process.__exit__(None, None, None)
            self.process.wait()
            self._forget(self)
            init, self._init = self._init, None
            if init:  # the first process of a namespace ends only when all the others have
                with suppress(ChildProcessError):
                    if not os.waitpid(init, os.WNOHANG)[0]:
                        os.kill(init, signal.SIGKILL)
                        os.waitpid(init, 0)
            watchdog.forget(self.process.pid)
            self.status = _report(self._reports).get("exit-code")
        if kind:
            return
        if self._killed:
            raise Cancelled
        if self.process.returncode < 0:
            self.status = 128 - self.process.returncode
        elif self.status is None:
            self._diagnose()


def _report(reports: IO[bytes]) -> dict[str, int]:
    report: dict[str, int] = json.loads(reports.readline() or "{}")
    return report


def _through_loader(root: str) -> list[str]:
    return [
        f"{root}/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2",
        "--library-path",
        # Spelt out, the root would be cut at a colon in the store's path.
        "$ORIGIN/../../lib/x86_64-linux-gnu:$ORIGIN/../lib/x86_64-linux-gnu",
        f"{root}/usr/bin/bwrap",
    ]
