#!/usr/bin/env python3
"""Installs the APK beside this file with adb, starts it, and shows its log. It runs on the user's machine."""

from __future__ import annotations

import json
import os
import queue
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

HERE = Path(__file__).parent
DEVICE_FOLDER = "/data/local/tmp"
# The lines that follow the end, such as a profile or a stack trace, come sooner than this.
QUIET_SECONDS = 1.0
STARTED, DIED, CRASHED = "am_proc_start", "am_proc_died", "am_crash"
FINISHED = ("am_finish_activity", "wm_finish_activity")  # the second since Android 11
EVENTS = (STARTED, DIED, CRASHED, *FINISHED)
CRASH_TAGS = ("AndroidRuntime", "DEBUG", "libc")
LOG_LINE = re.compile(r"([VDIWEF])/(.*?) *\( *(\d+)\): ?(.*)")
HINTS = {
    "NO_MATCHING_ABIS": "build for the device's CPU, as with --set abis=x86_64",
    "UPDATE_INCOMPATIBLE": "the installed app has another signature; `adb uninstall` removes it and its data",
    "more than one": "set ANDROID_SERIAL to one of `adb devices`",
    "no devices": "connect a phone that has USB debugging on, or start an emulator",
}


def fail(message: str, hint: str = "", status: int = 1) -> NoReturn:
    print(f"error: {message}" + (f"\nhint: {hint}" if hint else ""), file=sys.stderr)
    sys.exit(status)


