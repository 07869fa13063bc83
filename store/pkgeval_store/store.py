"""A store on disk, opened by one process."""

import os
from contextlib import ExitStack, suppress
from typing import Self

from pkgeval_store import files
from pkgeval_store.added import Added
from pkgeval_store.blobs import Blobs
from pkgeval_store.builds import Builds
from pkgeval_store.checksum import seal, unseal
from pkgeval_store.claims import Claims
from pkgeval_store.disk import Disk
from pkgeval_store.entry import StoreError
from pkgeval_store.index import Index
from pkgeval_store.results import Results
from pkgeval_store.roots import Roots
from pkgeval_store.session import Session
from pkgeval_store.spares import Spares
from pkgeval_store.staged import Staged
from pkgeval_store.trees import Trees

FORMAT = 1
_FOLDERS = ("added", "answers", "blobs", "builds", "downloads", "out", "roots", "spare", "staged", "tmp")


class Store:
    """Safe for several threads, and beside other processes. What it writes is kept when it is closed."""

    def __init__(self, path: str | os.PathLike[str], *, freeing: bool = False) -> None:
        """A command that is `freeing` space may use the store's reserve."""
        self.path = root = os.path.realpath(path)
        _prepare(root)
        _reserve(f"{root}/reserve", freeing)
        self.marker = f"{root}/format"
        self.answers = f"{root}/answers"
        self.downloads = f"{root}/downloads"  # outlasts the process, for downloads that can be resumed
        with ExitStack() as stack:
            self.session = Session(root)
            stack.callback(self.session.close)
            self.index = Index(root, self.session)
            stack.callback(self.index.close)
            self.claims = Claims(root, self.index)
            stack.callback(self.claims.close)
            self._opened = stack.pop_all()
        self.added = Added(root, self.session)
        self.blobs = Blobs(self.index, self.session, self.added)
        self.trees = Trees(self.blobs)
        self.results = Results(self.index, self.session, self.trees)
        self.spares = Spares(root)
        self.disk = Disk(self.blobs, self.trees)
        self.staged = Staged(root, self.session, self.disk)
        self.roots = Roots(root, self.session, self.disk)
        self.builds = Builds(root, self.session)

    def scratch(self) -> str:
        """An unused path on the store's file system. Whatever is put there goes when the process ends."""
        return self.session.scratch()

    def recall(self, name: str) -> bytes | None:
        """A memo: something known on this machine alone, which it is always safe to lose."""
        if (memo := self.index.new_memos.get(name)) is None:
            rows = self.index.query("SELECT CAST(data AS BLOB) FROM memos WHERE name = ?", name)
            memo = rows[0][0] if rows else b""
        return unseal(memo)

    def remember(self, name: str, data: bytes) -> None:
        self.index.new_memos[name] = seal(data)

    @property
    def has_unflushed(self) -> bool:
        return bool(self.index.new_results or self.claims.finished)

    def flush(self) -> None:
        """Make all that was written so far outlast this process, and visible to others."""
        self.claims.flush()

    def close(self) -> None:
        with self._opened:
            self.flush()
            self.staged.share()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _prepare(root: str) -> None:
    marker = f"{root}/format"
    if not os.path.exists(marker):
        try:
            os.makedirs(root, 0o700, exist_ok=True)
        except OSError as error:
            raise StoreError(
                f"can't make the store {root}: {error.strerror}; set PKGEVAL_STORE to another folder"
            ) from None
        with files.locked(root):
            if not os.path.exists(marker):
                _mark(root, marker)
    with open(marker, errors="replace") as stream:
        found = stream.read(100).strip()
    if found != f"pkgeval store {FORMAT}":
        raise StoreError(
            f"{root} has the format '{found}', and this pkgeval knows only format {FORMAT}; "
            "upgrade pkgeval, or set PKGEVAL_STORE to another folder"
        )
    if absent := set(_FOLDERS).difference(os.listdir(root)):
        for name in absent:
            os.makedirs(f"{root}/{name}", exist_ok=True)
        files.sync(root)


def _mark(root: str, marker: str) -> None:
    # The collector deletes what it does not know, so it must never be given somebody's own folder.
    if set(os.listdir(root)) - {"format.new", "lost+found"}:
        raise StoreError(f"{root} is neither empty nor a pkgeval store; set PKGEVAL_STORE to another folder")
    with open(draft := f"{marker}.new", "w") as out:
        out.write(f"pkgeval store {FORMAT}\n")
    files.sync(draft)
    os.rename(draft, marker)
    files.sync(root)


def _reserve(path: str, freeing: bool) -> None:
    """Set some room aside, since even freeing space takes some."""
    if freeing:
        if files.is_full(os.path.dirname(path)):
            files.remove(path)
        return
    with suppress(OSError), open(path, "ab", buffering=0) as reserve:
        if reserve.tell() < files.ROOM:
            os.posix_fallocate(reserve.fileno(), 0, files.ROOM)
