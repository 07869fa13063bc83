"""What isolation is asked for, and what to tell a user whose machine denies it."""

import os
import subprocess

from pkgeval.errors import Fatal

ISOLATION = (
    *(
        "--unshare-user",
        "--unshare-pid",
        "--unshare-net",
        "--unshare-ipc",
        "--unshare-uts",
        "--unshare-cgroup-try",
    ),
    *("--uid", "1000", "--gid", "1000", "--hostname", "localhost", "--cap-drop", "ALL", "--die-with-parent"),
)
SYSTEM_MOUNTS = ("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp")

_APPARMOR = (
    "AppArmor restricts user namespaces here, as on Ubuntu 24.04. Install the `bubblewrap` package and give "
    '/usr/bin/bwrap a profile that allows `userns`; the README has the commands, under "Ubuntu"'
)
_CONTAINER = (
    "in Docker, run with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
    "--security-opt systempaths=unconfined`"
)
_SETTINGS = (
    ("kernel/apparmor_restrict_unprivileged_userns", "1", _APPARMOR),
    ("kernel/unprivileged_userns_clone", "0", "run `sudo sysctl kernel.unprivileged_userns_clone=1`"),
    ("user/max_user_namespaces", "0", "run `sudo sysctl user.max_user_namespaces=15000`"),
)


def check_isolation(bwrap: list[str]) -> None:
    """Make a sandbox as steps have it, mounts included: some machines refuse only those."""
    probe = subprocess.run(
        [*bwrap, *ISOLATION, "--ro-bind", "/", "/", *SYSTEM_MOUNTS, "--", "/bin/sh", "-c", ":"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={},
        cwd="/",
    )
    if probe.returncode:
        cause = (
            probe.stderr.decode(errors="replace").strip()
            or f"{bwrap[-1]} ended with status {probe.returncode}"
        )
        raise Fatal(f"this machine does not allow the sandbox's namespaces: {cause}", hint=_remedy())


def check_may_execute(store: str) -> None:
    if os.statvfs(store).f_flag & os.ST_NOEXEC:
        raise Fatal(
            "the store's file system is mounted with noexec, so no program in it can run",
            hint="set PKGEVAL_STORE to a folder on another one",
        )


def _remedy() -> str:
    for setting, denying, remedy in _SETTINGS:
        if os.path.exists(path := f"/proc/sys/{setting}"):
            with open(path) as value:
                if value.read().strip() == denying:
                    return remedy
    return f"allow unprivileged user namespaces: {_CONTAINER}; on Ubuntu 24.04, see the README on AppArmor"
