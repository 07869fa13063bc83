"""Where source files come from: what folders and pinned inputs have in common, and the pinned kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

from pkgeval.errors import RecipeError, did_you_mean
from pkgeval.inputs.pins import Pin, Pins
from pkgeval.paths import Patterns, find, has_wildcard
from pkgeval_store import Entry, Missing, Result, Store
from pkgeval_store.records import key_of
from pkgeval_store.session import RESULT, names_of

MAX_READ = 64 << 20
"""For a file that is read into memory: a manifest, a lock, a patch, a recipe, or what a recipe looks at."""


class Origin(ABC):
    def __init__(self, store: Store, title: str) -> None:
        self.store = store
        self.title = title
        self.signers: frozenset[str] = frozenset()
        """Whose word its content rests on, where the lock does not say what it is."""

    @abstractmethod
    def listing(self, path: str) -> Mapping[str, bool]:
        """Each name in a directory, and whether it is a directory itself; empty if there is no such directory."""

    @abstractmethod
    def find(self, path: str) -> Entry | None:
        """The content at a path, through symbolic links."""

    @abstractmethod
    def exists(self, path: str) -> bool: ...

    @abstractmethod
    def read(self, path: str, start: int = 0, count: int | None = None) -> bytes:
        """A file's content, or at most `count` bytes of it."""

    @abstractmethod
    def restore(self, entry: Entry) -> bool:
        """Put content that `find` gave back into the store, if it can still be had."""

    def entry(self, path: str) -> Entry:
        if found := self.find(path):
            return found
        raise self.absent(path)

    def absent(self, path: str) -> RecipeError:
        folder, _, name = path.rpartition("/")
        return RecipeError(
            f"{self.title} has no file '{path}'", hint=did_you_mean(name, self.listing(folder))
        )

    def part(self, path: str, size: int, start: int, count: int | None) -> range:
        """Which of a file's bytes a `read` gives."""
        wanted = range(size)[start:][:count]
        if len(wanted) > MAX_READ:
            raise RecipeError(
                f"'{path}' in {self.title} is larger than {MAX_READ >> 20} MiB, and can't be read",
                hint="only a step can take a file of that size; read_bytes(start, count) reads a part",
            )
        return wanted

    def glob(self, base: str, include: Sequence[str], exclude: Sequence[str]) -> list[str]:
        # Each search starts at its pattern's fixed part, so the answer depends on no listing above that.
        starts: dict[tuple[str, ...], list[str]] = {}
        for pattern in include:
            parts = pattern.split("/")
            fixed = next((n for n, part in enumerate(parts) if has_wildcard(part)), len(parts) - 1)
            starts.setdefault(tuple(parts[:fixed]), []).append("/".join(parts[fixed:]))
        found: list[str] = []
        for start, rests in starts.items():
            unwanted = Patterns.parse(exclude)
            for name in start:
                unwanted = unwanted.below(name)
            prefix = "".join(f"{name}/" for name in start)
            found += find(
                lambda p: self.listing(f"{base}/{p}".strip("/")), Patterns.parse(rests), unwanted, prefix
            )
        return sorted(set(found) if len(starts) > 1 else found)


Supply = Callable[["Pinned"], Result | None]
"""Puts an input's content into the store from somewhere nearer than its origin, if it can."""


class Pinned(Origin):
    """An input whose content the lock fixes. It is fetched when first looked into."""

    def __init__(self, store: Store, pins: Pins, id: str, supply: Supply, inside: str = "") -> None:
        self.id = id
        self.name = id.rpartition("/")[2]
        super().__init__(store, f"the input '{self.name}'")
        self.pins = pins
        self._supply = supply
        self._inside = inside
        self._pin: Pin | None = None
        self._root: Entry | None = None
        self._listings: dict[str, dict[str, bool]] = {}

    def folder(self, path: str) -> "Pinned":
        return Pinned(self.store, self.pins, self.id, self._supply, f"{self._inside}/{path}")

    @property
    def pin(self) -> Pin:
        self._pin = self.pins.pin(self.name)
        return self._pin

    @property
    def identity(self) -> str:
        """Stands for the content without fetching it."""
        pin = self.pin
        return (pin.entry.token if pin.entry else pin.identity) + self._inside

    @property
    def cache_key(self) -> str:
        return key_of("input", self.pin.identity)

    @property
    def is_fetched(self) -> bool:
        return bool(self._root or self.store.results.get(self.pin.identity) or self._supplied_before())

    @property
    def held(self) -> Result | None:
        """Its content, if this command has had to do with it and the store has it."""
        if not self._pin:
            return None
        recorded = self.store.results.get(self._pin.identity)
        entry = self._root or self._pin.entry or (recorded and recorded.entry)
        return Result(entry, signers=self.signers) if entry and self.store.trees.is_complete(entry) else None

    @property
    def uses(self) -> list[str]:
        """The store's names for it."""
        if not self._pin:
            return []
        entry = self._root or self._pin.entry
        return [RESULT + self._pin.identity, *names_of([entry] if entry else [])]

    @property
    def note(self) -> tuple[object, ...] | None:
        """Its pin's identity, its content, its version and its folder, if this command has had to do with it."""
        if not (pin := self._pin):
            return None
        return pin.identity, (entry := self._root or pin.entry) and tuple(entry), pin.version, self._inside

    def fetch(self) -> Entry:
        if not self._root:
            recorded = self.store.results.get(self.pin.identity)
            self._root = (
                self.pins.fetch(self.name)
                if recorded
                else self._supplied_before() or self._bring(again=False)
            )
        return self._root

    def fetch_whole(self) -> Entry:
        """As `fetch`, which takes the store's word, but with every byte looked for."""
        if not self.store.trees.is_complete(entry := self.fetch()):
            self.restore(entry)
        return entry

    def restore(self, entry: Entry) -> bool:
        self._bring(again=True)
        return True

    def _supplied_before(self) -> Entry | None:
        """Only the lock ties such content to the pin, so the store has no record of it for other projects to find."""
        if entry := self.pin.entry:
            self.store.session.lease(names_of([entry]))
        return entry if entry and self.store.recall(f"supplied {entry.hash}") else None

    def _bring(self, *, again: bool) -> Entry:
        if supplied := self._supply(self):
            self.signers = supplied.signers
            self.store.remember(f"supplied {supplied.entry.hash}", b"yes")
            return supplied.entry
        return self.pins.fetch(self.name, again=again)

    def find(self, path: str) -> Entry | None:
        found = self.store.trees.follow(self.fetch(), f"{self._inside}/{path}")
        return found[1] if found and isinstance(found[1], Entry) else None

    def exists(self, path: str) -> bool:
        return self.find(path) is not None

    def listing(self, path: str) -> Mapping[str, bool]:
        if path not in self._listings:
            folder, names = self.find(path), {}
            for name, child in (
                self.store.trees.get(folder).items() if folder and folder.kind == "dir" else ()
            ):
                if child.kind != "link":
                    names[name] = child.kind == "dir"
                elif (linked := self.find(f"{path}/{name}")) and linked.is_file:
                    names[name] = False
            self._listings[path] = names
        return self._listings[path]

    def read(self, path: str, start: int = 0, count: int | None = None) -> bytes:
        if not (entry := self.entry(path)).is_file:
            raise RecipeError(f"'{path}' of {self.title} is a directory, and can't be read")
        wanted = self.part(path, entry.size, start, count)
        try:
            return self.store.blobs.read(entry, wanted)
        except Missing:
            self.restore(entry)
            return self.store.blobs.read(entry, wanted)
