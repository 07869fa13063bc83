"""Entries and listings made without a store, which would refuse the hostile ones."""

from hashlib import sha256

from pkgeval_store import Entry, directory


def named(data, kind="file"):
    return Entry(kind, sha256(data).hexdigest(), len(data))


def nested(levels, names, leaf=None):
    """The top folder's entry, and the stream of its pack. The one file holds "text"."""
    entry, stream = leaf or named(b"text"), b"text"
    for _ in range(levels):
        listing = directory.encode(dict.fromkeys(names, entry))
        entry, stream = named(listing, "dir"), listing + stream
    return entry, stream
