"""Path inputs that are not used in place: archives, and directories to filter or patch."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from operator import attrgetter
from typing import IO

from pkgeval.errors import Error
from pkgeval.inputs.archives import Member
from pkgeval.inputs.job import Job, Unavailable
from pkgeval.inputs.unpack import Selection
from pkgeval_store import Entry


def is_directory(job: Job) -> bool:
    """Only a directory can be filtered or patched without being unpacked."""
    return not (job.spec.unpack or job.spec.sha256 or job.spec.executable)


def file(job: Job) -> str:
    written = os.path.expanduser(job.spec.origins[0])
    if job.root is None and not os.path.isabs(written):
        path = os.path.join(job.folder(), "file")
        try:
            data = job.read_file(written)
        except (Error, OSError) as error:
            raise Unavailable(f"cannot read {written} from its project: {error}") from None
        with open(path, "wb") as copy:
            copy.write(data)
    elif not os.path.isfile(path := os.path.join(job.root or "", written)):
        raise Unavailable(f"{path} is not a file")
    return path


def tree(job: Job) -> Entry:
    path = os.path.join(job.root or "", os.path.expanduser(job.spec.origins[0]))
    if (job.root is None and not os.path.isabs(path)) or not os.path.isdir(path):
        raise Unavailable(f"{path} is not a directory", hint="an archive needs unpack = true")
    selection = Selection(job)
    selection.add(_members(path, ""))
    return selection.tree()


def _members(folder: str, prefix: str) -> Iterator[Member]:
    for item in sorted(os.scandir(folder), key=attrgetter("name")):
        if item.name == ".git":
            continue
        name, mode = prefix + item.name, item.stat(follow_symlinks=False).st_mode
        if stat.S_ISDIR(mode):
            yield from _members(item.path, f"{name}/")
            continue
        with ExitStack() as opened:
            content = partial(_open, item.path, opened)
            if stat.S_ISREG(mode):
                yield Member(name, "exec" if mode & stat.S_IXUSR else "file", "", content)
            elif stat.S_ISLNK(mode):
                yield Member(name, "link", os.readlink(item), content)
            else:
                yield Member(name, "special", "", content)


def _open(path: str, opened: ExitStack) -> IO[bytes]:
    return opened.enter_context(open(path, "rb", buffering=0))
