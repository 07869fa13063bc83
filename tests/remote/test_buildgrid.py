"""The collection's APKs on BuildGrid, PostgreSQL and two workers, of which one is killed half-way."""

import json
import os
import re
import signal
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from clusters import cluster
from driver import CHECKOUT, Project, descendants


def kill_if_busy(worker):
    """Kill it with all that it has started, as a power cut would, but only in the middle of an action."""
    os.kill(worker, signal.SIGSTOP)
    family = descendants(worker)
    if not any(command.partition(b"\0")[0].endswith(b"bwrap") for command in family.values()):
        os.kill(worker, signal.SIGCONT)
        return False
    for pid in (worker, *family):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    return True


@pytest.mark.long
@pytest.mark.parametrize("target", ["hello_apk", "benchmark_model"])
def test_an_apk_is_the_local_one_although_a_worker_dies(collection, tmp_path, target):
    local = collection.build(target)
    # Through a cache whose key it does not trust, a new store gets the inputs and no result.
    collection.run("key", "generate", key := tmp_path / "key")
    collection.run("push", target, "--locked", "--cache", tmp_path / "inputs", "--key", key)
    fresh = Project(CHECKOUT, tmp_path / "store")
    fresh.run("fetch", target, "--locked", "--cache", tmp_path / "inputs")

    # Not under pytest's own folder, which PostgreSQL's user may be unable to enter.
    with TemporaryDirectory() as folder, cluster(folder, "--slots=4") as grid:
        worker, is_killed = int((grid.folder / "worker-1.pid").read_text()), False
        with fresh.start("build", target, "--locked", "--no-link", "--json", "--executor", grid.url) as build:
            for line in build.stderr:
                print(line, end="")
                done = re.match(r"\[(\d+)/(\d+)\]", line)
                if (
                    done
                    and not is_killed
                    and 2 * int(done[1]) >= int(done[2])
                    and (is_killed := kill_if_busy(worker))
                ):
                    print("worker-1 is killed")
            answer = build.stdout.read()
    assert build.returncode == 0 and is_killed
    answer = json.loads(answer)
    print(answer)
    assert answer["steps"]["cached"] < 0.1 * sum(answer["steps"].values())  # a few steps are twins
    assert Path(answer["results"][0]["path"]).read_bytes() == local.path.read_bytes()
