"""Bytes, named by their SHA-256. Small ones live in the index, where they cost no inode; large ones are files."""

import io
import os
from collections.abc import Iterator
from hashlib import sha256
from typing import BinaryIO, Protocol

from pkgeval_store import files
from pkgeval_store.added import Added
from pkgeval_store.entry import Entry, Missing
from pkgeval_store.index import Index
from pkgeval_store.session import BLOB, Session

SMALL = 32 << 10
CHUNK = 1 << 20


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Blobs:
    def __init__(self, index: Index, session: Session, added: Added) -> None:
        self._index = index
        self._session = session
        self._added = added

    def put(self, data: bytes, kind: str = "file") -> Entry:
        entry = Entry(kind, sha256(data).hexdigest(), len(data))
        if entry.size <= SMALL:
            self._index.add_blob(entry.hash, entry.size, data)
        elif not self._holds_file(entry):
            path = self._session.scratch()
            with _create(path) as out:
                out.write(data)
            self._index.add_blob(entry.hash, entry.size, path)
        return entry

    def put_stream(self, stream: Readable, kind: str = "file") -> Entry:
        """Store exactly the bytes that were hashed, whatever happens to their origin meanwhile."""
        data = b""
        while len(data) < CHUNK:
            # Most files are small, and a large buffer for each costs more than reading it.
            if not (chunk := stream.read(CHUNK if len(data) >= SMALL else SMALL)):
                return self.put(data, kind)
            data += chunk
        path, hasher = self._session.scratch(), sha256()
        with _create(path) as out:
            while data:
                hasher.update(data)
                out.write(data)
                data = stream.read(CHUNK)
            entry = Entry(kind, hasher.hexdigest(), out.tell())
        if self._holds_file(entry):
            os.unlink(path)
        else:
            self._index.add_blob(entry.hash, entry.size, path)
        return entry

    def find(self, digest: str) -> Entry | None:
        """The file with this SHA-256, if its bytes are here."""
        self._session.lease([BLOB + digest])
        if new := self._index.new_blobs.get(digest):
            return Entry("file", digest, new[0])
        for (size,) in self._index.query("SELECT size FROM blobs WHERE hash = ?", digest):
            if size <= SMALL or os.path.exists(self.path(digest)):
                return Entry("file", digest, size)
        added = self._added.path(digest)
        return Entry("file", digest, os.path.getsize(added)) if added else None

    def open(self, entry: Entry) -> BinaryIO:
        """The bytes as stored, unchecked; `chunks` and `read` check them."""
        _, content = self._index.new_blobs.get(entry.hash, (0, None))
        if content is None and entry.size <= SMALL:
            rows = self._index.query("SELECT data FROM blobs WHERE hash = ?", entry.hash)
            content = rows[0][0] if rows else None
        if isinstance(content, bytes):
            return io.BytesIO(content)
        for path in filter(None, (content, self.path(entry.hash))):  # a flush may move it just now
            try:
                return open(path, "rb", buffering=0)
            except FileNotFoundError:
                continue
        if added := self._added.path(entry.hash):
            return open(added, "rb", buffering=0)
        raise Missing(entry.hash)

    def chunks(self, entry: Entry) -> Iterator[bytes]:
        """The bytes. Damaged ones end in `Missing`, and are dropped so that they can be stored anew."""
        hasher = sha256()
        with self.open(entry) as stream:
            while chunk := stream.read(CHUNK):
                hasher.update(chunk)
                yield chunk
        if hasher.hexdigest() != entry.hash:
            self.drop(entry.hash)
            raise Missing(entry.hash)

    def read(self, entry: Entry, part: range | None = None) -> bytes:
        """All of it is checked, even where only a part is wanted."""
        if part is None:
            return b"".join(self.chunks(entry))
        pieces, at = [], 0
        for chunk in self.chunks(entry):
            pieces.append(chunk[max(part.start - at, 0) : max(part.stop - at, 0)])
            at += len(chunk)
        return b"".join(pieces)

    def drop(self, digest: str) -> None:
        self._index.query("DELETE FROM blobs WHERE hash = ?", digest)
        files.remove(self.path(digest))

    def path(self, digest: str) -> str:
        return f"{self._index.blob_folder}/{digest}"

    def _holds_file(self, entry: Entry) -> bool:
        if entry.hash in self._index.new_blobs:
            return True
        self._session.lease([BLOB + entry.hash])
        try:
            whole = os.stat(self.path(entry.hash)).st_size == entry.size
        except FileNotFoundError:
            return False
        return whole and bool(self._index.query("SELECT 1 FROM blobs WHERE hash = ?", entry.hash))


def _create(path: str) -> BinaryIO:
    return open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444), "wb")
