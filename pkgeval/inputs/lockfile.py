"""flake-like.lock: its format, and changing it safely beside other processes."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

from pkgeval.errors import Failure, UsageError
from pkgeval_store import Entry
from pkgeval_store.files import locked

FORMAT = 1
NAME = "flake-like.lock"

_SHA256 = "[0-9a-f]{64}"
_RELATIVE_PATH = r"(?!/|-|(.*/)?\.\.(/|$)).+"


class LockedFile(NamedTuple):
    name: str  # for Debian, the path below a mirror's top
    sha256: str


class Locked(NamedTuple):
    """One input's entry. `request` is the part of the manifest that led to these files or this revision."""

    request: dict[str, Any]
    files: tuple[LockedFile, ...] = ()
    revision: str = ""  # a git commit, or the digest of a local directory
    version: str = ""
    identity: str = ""  # what `content` was made from
    content: Entry | None = None


def parse(data: bytes | None, where: str) -> dict[str, Locked]:
    if data is None:
        return {}
    if conflict := re.search(rb"\n(<{7}|>{7}|={7})", b"\n" + data):
        line = data.count(b"\n", 0, conflict.start()) + 1
        hint = "keep either side of each conflict, then run `pkgeval lock`"
        raise UsageError("the lock has an unresolved merge conflict", where=f"{where}:{line}", hint=hint)
    try:
        document = json.loads(data)
        if int(_text(repr(document["format"]), "[1-9][0-9]*")) > FORMAT:
            message = f"the lock has format {document['format']}, and this pkgeval reads only format {FORMAT}"
            raise UsageError(message, where=where, hint="upgrade pkgeval")
        return {_text(name, ".+"): _decode(entry) for name, entry in document["inputs"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        where += f":{error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        hint = "restore it from version control, or delete it and run `pkgeval lock`"
        raise UsageError(f"the lock is damaged: {problem}", where=where, hint=hint) from None


def read(path: str) -> dict[str, Locked]:
    try:
        with open(path, "rb") as file:
            return parse(file.read(), path)
    except FileNotFoundError:
        return {}


def change(path: str, changes: Mapping[str, Locked | None]) -> None:
    """Sets these entries (None removes one), and keeps whatever else the file holds by now."""
    path = os.path.realpath(path)
    temporary = f"{path}.tmp"
    try:
        # The file itself is replaced, so it is its directory that is locked.
        with locked(os.path.dirname(path)), ExitStack() as stack:
            stack.callback(_remove, temporary)
            merged = {**read(path), **changes}
            inputs = {name: _encode(entry) for name, entry in merged.items() if entry}
            with open(temporary, "w", encoding="utf-8") as file:
                file.write(json.dumps({"format": FORMAT, "inputs": inputs}, indent=2, sort_keys=True) + "\n")
                file.flush()
                os.fsync(file.fileno())
            os.replace(temporary, path)
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror}") from None


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def _encode(entry: Locked) -> dict[str, Any]:
    fields = {
        "request": entry.request,
        "files": dict(entry.files),
        "revision": entry.revision,
        "version": entry.version,
        "content": entry.content and {"identity": entry.identity, **entry.content._asdict()},
    }
    return {key: value for key, value in fields.items() if value}


def _decode(fields: dict[str, Any]) -> Locked:
    files = sorted(fields.get("files", {}).items())
    entry = Locked(
        {**fields["request"]},
        tuple(LockedFile(_text(name, _RELATIVE_PATH), _text(sha256, _SHA256)) for name, sha256 in files),
        _text(fields.get("revision", ""), f"([0-9a-f]{{40}}|{_SHA256})?"),
        _text(fields.get("version", ""), ".*"),
    )
    if not entry.files and not entry.revision:
        raise KeyError("files")
    if not (content := fields.get("content")):
        return entry
    _text(content["kind"], "file|exec|dir")
    size = int(_text(str(content["size"]), "[0-9]{1,18}"))
    digest = Entry(content["kind"], _text(content["hash"], _SHA256), size)
    return entry._replace(identity=_text(content["identity"], _SHA256), content=digest)


def _text(value: object, pattern: str) -> str:
    if not (isinstance(value, str) and value.isprintable() and re.fullmatch(pattern, value)):
        raise ValueError(f"{value!r:.80} is not valid there")
    return value
