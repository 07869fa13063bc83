"""The projects that one command deals with, their inputs and their options.

Ids are free of host paths: the user's project is `self`, the one that comes with pkgeval is `collection`, an
input is `<its project's id>/<name>`, and a file that an option names is `option:<name>:<number>`.
"""

import os
import re
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import pkgeval
from pkgeval.errors import RecipeError, UsageError, did_you_mean
from pkgeval.evaluate.folder import Folder
from pkgeval.evaluate.origins import Origin, Pinned, Supply
from pkgeval.events import Emit, Warned
from pkgeval.inputs.manifest import Manifest, load
from pkgeval.inputs.pins import Pins
from pkgeval.seen import Seen
from pkgeval_store import Store

MANIFEST, LOCK = "flake-like.toml", "flake-like.lock"
SELF, COLLECTION = "self", "collection"
PACKAGE = os.path.dirname(os.path.realpath(pkgeval.__file__))


def collection_folder() -> str:
    """A wheel holds the collection; in a checkout it lies beside the package."""
    return f"{PACKAGE}/collection" if os.path.isdir(f"{PACKAGE}/collection") else os.path.dirname(PACKAGE)


class Choices(NamedTuple):
    """What the command line says about the project."""

    options: Mapping[str, str]
    overrides: Mapping[str, str]
    locked: bool = False
    offline: bool = False


class Project(NamedTuple):
    origin: Origin
    manifest: Manifest
    pins: Pins


