"""Running one step in a sandbox on this machine, and taking its output into the store."""

import errno
import os
import signal
import stat
import subprocess
from collections.abc import Iterable
from queue import Empty, SimpleQueue
from typing import NamedTuple

from pkgeval.execute import depfile
from pkgeval.execute.keys import Step
from pkgeval.execute.slot import Slot
from pkgeval.paths import OUT, WORK
from pkgeval.sandbox.bubblewrap import Bubblewrap
from pkgeval.sandbox.diagnose import SYSTEM_MOUNTS
from pkgeval_store import BadTree, Draft, Entry, Store, files
from pkgeval_store.disk import EPOCH

MAX_LOG = 16 << 20
MAX_DEPFILE = 64 << 20
_CHUNK = 1 << 16

ENVIRONMENT = {"HOME": "/tmp", "TMPDIR": "/tmp", "TZ": "UTC", "SOURCE_DATE_EPOCH": str(EPOCH)}


class Outcome(NamedTuple):
    entry: Entry
    log: bytes
    reads: list[str]
    executor: str = ""  # the cluster whose word this rests on
    how: str = "ran"  # or "pulled", from that cluster's own cache


class StepFailed(Exception):
    def __init__(self, problem: str, log: bytes = b"", hint: str = "") -> None:
        self.problem, self.log, self.hint = problem, log, hint


class Runner:
    def __init__(self, store: Store, bubblewrap: Bubblewrap) -> None:
        self._store = store
        self._bubblewrap = bubblewrap
        self._idle: SimpleQueue[Slot] = SimpleQueue()
        self._weights: dict[str, int] = {}

    def run(self, step: Step) -> Outcome:
        store = self._store
        root = store.trees.draft(step.all_mounts)
        try:
            slot = self._idle.get_nowait()
        except Empty:
            slot = Slot(store, self._weights)
        work = store.scratch()
        try:
            os.mkdir(work)
            os.chmod(work, 0o755)
            os.utime(work, (EPOCH, EPOCH))
            options = [*slot.stage(root), *SYSTEM_MOUNTS, "--bind", work, WORK, "--chdir", WORK]
            log = self._execute(step, options, slot)
            os.chmod(work, 0o755)  # the step may have changed it
            entry = self._take_output(work + OUT.removeprefix(WORK), log)
            return Outcome(entry, log, self._reads(f"{work}/{step.depfile}", root, step.scanned))
        finally:
            slot.litter = work
            self._idle.put(slot)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def _execute(self, step: Step, options: list[str], slot: Slot) -> bytes:
        env = environment(step)
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        files.require_room(self._store.path)
        try:
            with self._bubblewrap.set_up(options, step.argv, env, **streams) as sandbox:
                slot.fill()
                sandbox.proceed()
                files.remove(slot.litter)
                self._store.staged.check(options)
                assert sandbox.process.stdout
                pipe = sandbox.process.stdout.fileno()
                log = bounded_log(iter(lambda: os.read(pipe, _CHUNK), b""))
        except OSError as error:
            if error.errno == errno.E2BIG:
                raise StepFailed(
                    "has a command line that is too long", hint="pass the long part as a file"
                ) from None
            raise
        files.require_room(self._store.path)  # many programs take no notice of a failed write
        if sandbox.status is None:
            raise StepFailed(f"could not start {step.argv[0]}", log, _start_hint(log))
        check_status(sandbox.status, log)
        return log

    def _take_output(self, path: str, log: bytes) -> Entry:
        check_output(log, is_link=os.path.islink(path), exists=os.path.exists(path))
        try:
            return self._store.disk.take(path)
        except BadTree as error:
            raise StepFailed(f"left an unusable $out: {error}", log) from None

    def _reads(self, path: str, root: Draft, scanned: Entry | None) -> list[str]:
        if scanned is None:
            return []
        if not os.path.lexists(path) or not stat.S_ISREG((info := os.lstat(path)).st_mode):
            return depfile.EVERYTHING
        if info.st_size > MAX_DEPFILE:
            return depfile.EVERYTHING
        os.chmod(path, 0o600)
        with open(path, encoding="utf-8", errors="replace") as listing:
            return depfile.reads(listing.read(), self._store.trees, root, scanned)


def environment(step: Step) -> dict[str, str]:
    return {**ENVIRONMENT, **step.env, "out": OUT}


def check_status(status: int, log: bytes) -> None:
    if 0 < status - 128 <= signal.SIGSYS:
        killer = signal.Signals(status - 128)
        hint = "the machine may have run out of memory; try a lower -j" if killer == signal.SIGKILL else ""
        raise StepFailed(f"was killed by signal {killer.value} ({killer.name})", log, hint)
    if status:
        raise StepFailed(f"failed with exit status {status}", log)


def check_output(log: bytes, *, is_link: bool, exists: bool) -> None:
    if is_link:
        raise StepFailed(
            "made $out a symbolic link", log, "copy the file instead, or put the link in a directory"
        )
    if not exists:
        raise StepFailed("did not create $out", log, 'a step must leave a file or a directory at "$out"')


def bounded_log(chunks: Iterable[bytes]) -> bytes:
    """All of it up to the limit; beyond that, its start and its end."""
    head, tail, size = bytearray(), bytearray(), 0
    for chunk in chunks:
        size += len(chunk)
        (head if len(head) < MAX_LOG // 2 else tail).extend(chunk)
        del tail[: -MAX_LOG // 2]
    cut = size - len(head) - len(tail)
    return bytes(head + (f"\n[{cut} bytes left out]\n".encode() if cut else b"") + tail)


def _start_hint(log: bytes) -> str:
    if b"Argument list too long" in log:
        return "Linux allows 128 KiB for one variable; pass many files as a glob or a tree, not as a list"
    return "the program, and its interpreter or loader, must be among the step's inputs"