def adb(*arguments: str) -> None:
    done = subprocess.run(
        ["adb", *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    told = done.stdout.decode(errors="replace").strip()
    # `am`, and all of Android 6, report a failure with the status 0.
    if done.returncode or re.search(r"(?m)^(Failure \[|Error\b|failed to|java\.lang\.)", told):
        hint = next((hint for words, hint in HINTS.items() if words in told), "")
        fail(f"`adb {arguments[0]}` failed: {told}", hint)


def on_device(*argv: str) -> None:
    adb("shell", shlex.join(argv))  # adb joins its arguments, and the device's shell splits them again


def with_device_paths(arguments: list[str], flags: list[str]) -> tuple[list[str], dict[str, str]]:
    """The arguments as the app must get them, and for each path on the device the file that goes there."""
    words: list[str] = []
    sent: dict[str, str] = {}
    for word in arguments:
        words.append(f"{words.pop()}={word}" if words and words[-1] in flags else word)
    for index, word in enumerate(words):
        flag, _, path = word.partition("=")
        if flag not in flags:
            continue
        if os.path.isfile(local := os.path.expanduser(path)):  # no shell expands the ~ after a flag's =
            name = re.sub(r"[^\w.+-]", "_", os.path.basename(local), flags=re.ASCII)
            while f"{DEVICE_FOLDER}/{name}" in sent:
                name = f"_{name}"
            sent[f"{DEVICE_FOLDER}/{name}"] = os.path.abspath(local)
            words[index] = f"{flag}={DEVICE_FOLDER}/{name}"
        elif not path.startswith(("/data/", "/sdcard/", "/storage/")):
            fail(f"{flag} names '{path}', which is not a file", status=2)
    return words, sent


class Log:
    """Follows one run of the app through logcat's lines."""

    def __init__(self, package: str, launch: dict[str, Any]) -> None:
        self.package, self.tags, self.success = package, launch["tags"], launch["success"]
        self.pid = ""
        self.succeeded = False
        self.end = ""
        self.last_shown = 0.0

    def take(self, line: str) -> None:
        if not (match := LOG_LINE.fullmatch(line)):
            if not line.startswith("--------- "):  # logcat's own heading
                self.show(line)
            return
        level, tag, pid, message = match.groups()
        if tag in EVENTS:
            self.take_event(tag, message.strip("[]").split(","))
        elif tag in self.tags:
            self.show(message if level in "VDI" else f"{level}: {message}")
        elif pid == self.pid or (tag == "DEBUG" and level == "F"):  # another process reports a native crash
            self.show(f"{level} {tag}: {message}")

    def take_event(self, tag: str, fields: list[str]) -> None:
        if tag == STARTED and self.package in fields:
            self.pid = fields[1]
        elif tag == CRASHED and self.package in fields:
            self.end = "crashed"
        elif tag == DIED and fields[1:2] == [self.pid]:
            self.end = self.end or "ended"
        elif tag in FINISHED and self.success and fields[-1] == "app-request":
            self.end = self.end or "finished" * any(field.startswith(f"{self.package}/") for field in fields)

    def show(self, text: str) -> None:
        print(text, flush=True)
        self.last_shown = time.monotonic()
        self.succeeded |= bool(self.success) and self.success in text


def log_lines(log: Log) -> Iterator[bytes]:
    """The lines since the log was cleared, until the run is over and they have stopped coming."""
    command = ["adb", "logcat", "-v", "brief", "-b", "main", "-b", "crash", "-b", "events"]
    if log.tags:
        command += ["-s", *log.tags, *EVENTS, *(f"{tag}:E" for tag in CRASH_TAGS)]
    logcat = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read() -> None:
        for line in logcat.stdout or ():
            lines.put(line)
        lines.put(b"")

    threading.Thread(target=read, daemon=True).start()
    try:
        while not (log.end or log.succeeded) and (line := lines.get()):
            yield line
        # The rest of the device goes on logging, so only the app's own lines put off the end.
        log.last_shown = time.monotonic()
        while line and (left := log.last_shown + QUIET_SECONDS - time.monotonic()) > 0:
            with suppress(queue.Empty):
                if line := lines.get(timeout=left):
                    yield line
    finally:
        logcat.kill()
        logcat.wait()


def start_command(package: str, activity: str, launch: dict[str, Any], words: list[str]) -> list[str]:
    if launch["extra"]:
        if spaced := [word for word in words if re.search(r"\s", word)]:
            fail(f"the app splits its arguments at white space, and {spaced[0]!r} holds some", status=2)
        words = ["--es", launch["extra"], " ".join(words)]
    return ["am", "start", "-S", "-n", f"{package}/{activity}", *words]


def main() -> None:
    launch = json.loads((HERE / "launch.json").read_text())
    badging = (HERE / "badging.txt").read_text(encoding="utf-8", errors="replace")
    names = dict(re.findall(r"(?m)^(package|launchable-activity): name='([^']*)'", badging)[::-1])
    package, activity = names["package"], launch["activity"] or names.get("launchable-activity")
    if not activity:
        hint = "give android.apk launch=android.Launch(activity='com.example.Main')"
        fail("the app's manifest has no launcher activity", hint, 2)
    words, sent = with_device_paths(sys.argv[1:], launch["files"])
    start = start_command(package, activity, launch, words)
    if not shutil.which("adb"):
        fail(
            "an app is run with adb, which is not on PATH",
            "install Android's platform-tools, or Debian's adb",
            2,
        )

    adb("get-state")  # most other commands would wait for a device for ever
    print(f"install {launch['apk']}", file=sys.stderr)
    adb("install", "-r", "-d", "-g", str(HERE / launch["apk"]))
    for there, here in sent.items():
        print(f"push {there}", file=sys.stderr)
        adb("push", here, there)
    adb("logcat", "-c", "-b", "main", "-b", "crash", "-b", "events")
    print(f"start {activity}", file=sys.stderr)
    log = Log(package, launch)
    try:
        on_device(*start)
        for line in log_lines(log):
            log.take(line.decode(errors="replace").rstrip("\r\n"))
    except KeyboardInterrupt:
        on_device("am", "force-stop", package)
        raise
    if log.end == "crashed":
        fail("the app crashed")
    if not (log.end or log.succeeded):
        fail("the device's log ended while the app was running")
    if log.success and not log.succeeded:
        fail(f"the app {log.end} without logging '{log.success}'")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as in `pkgeval run app | head`
        os._exit(128 + signal.SIGPIPE)
