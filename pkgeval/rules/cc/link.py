"""The steps that join objects: linking, stripping and archiving."""

import re
from collections.abc import Iterable, Mapping, Sequence

from pkgeval import OUT, Artifact, Program, context, derivation, text
from pkgeval.rules.cc.results import Interface, Linkage, Linked, unique
from pkgeval.rules.cc.toolchain import Toolchain

_DEFAULTS = ("-fuse-ld=lld", "-Wl,--gc-sections", "-Wl,--build-id=sha1")
_ARGUMENTS = "/link/arguments"
_VERSION_SCRIPT = "/link/version_script"
_SHARED = "/link/shared"


def archive(linkage: Linkage, toolchain: Toolchain) -> Artifact:
    name = f"lib{linkage.name}.a"
    members = _response_file(f"/link/objects/{member}" for member in linkage.members)
    return derivation(
        # q keeps members of equal name, L takes a prebuilt archive's members, and D leaves out times.
        [toolchain.ar, "qcsLD", "--format=gnu", OUT, f"@{_ARGUMENTS}"],
        inputs=[("/", toolchain.root), ("/link/objects", linkage.files), (_ARGUMENTS, members)],
        name=name,
        label=f"archive {name}",
        cost=0.2,
    )


def link(
    top: Linkage,
    toolchain: Toolchain,
    name: str,
    *,
    interface: Interface | None = None,
    version_script: Artifact | None = None,
    memory: Mapping[str, int],
) -> Linked:
    """A shared library if it has an `interface`, and otherwise a program."""
    linkages = link_order(top)
    shared = unique(linkage.shared for linkage in linkages)
    inputs = [("/", toolchain.link_root), *((f"{_SHARED}/{each.name}", each) for each in shared)]
    arguments: list[str] = []
    # The same objects can come twice, as when an override evaluates a library again.
    distinct = {linkage.files: linkage for linkage in linkages if linkage.members}
    whole = {linkage.files for linkage in linkages if linkage.alwayslink}
    for number, linkage in enumerate(distinct.values()):
        folder = f"/link/{number}-{linkage.name}"
        inputs.append((folder, linkage.files))
        arguments += _members(folder, linkage, linkage.files in whole)
    if shared:
        # Found by search, a library without a soname is recorded by its name and not by this path.
        arguments += [f"-L{_SHARED}", *(f"-l:{each.name}" for each in shared)]
    if interface:
        arguments.append(f"--soname={name}")
    elif shared:
        arguments.append("--rpath=$ORIGIN")
    if version_script is not None:
        arguments.append(f"--version-script={_VERSION_SCRIPT}")
        inputs.append((_VERSION_SCRIPT, version_script))
    inputs.append((_ARGUMENTS, _response_file(arguments)))

    # Libraries often repeat each other's options. Single words can't be dropped: some come in pairs.
    linkopts = [word for words in dict.fromkeys(linkage.linkopts for linkage in linkages) for word in words]
    argv = [toolchain.cxx, *(["-shared"] if interface else []), *_DEFAULTS, f"-Wl,@{_ARGUMENTS}"]
    argv += [*toolchain.linkopts, *linkopts, "-o", OUT]
    linked = derivation(
        argv, inputs=inputs, name=name, label=f"link {name}", cost=0.5, memory=memory.get(name, 0)
    )
    launch = Program(
        linked, shared, context().target, toolchain.test_root, toolchain.test_env, toolchain.unsupported_tags
    )
    return Linked(linked, strip(linked, toolchain), shared, interface, launch)


def link_order(top: Linkage) -> list[Linkage]:
    """Each library once, before all that it depends on: of two definitions, the dependent's is taken."""
    finished: list[Linkage] = []
    seen = {top}
    stack = [(top, reversed(top.deps))]
    while stack:
        linkage, deps = stack[-1]
        if dep := next((dep for dep in deps if dep not in seen), None):
            seen.add(dep)
            stack.append((dep, reversed(dep.deps)))
        else:
            finished.append(linkage)
            stack.pop()
    return finished[::-1]


def _members(folder: str, linkage: Linkage, whole: bool) -> Sequence[str]:
    objects = [f"{folder}/{member}" for member in linkage.members if not member.endswith(".a")]
    archives = [f"{folder}/{member}" for member in linkage.members if member.endswith(".a")]
    if whole:
        return [*objects, "--whole-archive", *archives, "--no-whole-archive"]
    return ["--start-lib", *objects, "--end-lib", *archives]


def strip(linked: Artifact, toolchain: Toolchain) -> Artifact:
    """A program or shared library without its symbols and debugging information."""
    return derivation(
        [toolchain.strip, "--strip-all", "-o", OUT, "/link/unstripped"],
        inputs=[("/", toolchain.link_root), ("/link/unstripped", linked)],
        name=linked.name,
        label=f"strip {linked.name}",
        cost=0.1,
    )


def _response_file(arguments: Iterable[str]) -> Artifact:
    """LLVM's tools read a backslash as an escape even in single quotes, so a shell's quoting won't do."""
    escaped = (re.sub(r'["\\]', r"\\\g<0>", argument) for argument in arguments)
    return text("".join(f'"{argument}"\n' for argument in escaped), "arguments")
