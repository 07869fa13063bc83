"""`pkgeval lock` and `fetch`."""

import json
from argparse import Namespace

from pkgeval.cli.session import opened
from pkgeval.errors import UsageError
from pkgeval.evaluate.origins import Pinned
from pkgeval.evaluate.workspace import MANIFEST


def lock(options: Namespace) -> None:
    with opened(options) as (engine, _):
        if not engine.workspace.root:
            raise UsageError(f"there is no {MANIFEST} here or in a folder above")
        _, manifest, pins = engine.workspace.project(engine.workspace.main)
        changes = pins.lock(list(manifest.inputs) if options.update == [] else options.update or ())
    print("\n".join(changes) or "the lock is up to date")


def fetch(options: Namespace) -> None:
    with opened(options) as (engine, progress):
        workspace = engine.workspace
        wanted: list[str] = []
        for name in options.names:
            owners = [p for p in workspace.search_order if name in workspace.project(p).manifest.inputs]
            if owners:
                wanted.append(f"{owners[0]}/{name}")
            else:
                graph = engine.evaluate([name], options.target).graph
                wanted += [spec[1] for spec in graph.sources.values()]
        fetched = {}
        for origin in map(workspace.origin, dict.fromkeys(wanted)):
            if isinstance(origin, Pinned):
                fetched[origin.name] = origin.fetch_whole().hash
    if options.json:
        results = [{"name": name, "digest": digest} for name, digest in fetched.items()]
        print(json.dumps({"results": results, "downloaded_bytes": progress.downloaded}))
    else:
        print("".join(f"{digest}  {name}\n" for name, digest in fetched.items()), end="")
