"""Importing recipe modules. Their text comes from the parent, and each project has its own `recipes` package."""

import builtins
import linecache
import sys
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.util import decode_source
from types import ModuleType
from typing import Any

from pkgeval.errors import RecipeError, did_you_mean
from pkgeval.evaluate import purity
from pkgeval.model import world
from pkgeval.model.recipe import Recipe


class Loader:
    """Finds targets by name, in the user's project and then in the collection."""

    def __init__(self, projects: list[str]) -> None:
        self._projects = projects

    def find(self, name: str) -> tuple[str, Recipe[Any]]:
        for project in self._projects:
            if recipe := _package(project).targets.get(name):
                return project, recipe
        hint = did_you_mean(name, self.all()) or "`pkgeval list` shows the targets"
        if self._projects == ["collection"]:
            hint += "\nonly the collection was searched; for a project's target, run this in its folder"
        raise RecipeError(f"there is no target '{name}'", hint=hint)

    def all(self) -> dict[str, tuple[str, Recipe[Any]]]:
        return {n: (p, recipe) for p in reversed(self._projects) for n, recipe in _package(p).targets.items()}


class _Package:
    """The modules under one project's `recipes/`. They go by dotted names; the package's own is empty."""

    def __init__(self, project: str) -> None:
        self._project = project
        self._files: dict[str, str | None] = {"": None}
        for path in world.ask("glob", project, "recipes", ["**/*.py"], ["**/.*/**"]):
            parts = path.removesuffix(".py").split("/")
            for depth in range(1, len(parts)):
                self._files.setdefault(".".join(parts[:depth]), None)
            self._files[".".join(parts[:-1] if parts[-1] == "__init__" else parts)] = f"recipes/{path}"
        self._modules: dict[str, ModuleType] = {}
        self._builtins = {**vars(builtins), **purity.BUILTINS, "__import__": self._import}

    @cached_property
    def targets(self) -> dict[str, Recipe[Any]]:
        found: dict[str, Recipe[Any]] = {}
        for dotted in self._files:
            module = self.module(dotted)
            for name, value in list(vars(module).items()):
                if isinstance(value, Recipe) and value.home == module.__name__ and not name.startswith("_"):
                    if name in found:
                        hint = f"the other is in {found[name].home.replace('.', '/').partition('>/')[2]}.py"
                        where = value.where if value.name == name else str(module.__file__)
                        raise RecipeError(f"'{name}' is defined twice", where=where, hint=hint)
                    found[name] = value
        return found

    def module(self, dotted: str) -> ModuleType:
        if dotted not in self._files:
            known = [f"recipes.{name}" for name in self._files if name]
            raise RecipeError(
                f"there is no module 'recipes.{dotted}'", hint=did_you_mean(f"recipes.{dotted}", known)
            )
        parent, _, last = dotted.rpartition(".")
        above = self.module(parent) if dotted else None
        if dotted not in self._modules:  # its package may just have imported it
            module = self._modules[dotted] = ModuleType(f"<{self._project}>.recipes.{dotted}".rstrip("."))
            sys.modules[module.__name__] = module  # where dataclasses and attrs look for a class's globals
            if path := self._files[dotted]:
                self._execute(module, path, dotted if path.endswith("/__init__.py") else parent)
            if above:
                vars(above).setdefault(last, module)
        return self._modules[dotted]

    def _execute(self, module: ModuleType, path: str, package: str) -> None:
        name = f"<{self._project}>:{path}"
        code = world.ask("read", self._project, path, 0, None).encode("latin-1")
        try:
            text = decode_source(code)
            if "\0" in text:
                raise ValueError
        except (SyntaxError, ValueError):
            raise RecipeError("the file is not UTF-8 text", where=name, hint="save it as UTF-8") from None
        compiled = compile(text, name, "exec", dont_inherit=True)
        linecache.cache[name] = (0, None, [f"{line}\n" for line in text.split("\n")], name)
        vars(module).update({world.PROJECT: self._project, "__builtins__": self._builtins})
        vars(module).update(__file__=name, __package__=package)
        world.loading.append(module.__name__)
        try:
            exec(compiled, vars(module))
        finally:
            world.loading.pop()

    def _import(
        self,
        name: str,
        scope: Any = None,
        _locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top, _, rest = name.partition(".")
        package, head = self, ""
        if level:
            above = ["recipes", *filter(None, scope["__package__"].split("."))]
            if level > len(above):
                raise RecipeError("this import leads out of recipes/")
            rest = ".".join(filter(None, [*above[1 : len(above) - level + 1], name]))
        elif top == "recipes":
            pass
        elif purity.is_allowed(name):
            return purity.import_module(name, fromlist or ())
        elif top in self._files:
            head, rest = top, name
        elif top in world.ask("inputs", self._project) and self._is_project(top):
            package = _package(f"{self._project}/{top}")
        elif top == "collection":
            package = _package(top)
        else:
            raise purity.refusal(name)
        module = package.module(rest)
        for item in fromlist or ():
            if not hasattr(module, item) and (inner := f"{rest}.{item}".lstrip(".")) in package._files:
                setattr(module, item, package.module(inner))
        return module if fromlist else package.module(head)

    def _is_project(self, input_name: str) -> bool:
        return bool(world.ask("exists", f"{self._project}/{input_name}", "flake-like.toml"))


_package = cache(_Package)
