"""Building the part of a release that is in the graph."""

from collections.abc import Collection
from typing import NamedTuple

from pkgeval.errors import RecipeError, UsageError
from pkgeval.execute.engine import Engine
from pkgeval.execute.nodes import Nodes
from pkgeval.execute.scheduler import Limits
from pkgeval.release.keystore import refuse_as_sources
from pkgeval.release.request import Request


class Unsigned(NamedTuple):
    """`symbols` has the SHA-256 of each unstripped library, by its path below `folder`."""

    nodes: Nodes
    folder: str
    symbols: dict[str, str]

    @property
    def apk(self) -> str:
        return f"{self.folder}/unsigned.apk"


def build(engine: Engine, request: Request, limits: Limits, secrets: Collection[str] = ()) -> Unsigned:
    not_an_app = UsageError(f"'{request.name}' is not an app", hint="a release is of what android.apk gives")
    try:
        evaluation = engine.evaluate([f"{request.name}.release"], request.platform)
    except RecipeError as error:
        if "has no part 'release'" not in error.message:
            raise
        not_an_app.where = error.where
        raise not_an_app from None
    refuse_as_sources(secrets, engine.workspace, evaluation.graph)
    nodes = engine.hash(evaluation)
    built = engine.build_one(nodes, limits)
    files = {path: entry.hash for path, entry in engine.store.trees.walk(built.entry) if entry.is_file}
    if "unsigned.apk" not in files:
        raise not_an_app
    return Unsigned(
        nodes, built.path, {path: files[path] for path in sorted(files) if path.startswith("symbols/")}
    )
