"""The inputs that a graph uses, each with its version, licence and hash, and with no host path or secret."""

import re
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from pkgeval.evaluate.workspace import Workspace
from pkgeval.execute.nodes import Nodes
from pkgeval.inputs.lockfile import LockedFile
from pkgeval.inputs.manifest import InputSpec
from pkgeval_store.records import key_of


class Material(NamedTuple):
    """`sha256` is of a `kind`: a "file" as downloaded, an unpacked "tree", or the local "sources" that are used."""

    id: str
    name: str
    kind: str
    sha256: str
    version: str = ""
    license: str = ""
    purl: str = ""
    url: str = ""
    files: tuple[LockedFile, ...] = ()
    patches: tuple[str, ...] = ()


def inputs(nodes: Nodes) -> list[Material]:
    """Those that give files, and those that are projects whose recipes or inputs are used."""
    graph, used = nodes.graph, set()
    for node in range(len(graph.specs)):
        recipe = re.match(r"<(.*?)>:", graph.where(node))
        for name in (recipe[1] if recipe else "", graph.spec(node)[1] if graph.is_source(node) else ""):
            while "/" in name:
                used.add(name)
                name = name.rpartition("/")[0]
    return [_input(nodes, name) for name in sorted(used)]


def own_sources(nodes: Nodes) -> Material:
    main = nodes.workspace.main
    return Material(
        "project", nodes.workspace.project(main).manifest.name, "sources", _sources_hash(nodes, main)
    )


def pinned(workspace: Workspace, origin: str) -> Material:
    owner, _, name = origin.rpartition("/")
    _, manifest, pins = workspace.project(owner)
    spec, pin = manifest.inputs[name], pins.pin(name)
    if len(pin.files) == 1:
        kind, sha256 = "file", pin.files[0].sha256
    else:
        kind, sha256 = "tree", (pin.entry or pins.fetch(name)).hash
    found = Material(
        origin, name, kind, sha256, pin.version, _license(spec), _purl(spec, pin.version), _url(spec)
    )
    return found._replace(files=pin.files if kind == "tree" else (), patches=spec.patches)


def _input(nodes: Nodes, origin: str) -> Material:
    owner, _, name = origin.rpartition("/")
    spec = nodes.workspace.project(owner).manifest.inputs[name]
    if spec.local is None:
        return pinned(nodes.workspace, origin)
    return Material(origin, name, "sources", _sources_hash(nodes, origin), spec.version, _license(spec))


def _sources_hash(nodes: Nodes, origin: str) -> str:
    sources = nodes.graph.sources.items()
    return key_of(
        *sorted({f"{spec[2]}\0{nodes.hashes[node]}" for node, spec in sources if spec[1] == origin})
    )


def _license(spec: InputSpec) -> str:
    return "" if spec.license == "NOASSERTION" else spec.license


def _purl(spec: InputSpec, version: str) -> str:
    """An input of several packages goes by its first, as its version does."""
    forms = {
        "debian": "pkg:deb/debian/{}@{}",
        "debian-source": "pkg:deb/debian/{}@{}?arch=source",
        "pypi": "pkg:pypi/{}@{}",
    }
    if spec.kind not in forms or not version:
        return ""
    package = re.split(r"[ =~!<>]", spec.origins[0])[0].lower().replace("_", "-")
    return forms[spec.kind].format(quote(package), quote(version, safe=":"))


def _url(spec: InputSpec) -> str:
    """Without the user, the password and the query, where tokens go."""
    for address in spec.origins if spec.kind in ("url", "git") else ():
        parts = urlsplit(address)
        if parts.scheme in ("https", "http", "git", "ssh"):
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{quote(parts.path, safe='/%+@:')}"
    return ""
