"""A cache's record: a statement of what a key stands for, and signatures on it, inside an `ActionResult`.

Servers rewrite an `ActionResult`, so what is signed is the statement's own bytes. They check that its output
files exist, and keep those that are in use, so each pack is named there too.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from hashlib import sha256
from typing import Any, NamedTuple, Self

from pkgeval_store.cache.backend import Name
from pkgeval_store.cache.errors import Damaged
from pkgeval_store.cache.signing import SecretKey, verify
from pkgeval_store.directory import encode_digest, is_digest
from pkgeval_store.entry import Entry
from pkgeval_store.results import Result
from pkgeval_store.wire import field, fields

FORMAT = 1
MAX_SIZE = 32 << 20
MAX_SIGNATURES = 16
MAX_VALUES = 500_000
"""Anyone who can write to a cache is read before a signature is checked, and an empty list takes 20 times its bytes."""
_OUTPUT_FILES = 2
_PATH, _DIGEST, _CONTENTS = 1, 2, 5


class Content(NamedTuple):
    """Where the bytes of one entry are (packs.py)."""

    inline: bytes = b""  # its only pack, if that is tiny
    packs: tuple[Name, ...] = ()
    singles: tuple[Name, ...] = ()  # one for each large file

    @property
    def names(self) -> tuple[Name, ...]:
        return self.packs + self.singles

    def to_json(self) -> dict[str, object]:
        return {
            "inline": b64encode(self.inline).decode(),
            "packs": [[name.hash, name.size] for name in self.packs],
            "singles": [[name.hash, name.size] for name in self.singles],
        }

    @classmethod
    def from_json(cls, data: Any) -> Self:
        packs, singles = (
            tuple(Name("cas", _digest(digest), _size(size)) for digest, size in data[group])
            for group in ("packs", "singles")
        )
        return cls(b64decode(data["inline"], validate=True), packs, singles)


class Signature(NamedTuple):
    """One key's word for a statement, and whose word that in turn rests on."""

    signer: str
    inherited: frozenset[str]
    value: bytes

    @property
    def signers(self) -> frozenset[str]:
        return self.inherited | {self.signer}


class Record(NamedTuple):
    key: str
    result: Result  # with no signers
    contents: Mapping[Entry, Content]
    statement: bytes
    signatures: tuple[Signature, ...] = ()

    @classmethod
    def of(cls, key: str, result: Result, contents: Mapping[Entry, Content]) -> Self:
        statement = {
            "format": FORMAT,
            "key": key,
            "entry": result.entry,
            "log": result.log,
            "others": result.others,
            "keys": result.keys,
            "contents": [contents[entry].to_json() for entry in result.entries],
        }
        return cls(key, result._replace(signers=frozenset()), contents, _canonical(statement))

    def signed(self, secret: SecretKey, signers: frozenset[str]) -> Self:
        """With this key's signature, unless it has one that asks no more trust. Other keys' signatures stay."""
        inherited = signers - {secret.id}
        if any(old.inherited <= inherited for old in self.valid_signatures({secret.id})):
            return self
        others = [old for old in self.signatures if old.signer != secret.id][1 - MAX_SIGNATURES :]
        new = Signature(secret.id, inherited, secret.sign(self._signed_bytes(inherited)))
        return self._replace(signatures=(*others, new))

    def valid_signatures(self, signers: Set[str]) -> list[Signature]:
        return [
            signature
            for signature in self.signatures
            if signature.signer in signers
            and verify(signature.signer, self._signed_bytes(signature.inherited), signature.value)
        ]

    def encode(self) -> bytes:
        signatures = [[s.signer, sorted(s.inherited), b64encode(s.value).decode()] for s in self.signatures]
        names = sorted({name for content in self.contents.values() for name in content.names})
        packs = [_output_file(f"packs/{name.hash}", Entry("file", name.hash, name.size)) for name in names]
        inline = [("signatures", _canonical(signatures)), ("statement", self.statement)]
        return b"".join(packs) + b"".join(
            _output_file(path, Entry("file", sha256(data).hexdigest(), len(data)), data)
            for path, data in inline
        )

    @classmethod
    def decode(cls, data: bytes) -> Self | None:
        """Nothing, if its format is newer than this one. No signature is checked here."""
        with _well_formed():
            files = dict(_inline_files(data))
            statement = _parsed(files[b"statement"])
            if _size(statement["format"]) > FORMAT:
                return None
            result = Result(
                _entry(statement["entry"]),
                None if statement["log"] is None else _entry(statement["log"]),
                tuple(map(_entry, statement["others"])),
                tuple(map(_digest, statement["keys"])),
            )
            contents = dict(zip(result.entries, map(Content.from_json, statement["contents"]), strict=True))
            signatures = tuple(
                Signature(_word(signer), frozenset(map(_word, inherited)), b64decode(value, validate=True))
                for signer, inherited, value in _parsed(files[b"signatures"])[:MAX_SIGNATURES]
            )
            return cls(_digest(statement["key"]), result, contents, files[b"statement"], signatures)

    def _signed_bytes(self, inherited: frozenset[str]) -> bytes:
        # The first line keeps a signature on something else, such as provenance, from counting here.
        return b"\n".join([b"pkgeval cache statement", _canonical(sorted(inherited)), self.statement])


def _canonical(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def _output_file(path: str, entry: Entry, contents: bytes = b"") -> bytes:
    described = field(_PATH, path.encode()) + field(_DIGEST, encode_digest(entry))
    return field(_OUTPUT_FILES, described + (field(_CONTENTS, contents) if contents else b""))


def _inline_files(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    allowed = iter(range(1, MAX_VALUES))

    def counted(message: bytes) -> Iterator[tuple[int, Any]]:
        for item in fields(message):
            _require(next(allowed, 0))
            yield item

    for number, value in counted(data):
        if (
            number == _OUTPUT_FILES
            and isinstance(value, bytes)
            and _CONTENTS in (file := dict(counted(value)))
        ):
            yield file[_PATH], file[_CONTENTS]


def _parsed(text: bytes) -> Any:
    _require(sum(map(text.count, (b",", b"[", b"{"))) <= MAX_VALUES)
    return json.loads(text)


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Damaged("it is malformed") from None


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _digest(value: Any) -> str:
    _require(is_digest(value))
    return str(value)


def _size(value: Any) -> int:
    _require(type(value) is int and 0 <= value < 1 << 63)
    return int(value)


def _word(value: Any) -> str:
    """The store keeps a record's signers with spaces between."""
    _require(value.split() == [value] and value.isprintable())
    return str(value)


def _entry(value: Any) -> Entry:
    kind, content, size = value
    if kind == "link":
        _require(content and b"\0" not in content.encode() and size == 0)
        return Entry(kind, content)
    _require(kind in ("file", "exec", "dir"))
    return Entry(kind, _digest(content), _size(size))