class Workspace:
    def __init__(self, store: Store, choices: Choices, emit: Emit, seen: Seen | None = None) -> None:
        self.store = store
        self.emit = emit
        self.seen = seen or Seen()
        self.choices = choices
        self.projects: dict[str, Project] = {}
        self.origins: dict[str, Origin] = {}
        self.supply: Supply = lambda _: None
        self._options: dict[str, object] = {}
        collection = collection_folder()
        self.root = self._find_root()
        self.main = COLLECTION if self.root in (None, collection) else SELF
        self.origins[COLLECTION] = Folder(store, collection, "the collection", self.seen)
        if self.root:
            self.origins[self.main] = Folder(store, self.root, "the project", self.seen)
        self._apply(choices)

    @property
    def search_order(self) -> list[str]:
        return list(dict.fromkeys([self.main, COLLECTION]))

    def project(self, name: str) -> Project:
        if name not in self.projects:
            origin = self.origin(name)
            if not origin.exists(MANIFEST):
                raise RecipeError(f"{origin.title} is not a pkgeval project: it has no {MANIFEST}")
            manifest = load(self.store, origin.read(MANIFEST), self.show_path(name, MANIFEST))
            pins = Pins(
                self.store,
                manifest,
                origin.read(LOCK) if origin.exists(LOCK) else None,
                root=origin.root if isinstance(origin, Folder) else None,
                read_file=origin.read,
                lock_path=f"{self.root}/{LOCK}" if self.root and name == self.main else None,
                locked=self.choices.locked,
                offline=self.choices.offline,
                emit=self.emit,
            )
            self.projects[name] = Project(origin, manifest, pins)
        return self.projects[name]

    def origin(self, name: str) -> Origin:
        if name not in self.origins:
            owner, _, input_name = name.rpartition("/")
            if not owner:  # an earlier evaluation's question, about a file that its option no longer names
                raise RecipeError(f"there is no '{name}' to look into")
            parent, manifest, pins = self.project(owner)
            if (spec := manifest.inputs.get(input_name)) is None:
                raise RecipeError(f"{MANIFEST} has no input '{input_name}'")
            if spec.local is None:
                self.origins[name] = Pinned(self.store, pins, name, lambda pinned: self.supply(pinned))
                if spec.kind == "path" and not spec.sha256:  # its pin follows what is on the disk
                    self.seen.is_complete = False
                for folder in self.store.added.folders() if spec.kind == "added" else ():
                    self.seen.stat(folder)
            elif isinstance(parent, Folder):
                path = os.path.join(parent.root, os.path.expanduser(spec.local))
                self.origins[name] = self._folder(path, f"the input '{input_name}'", spec.where)
            elif isinstance(parent, Pinned) and not spec.local.startswith(("/", "..", "~")):
                self.origins[name] = parent.folder(spec.local)
            else:
                raise UsageError(
                    f"'{spec.local}' is outside {parent.title}, which was fetched", where=spec.where
                )
        return self.origins[name]

    def option(self, project: str, name: str) -> object:
        """What `--set` gave, else the user's project's default, else that of the project that asks."""
        if name not in self._options:
            owner = self._declaring(name, [self.main, project, COLLECTION])
            origin, manifest, _ = self.project(owner)
            option = manifest.options[name]
            if not option.files:
                return option.default
            base = origin.root if isinstance(origin, Folder) else ""
            self._options[name] = self._files(name, option.default, base)
        return self._options[name]

    def restrictions(self, origin: str) -> dict[str, object]:
        """The `restricted` settings of an input and of the projects that it came through, by their names."""
        found: dict[str, object] = {}
        while "/" in origin:
            origin, _, name = origin.rpartition("/")
            if (spec := self.project(origin).manifest.inputs.get(name)) and spec.restricted:
                found[name] = spec.restricted
        return found

    def show_path(self, project: str, path: str) -> str:
        """A path in a project or input, in a form that opens in the user's editor if there is one."""
        origin = self.origins.get(project)
        if not isinstance(origin, Folder):
            return f"<{project.rpartition('/')[2]}>/{path}"
        full = os.path.join(origin.root, path)
        return os.path.relpath(full) if self.root and full.startswith(self.root + "/") else full

    def show_where(self, where: str) -> str:
        """The evaluator's `<project>:path:line` as `path:line`."""
        project, separator, rest = where.removeprefix("<").partition(">:")
        return self.show_path(project, rest) if separator else where

    def places(self) -> dict[str, tuple[str, Folder]]:
        """The sandbox's folders that stand for one on this disk, each with its origin."""
        names = {f"/inputs/{name.rpartition('/')[2]}/": name for name in self.origins if "/" in name}
        for name in sorted(self.projects, key=lambda name: name == self.main):  # of two namesakes, the user's
            names[f"/src/{self.projects[name].manifest.name}/"] = name
        return {at: (name, o) for at, name in names.items() if isinstance(o := self.origins[name], Folder)}

    def with_host_paths(self, log: str) -> str:
        """A step's messages, with the sandbox's paths to files on this disk as the user knows them."""
        log = re.sub(r"(?m)^\w[\w./+-]*(?=:\d+:)", self._from_here, log)
        for inside, (name, _) in self.places().items():
            outside = os.path.join(self.show_path(name, ""), "")
            path = rf"(?<![\w./-])(?:/build)?{re.escape(inside)}([^\s:]*)"  # /build has writable copies
            log = re.sub(path, partial(_joined, outside), log)
        return log

    def _from_here(self, match: re.Match[str]) -> str:
        """`__FILE__`, which failed assertions print, starts from the project's root."""
        is_ours = self.root and os.path.isfile(f"{self.root}/{match[0]}")
        return self.show_path(self.main, match[0]) if is_ours else match[0]

    def folders(self) -> list[Folder]:
        return [origin for origin in list(self.origins.values()) if isinstance(origin, Folder)]

    def cancel(self) -> None:
        for project in list(self.projects.values()):
            project.pins.cancel()

    def _find_root(self) -> str | None:
        folder = os.getcwd()
        while not self.seen.stat(os.path.join(folder, MANIFEST)):
            if folder == "/":
                return None
            folder = os.path.dirname(folder)
        return folder

    def _apply(self, choices: Choices) -> None:
        for name, text in choices.options.items():
            option = self.project(self._declaring(name, self.search_order)).manifest.options[name]
            value = option.parse(name, text)
            self._options[name] = self._files(name, value, "") if option.files else value
        for name, path in choices.overrides.items():
            owner = self.owner_of_input(name)
            self.origins[f"{owner}/{name}"] = self._folder(os.path.expanduser(path), f"the input '{name}'")
            if self.project(owner).manifest.inputs[name].patches:
                self.emit(Warned(f"the patches of the input '{name}' are not applied to {path}"))

    def owner_of_input(self, name: str) -> str:
        known: list[str] = []
        for project in self.search_order:
            known += self.project(project).manifest.inputs
            if name in known:
                return project
        raise UsageError(f"there is no input '{name}'", hint=did_you_mean(name, known))

    def _declaring(self, option: str, projects: list[str]) -> str:
        known: list[str] = []
        for project in projects:
            known += self.project(project).manifest.options
            if option in known:
                return project
        hint = did_you_mean(option, known) or f"the options are {', '.join(sorted(set(known)))}"
        raise RecipeError(f"there is no option '{option}'", hint=hint)

    def _files(self, option: str, paths: object, base: str) -> object:
        assert isinstance(paths, list | tuple)
        files = []
        for number, path in enumerate(paths):
            name = f"option:{option}:{number}"
            self.origins[name] = self._folder(
                os.path.join(base, os.path.expanduser(path)), f"the option '{option}'"
            )
            files.append([name, f"/options/{option}/{number}/{os.path.basename(os.path.abspath(path))}"])
        return {"files": files}

    def _folder(self, path: str, title: str, where: str = "") -> Folder:
        if not os.path.exists(path):
            raise UsageError(f"{title} names {path}, which does not exist", where=where)
        return Folder(self.store, os.path.abspath(path), title, self.seen)


def _joined(folder: str, match: re.Match[str]) -> str:
    """From `src/`, `src/a.c` is `a.c` and not `../src/a.c`."""
    path = folder + match[1]
    return path if os.path.isabs(path) else os.path.relpath(path) + "/" * path.endswith("/")
