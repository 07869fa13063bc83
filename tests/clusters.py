"""Real servers of the Remote Execution API on loopback, started as the manual says."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from driver import CHECKOUT


@contextmanager
def cluster(folder, *flags, port=0):
    """BuildGrid with two workers, or with "--alone" one buildbox-casd."""
    script = CHECKOUT / "scripts/cluster-tools/cluster.py"
    command = [sys.executable, script, f"--port={port}", f"--folder={folder}", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, "the cluster did not start"
            yield SimpleNamespace(url=url, port=int(url.rpartition(":")[2]), folder=Path(folder))
        finally:
            process.terminate()
