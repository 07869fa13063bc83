"""The user's keystore and its passwords, and keeping secrets out of the build."""

import ctypes
import os
from collections.abc import Collection
from dataclasses import dataclass, field

from pkgeval.errors import UsageError
from pkgeval.evaluate.folder import Folder
from pkgeval.evaluate.graph import Graph
from pkgeval.evaluate.workspace import Workspace

PASSWORD, KEY_PASSWORD = "PKGEVAL_KEYSTORE_PASSWORD", "PKGEVAL_KEY_PASSWORD"


@dataclass(frozen=True)
class Keystore:
    path: str
    alias: str
    password: bytes = field(repr=False)
    key_password: bytes = field(repr=False)

    @property
    def typed(self) -> bytes:
        """The answers to apksigner's two prompts."""
        return b"%s\n%s\n" % (self.password, self.key_password)


def take_password(variable: str) -> bytes | None:
    """Read a variable and erase it, so that neither a child process nor /proc shows it."""
    if (value := os.environb.get(variable.encode())) is None:
        return None
    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_void_p
    ctypes.memset(
        getenv(variable.encode()), 0, len(value)
    )  # unsetenv leaves the bytes where /proc reads them
    del os.environ[variable]
    value = value.rstrip(b"\r\n")  # as when it was pasted from a file
    if b"\n" in value or b"\r" in value:
        raise UsageError(f"{variable} holds more than one line")
    return value


def refuse_as_sources(secrets: Collection[str], workspace: Workspace, graph: Graph) -> None:
    """Call this before the sources are hashed, which copies them into the store."""
    for node, (_, origin_name, base, *globbed) in graph.sources.items():
        if not isinstance(origin := workspace.origin(origin_name), Folder):
            continue
        for name in globbed[0] if globbed else [""]:
            source = os.path.realpath(os.path.join(origin.root, base, name))
            for secret in secrets:
                if os.path.commonpath([source, secret]) == source:
                    raise UsageError(
                        f"the secret {secret} is among the build's sources",
                        where=workspace.show_where(graph.where(node)),
                        hint="move it out of the project",
                    )
