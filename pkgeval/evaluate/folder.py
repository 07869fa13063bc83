"""Source files on the user's disk. Each is copied into the store as it is hashed, and builds use only the copy."""

import marshal
import os
import re
import stat
from collections.abc import Mapping
from functools import cached_property
from operator import attrgetter
from typing import Any

from pkgeval.errors import RecipeError
from pkgeval.evaluate.origins import Origin
from pkgeval.seen import Seen, Signature
from pkgeval_store import Entry, Store
from pkgeval_store.roots import OUTPUT_HASH_LENGTH
from pkgeval_store.trees import MAX_DEPTH

# What work costs, as the bytes that could be hashed in that time. Saving counts little: it serves many builds.
_OPENING, _LISTING, _SAVING = 64 << 10, 1 << 10, 1 << 8


class Folder(Origin):
    def __init__(self, store: Store, root: str, title: str, seen: Seen) -> None:
        super().__init__(store, title)
        self.root = os.path.realpath(root)
        self.files: dict[str, Entry] = {}
        """The files that were hashed."""
        self._seen = seen
        if self.root != root:
            seen.stat(root)  # the link may come to lead elsewhere
        self._listings: dict[str, dict[str, bool]] = {}
        self._inside = {""}  # directories that are known not to lead out of the root
        self._unsaved = 0  # what the next command would have to read again, in bytes

    def listing(self, path: str) -> Mapping[str, bool]:
        if path not in self._listings:
            signature = self._stat(path)
            known = self._known.get(f"{path}/")
            self._listings[path] = (
                known[1] if known and known[0] == signature else self._list(path, signature)
            )
        return self._listings[path]

    def exists(self, path: str) -> bool:
        return self._stat(path) is not None

    def read(self, path: str, start: int = 0, count: int | None = None) -> bytes:
        if not (signature := self._stat(path)):
            raise self.absent(path)
        self._require_file(path, signature)
        wanted = self.part(path, signature[1], start, count)
        with open(self._full(path), "rb") as stream:
            stream.seek(wanted.start)
            data = stream.read(-1 if count is None else len(wanted))
        self._seen.confirm(self._full(path))
        return data

    def find(self, path: str) -> Entry | None:
        if (entry := self.files.get(path)) or not (signature := self._stat(path)):
            return entry
        if (known := self._known.get(path)) and known[0] == signature:
            entry = tuple.__new__(Entry, known[1])  # twice as quick as calling the class
        elif stat.S_ISDIR(signature[0]):
            return self._directory(path)
        else:
            self._require_file(path, signature)
            entry = self._copy_in(path, "exec" if signature[0] & stat.S_IXUSR else "file")
            self._seen.confirm(self._full(path))
            self._learn(path, signature, tuple(entry), _OPENING + entry.size)
        self.files[path] = entry
        return entry

    def restore(self, entry: Entry) -> bool:
        absent = {
            e for e in self.store.trees.closure(entry) if e.is_file and not self.store.blobs.find(e.hash)
        }
        for path, wanted in list(self.files.items()):
            if wanted in absent and self._copy_in(path, wanted.kind) == wanted:
                absent.remove(wanted)
        return not absent

    def save(self) -> None:
        """Remember hashes and listings with their `stat`, once that is quicker than reading them again."""
        if self._unsaved > _SAVING * len(self._known):
            self.store.remember(self._memo, marshal.dumps(self._known))
            self._unsaved = 0

    @cached_property
    def _known(self) -> dict[str, tuple[Signature | None, Any]]:
        """Each file's entry, and under its path and a slash each directory's listing."""
        known: dict[str, Any] = marshal.loads(self.store.recall(self._memo) or marshal.dumps({}))
        return known

    @property
    def _memo(self) -> str:
        return f"files {self.root!a}"

    def _learn(self, name: str, signature: Signature | None, fact: object, effort: int) -> None:
        if (
            self._seen.is_settled(signature)
            and self._seen.signatures[self._full(name.rstrip("/"))] == signature
        ):
            self._known[name] = signature, fact
            self._unsaved += effort

    def _list(self, path: str, signature: Signature | None) -> dict[str, bool]:
        names, has_links = {}, False
        for item in sorted(self._scan(path), key=attrgetter("name")):
            if item.is_file(follow_symlinks=False):
                names[item.name] = False
            elif item.is_dir(follow_symlinks=False):
                names[item.name] = True
            else:
                has_links = True
                if (linked := self._seen.stat(item.path)) and stat.S_ISREG(linked[0]):
                    names[item.name] = False  # as in pinned inputs, a wildcard enters no linked directory
        if not has_links:  # what a link leads to can change while its directory does not
            self._learn(f"{path}/", signature, names, _OPENING + _LISTING * len(names))
        return names

    def _copy_in(self, path: str, kind: str) -> Entry:
        with open(self._full(path), "rb", buffering=0) as stream:
            return self.store.blobs.put_stream(stream, kind)

    def _directory(self, path: str) -> Entry:
        if path.count("/") >= MAX_DEPTH:
            raise RecipeError(f"'{path[:100]}…' in {self.title} is nested more than {MAX_DEPTH} levels deep")
        children = {}
        for item in self._scan(path):
            inner = f"{path}/{item.name}".lstrip("/")
            children[item.name] = Entry("link", os.readlink(item)) if item.is_symlink() else self.entry(inner)
        return self.store.trees.seal({**children})

    def _scan(self, path: str) -> list[os.DirEntry[str]]:
        """A directory's items, without git's folder, the store, and the links that builds leave."""
        signature = self._stat(path)
        if not signature or not stat.S_ISDIR(signature[0]):
            return []
        store_folder, _, store_name = self.store.path.rpartition("/")
        hidden = (".git", store_name if store_folder == self._full(path) else "")
        items = list(os.scandir(self._full(path)))
        self._seen.confirm(self._full(path))
        return [i for i in items if i.name not in hidden and not (i.is_symlink() and _is_result_link(i))]

    def _stat(self, path: str) -> Signature | None:
        full = self._full(path)
        signature, is_link = self._seen.stat_link(full)
        if signature and (is_link or path.rpartition("/")[0] not in self._inside):
            real = os.path.realpath(full)
            if os.path.commonpath([real, self.root]) != self.root:
                raise RecipeError(
                    f"'{path}' leads out of {self.title}, through a symbolic link",
                    hint="declare files from elsewhere as a `path` input in flake-like.toml",
                )
            if real == full:
                self._inside.add(path.rpartition("/")[0])
        return signature

    def _require_file(self, path: str, signature: Signature) -> None:
        if not stat.S_ISREG(signature[0]):
            raise RecipeError(f"'{path}' in {self.title} is not a regular file")

    def _full(self, path: str) -> str:
        return f"{self.root}/{path}" if path else self.root


def _is_result_link(item: os.DirEntry[str]) -> bool:
    # It may point into another store than ours, so only its shape tells.
    try:
        return bool(re.search(rf"/out/[0-9a-f]{{{OUTPUT_HASH_LENGTH}}}-[^/]*\Z", os.readlink(item)))
    except FileNotFoundError:  # another build has just renamed it
        return True
