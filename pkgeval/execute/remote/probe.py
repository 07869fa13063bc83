"""Finding out whether a cluster's workers isolate a step. The protocol has no way to ask for that.

The probe only looks: it opens no connection, and reads no file outside /proc.
"""

from pkgeval.evaluate.origins import Pinned
from pkgeval.evaluate.workspace import COLLECTION, Workspace
from pkgeval.execute.keys import Step
from pkgeval.execute.runner import ENVIRONMENT
from pkgeval.paths import SANDBOX_FOLDERS, WORK

_TOOL = "busybox"
_SET_BY_THE_SHELL = ("OLDPWD", "PATH", "PWD", "SHLVL")
_OWN_PROCESSES = 4  # the shell, and what a sandbox puts around it

SCRIPT = """
echo folder "$(pwd -P)"
for path in /* /.[!.]* /tmp/* /tmp/.[!.]*; do [ ! -e "$path" ] || echo file "$path"; done
for path in /proc/[0-9]*; do echo process "$path"; done
for table in route tcp tcp6 udp udp6 unix; do
    [ ! -e /proc/net/$table ] || { read -r heading; ! read -r row || echo network $table; } < /proc/net/$table
done
[ -e /proc/net/dev ] || echo blind
for name in $(../busybox awk 'BEGIN { for (name in ENVIRON) print name }'); do echo variable "$name"; done
: > out
"""


def probe_step(workspace: Workspace) -> Step:
    """Its paths are relative, so that it runs on a worker that has another root too, and can say so."""
    pinned = workspace.origin(f"{COLLECTION}/busybox")
    if isinstance(pinned, Pinned):
        pinned.fetch_whole()
    return Step("", [f"../{_TOOL}", "sh", "-c", SCRIPT], {}, [(f"/{_TOOL}", pinned.entry("bin/busybox"))])


def leaks(log: str) -> list[str]:
    """What the probe saw that a step must not."""
    seen: dict[str, set[str]] = {}
    for line in log.splitlines():
        kind, _, what = line.partition(" ")
        seen.setdefault(kind, set()).add(what)
    files = seen.get("file", set()) - {f"/{name}" for name in (_TOOL, *SANDBOX_FOLDERS)}
    variables = seen.get("variable", set()) - {*ENVIRONMENT, "out", *_SET_BY_THE_SHELL}
    found = {
        f"the host's files ({_some(files)})": files,
        f"another working directory than {WORK}": seen.get("folder") != {WORK},
        "a network": "network" in seen,
        "no /proc, without which a network can't be ruled out": "blind" in seen,
        "the host's processes": len(seen.get("process", ())) > _OWN_PROCESSES,
        f"the host's variables ({_some(variables)})": variables,
    }
    return [leak for leak, is_there in found.items() if is_there]


def _some(names: set[str]) -> str:
    return ", ".join(sorted(names)[:3]) + ", …" * (len(names) > 3)
