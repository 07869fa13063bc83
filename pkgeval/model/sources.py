"""Files of a project or of an input. They are named here, and hashed only when built."""

from collections.abc import Iterable, Iterator

from attrs import frozen

from pkgeval.errors import RecipeError, did_you_mean
from pkgeval.model import checks, world
from pkgeval.model.artifact import Artifact
from pkgeval.model.node import node
from pkgeval.paths import has_wildcard


@frozen
class Source(Artifact):
    origin: str
    """The id of the project or input."""
    relative: str
    """Its path in there."""

    @property
    def root(self) -> "Source":
        """The top of its project or input."""
        return origin_root(self.origin, self.path.removesuffix(f"/{self.relative}" if self.relative else ""))

    def __truediv__(self, path: str) -> "Source":
        inner = checks.relative(path)
        relative = checks.join(self.relative, inner)
        return Source(
            node(["source", self.origin, relative]), checks.join(self.path, inner), self.origin, relative
        )

    def glob(self, *patterns: str, exclude: Iterable[str] = ()) -> "Glob":
        """The files below that match. `*`, `?` and `[…]` stay within a name; `**` spans directories."""
        wanted, unwanted = checks.patterns(patterns, "the patterns"), checks.patterns(exclude, "exclude")
        checks.encodable('"'.join(wanted))
        names = tuple(world.ask("glob", self.origin, self.relative, wanted, unwanted))
        for name in sorted({p for p in wanted if not has_wildcard(p)}.difference(names)):
            if not unwanted or not self.exists(name):
                raise RecipeError(f"there is no file '{checks.join(self.relative, name)}' for this glob")
        return Glob(node(["sources", self.origin, self.relative, names]), self.path, ((self, names),))

    def exists(self, path: str = "") -> bool:
        return bool(world.ask("exists", self.origin, (self / path).relative))

    def read_bytes(self, start: int = 0, count: int | None = None) -> bytes:
        """The content, now, or at most `count` bytes of it. When those change, the recipe is evaluated again."""
        return str(world.ask("read", self.origin, self.relative, start, count)).encode("latin-1")

    def read_text(self) -> str:
        return self.read_bytes().decode("utf-8-sig").replace("\r\n", "\n")


@frozen
class Glob(Artifact):
    """Files that iterate one by one, and that as an artifact are one directory with their relative paths."""

    parts: tuple[tuple[Source, tuple[str, ...]], ...]
    """Each folder that was searched, with the names that matched there."""

    def __iter__(self) -> Iterator[Source]:
        return iter(dict.fromkeys(base / name for base, names in self.parts for name in names))

    def __len__(self) -> int:
        return len(
            {(base.origin, checks.join(base.relative, n)) for base, names in self.parts for n in names}
        )

    def __add__(self, other: "Glob") -> "Glob":
        if not isinstance(other, Glob):
            raise RecipeError(
                f"only a glob can be added to a glob, not {checks.describe(other)}",
                hint="to mix it with other artifacts, make a list: [*files, other]",
            )
        merged = dict(self.parts)
        for base, names in other.parts:
            merged[base] = tuple(sorted({*merged.get(base, ()), *names}))
        parts = tuple(merged.items())
        nodes = [piece.node for piece in _pieces(parts)]
        return Glob(
            nodes[0] if len(nodes) == 1 else node(["tree", [""] * len(nodes), False], nodes), self.path, parts
        )

    def pieces(self) -> list[Artifact]:
        """One directory for each folder that was searched, with that folder's path."""
        return _pieces(self.parts)


def _pieces(parts: Iterable[tuple[Source, tuple[str, ...]]]) -> list[Artifact]:
    return [
        Artifact(node(["sources", base.origin, base.relative, names]), base.path) for base, names in parts
    ]


def origin_root(origin: str, path: str) -> Source:
    return Source(node(["source", origin, ""]), path, origin, "")


def file(path: str) -> Source:
    """A file or directory of the project, relative to its root."""
    project = world.calling_project()
    relative = checks.relative(path)
    top = f"/src/{world.ask('name', project)}"
    return Source(node(["source", project, relative]), checks.join(top, relative), project, relative)


def glob(*patterns: str, exclude: Iterable[str] = ()) -> Glob:
    """The project's files that match, relative to its root. git is not asked."""
    return file(".").glob(*patterns, exclude=exclude)


def source(name: str) -> Source:
    """An input of flake-like.toml."""
    project = world.calling_project()
    if checks.string(name, "an input's name") not in (known := world.ask("inputs", project)):
        hint = did_you_mean(name, known) or "add it under [inputs]"
        raise RecipeError(f"flake-like.toml has no input '{name}'", hint=hint)
    return origin_root(f"{project}/{name}", f"/inputs/{name}")
