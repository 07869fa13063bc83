"""How much memory the steps of a build may take between them."""

import re
from contextlib import suppress
from pathlib import PurePath

_SHARE = 0.9  # declarations are estimates


def budget() -> float:
    """In MB: most of what is available now, within the limits of this process's control groups."""
    available = [int(kilobytes) << 10 for kilobytes in _found("/proc/meminfo", r"MemAvailable:\s*(\d+)")]
    for group in map(PurePath, _found("/proc/self/cgroup", r"(?m)^0::(.*)")):
        for folder in (group, *group.parents):
            available += map(int, _found(f"/sys/fs/cgroup{folder}/memory.max", r"\d+"))
    return _SHARE * min(available, default=float("inf")) / 2**20


def _found(path: str, pattern: str) -> list[str]:
    with suppress(OSError), open(path, errors="surrogateescape") as file:
        return re.findall(pattern, file.read())
    return []
