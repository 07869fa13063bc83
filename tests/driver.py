"""Runs `pkgeval` as a user does."""

import json
import os
import re
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
PKGEVAL = str(Path(sys.executable).parent / "pkgeval")
IMPORTS = "from pkgeval import *\n"


class Build:
    def __init__(self, process):
        self.stderr = process.stderr
        self.json = json.loads(process.stdout)
        self.ran = self.json["steps"]["ran"]
        self.pulled = self.json["steps"]["pulled"]
        self.labels = re.findall(r"(?m)^\[\d+/\d+\] (.*) \([^()]*\)$", process.stderr)
        self.paths = [Path(result["path"]) for result in self.json["results"]]
        self.path = self.paths[0]
        self.digest = self.json["results"][0]["digest"]

    @property
    def text(self):
        return self.path.read_text()


class Project:
    def __init__(self, root, store, build_flags=()):
        self.root = Path(root)
        self.store = Path(store)
        self.build_flags = build_flags
        self.env = {}
        self.root.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())

    def recipes(self, text):
        """Write recipes/main.py. Line 1 imports the API, so the text's first line is line 2."""
        self.write({"recipes/main.py": IMPORTS + textwrap.dedent(text).lstrip("\n")})

    def start(self, *arguments, env=None, prefix=(), **settings):
        environment = {**os.environ, "PKGEVAL_STORE": str(self.store), **self.env, **(env or {})}
        settings = {"cwd": self.root, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **settings}
        return subprocess.Popen(
            [*prefix, PKGEVAL, *map(str, arguments)],
            env={name: str(value) for name, value in environment.items() if value is not None},
            stdin=subprocess.DEVNULL,
            text=True,
            errors="replace",
            **settings,
        )

    def run(self, *arguments, code=0, **settings):
        return finish(self.start(*arguments, **settings), code)

    def build(self, *arguments, **settings):
        return Build(self.run("build", "--json", *self.build_flags, *arguments, **settings))


def finish(process, code=0):
    stdout, stderr = process.communicate()
    assert process.returncode == code, f"exit status {process.returncode}\n{stdout}{stderr}"
    assert not re.search(r"(?m)^Traceback", stderr or ""), stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def wait_until(condition):
    for _ in range(6000):  # counted, not timed, in case the whole test is paused
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("it never happened")


def descendants(pid):
    """The command line of each process below one."""
    found = {}
    with suppress(FileNotFoundError, ProcessLookupError):  # any of them may end meanwhile
        for task in Path(f"/proc/{pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                for child in map(int, (task / "children").read_text().split()):
                    found |= {child: Path(f"/proc/{child}/cmdline").read_bytes(), **descendants(child)}
    return found
