"""Listings, records and packs come from caches, so their readers get any bytes at all."""

import json
import random
from contextlib import suppress
from itertools import chain

import zstandard

from fuzzing import damaged, reshaped, rounds, showing
from pkgeval_store import BadTree, Entry, Result, Store, directory
from pkgeval_store.cache.backend import Name
from pkgeval_store.cache.errors import Damaged
from pkgeval_store.cache.packs import unpack
from pkgeval_store.cache.record import Content, Record
from pkgeval_store.cache.signing import SecretKey
from pkgeval_store.wire import field, fields
from raw_trees import named

KEY = SecretKey("team", b"t" * 32)
FILE, PROGRAM = named(b"text"), named(b"#!", "exec")
INNER = directory.encode({"b": PROGRAM, "l": Entry("link", "../a")})
OUTER = directory.encode({"a": FILE, "d": named(INNER, "dir"), "é": FILE})
TREE = named(OUTER, "dir")
RESULT = Result(TREE, FILE, (Entry("link", "x"),), ("2" * 64,))
PACKS = (Name("cas", "3" * 64, 13),)
CONTENTS = dict(zip(RESULT.entries, [Content(b"", PACKS, PACKS), Content(b"tiny"), Content()], strict=True))
RECORD = Record.of("1" * 64, RESULT, CONTENTS).signed(KEY, frozenset({"below"}))


def rewired(message, generator):
    """A well-formed message with one field changed, at any depth. Damage to bytes seldom keeps the lengths right."""
    parts = list(fields(message))
    number, value = parts.pop(at := generator.randrange(len(parts)))
    with suppress(ValueError, TypeError):
        if generator.random() < 0.7:
            parts.insert(at, (number, rewired(value, generator)))
            return b"".join(field(*part) for part in parts)
    other = generator.choice([value, 1, 2**63, b"", b"-4", b"..", b"a/b", b"a", b"\0", b"\xff", b"x" * 5000])
    parts[at:at] = [(generator.choice([number, number, 1, 2, 3, 4]), other)] * generator.randrange(3)
    return b"".join(field(*part) for part in parts)


def messages(samples, count):
    generator = random.Random(0)
    shapes = (rewired(generator.choice(samples), generator) for _ in range(count // 2))
    return chain(damaged(samples, count // 2), shapes)


def is_sound(entry):
    if entry.kind == "link":
        return entry.hash.encode() and "\0" not in entry.hash
    return directory.is_digest(entry.hash) and type(entry.size) is int and 0 <= entry.size < 2**63


@rounds(4000, 200_000)
def test_listings(count):
    taken = 0
    for data in messages([INNER, OUTER], count):
        with showing(data), suppress(BadTree):
            children = directory.decode(data)
            assert all(name not in ("", ".", "..") and not {"/", "\0"} & set(name) for name in children)
            assert all(map(is_sound, children.values()))
            assert directory.decode(directory.encode(children)) == children
            taken += 1
    assert 0 < taken < count


@rounds(1500, 90_000)
def test_records(count):
    statements = reshaped(json.loads(RECORD.statement), count // 3)
    restated = (RECORD._replace(statement=statement).encode() for statement in statements)
    signed = 0
    for data in chain(messages([RECORD.encode()], count - count // 3), restated):
        with showing(data), suppress(Damaged):
            if record := Record.decode(data):
                assert all(map(is_sound, record.result.entries))
                assert Record.decode(record.encode()) == record  # a second signer sends it on
                for signature in record.valid_signatures({KEY.id}):
                    assert record._replace(signatures=(signature,)) == RECORD
                    signed += 1
    assert 0 < signed < count


@rounds(900, 60_000)
def test_packs(tmp_path, count):
    rest = INNER + b"text#!"
    packs = chain(
        ((TREE, pack) for pack in damaged([zstandard.compress(OUTER + rest)], count // 3)),
        ((TREE, zstandard.compress(stream)) for stream in damaged([OUTER + rest], count // 3)),
        # A listing that its signer really did write so.
        ((named(top, "dir"), zstandard.compress(top + rest)) for top in messages([OUTER], count // 3)),
    )
    whole = 0
    with Store(tmp_path) as store:
        for entry, pack in packs:
            with showing(pack):
                try:
                    unpack(store, entry, Content(pack), link=None)
                except (Damaged, BadTree):
                    assert not store.blobs.find(entry.hash)
                    assert store.index.new_blobs.keys() <= {FILE.hash, PROGRAM.hash}
                else:
                    blobs = list(store.trees.closure(entry))
                    assert all(named(store.blobs.read(blob), blob.kind) == blob for blob in blobs)
                    whole += 1
            store.index.new_blobs.clear()
    assert 0 < whole < count
