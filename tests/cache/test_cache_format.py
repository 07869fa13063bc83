"""Records and packs: their bytes, and what their readers make of damaged or hostile ones."""

import json
import tracemalloc
from contextlib import closing, suppress

import pytest
import zstandard
from cache_fixtures import TEAM, Machine, key, noise
from hypothesis import given
from hypothesis import strategies as st

from pkgeval_store import BadTree, Entry, Result, directory
from pkgeval_store.cache.backend import Name
from pkgeval_store.cache.errors import Damaged
from pkgeval_store.cache.layout import LARGE, MAX_BYTES
from pkgeval_store.cache.packs import unpack
from pkgeval_store.cache.record import MAX_SIZE, Content, Record
from pkgeval_store.wire import field, fields
from raw_trees import named, nested

FILE = named(b"text")
RECORD = Record.of(
    key(1), Result(FILE, keys=(key(2),)), {FILE: Content(packs=(Name("cas", key(3), 13),))}
).signed(TEAM, frozenset({"below"}))


@st.composite
def damaged(draw, data):
    start = draw(st.integers(0, len(data)))
    return data[:start] + draw(st.binary(max_size=4)) + data[start + draw(st.sampled_from([0, 1, 4, 9999])) :]


def test_the_statement_is_stable_and_the_record_names_its_packs():
    assert RECORD.statement.decode() == (
        f'{{"contents":[{{"inline":"","packs":[["{key(3)}",13]],"singles":[]}}],"entry":["file","{FILE.hash}",4],'
        f'"format":1,"key":"{key(1)}","keys":["{key(2)}"],"log":null,"others":[]}}'
    )
    assert RECORD.signatures[0].value == TEAM.sign(b'pkgeval cache statement\n["below"]\n' + RECORD.statement)
    pack, signatures, statement = (dict(fields(file)) for _, file in fields(RECORD.encode()))
    assert pack == {1: f"packs/{key(3)}".encode(), 2: directory.encode_digest(Entry("file", key(3), 13))}
    for file in (signatures, statement):
        assert directory.decode_digest("file", file[2]) == named(file[5])


def test_a_server_may_reorder_a_record_and_add_to_it():
    rewritten = b"".join(field(*item) for item in reversed(list(fields(RECORD.encode()))))
    assert Record.decode(field(9, field(1, b"worker")) + rewritten) == RECORD


@given(damaged(RECORD.encode()))
def test_a_damaged_record_never_says_anything_new(data):
    with suppress(Damaged):
        if (record := Record.decode(data)) and record.valid_signatures({TEAM.id}):
            assert record == RECORD


JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["", "link", "dir", "\ud800", "../x", key(4)]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["inline", "packs"]), inner),
    max_leaves=6,
)


@given(st.sampled_from(sorted(json.loads(RECORD.statement))), JSON)
def test_a_statement_of_any_shape_is_refused_or_fit_for_the_store(name, value):
    statement = json.dumps(json.loads(RECORD.statement) | {name: value}).encode()
    with suppress(Damaged):
        if record := Record.decode(RECORD._replace(statement=statement).encode()):
            assert Result.decode(record.result.encode()) == record.result
            assert all(map(directory.is_digest, [record.key, *record.result.keys]))


INNER = directory.encode({"b": named(b"second")})
OUTER = directory.encode({"a": FILE, "d": named(INNER, "dir")})
STREAM = OUTER + INNER + b"text" + b"second"


@given(damaged(STREAM).map(zstandard.compress) | damaged(zstandard.compress(STREAM)))
def test_a_damaged_pack_stores_only_blobs_of_its_entry(tmp_path_factory, pack):
    files = {FILE.hash, named(b"second").hash}
    with closing(Machine(tmp_path_factory.getbasetemp() / "damaged-packs")) as machine:
        machine.store.index.query("DELETE FROM blobs")
        try:
            unpack(machine.store, named(OUTER, "dir"), Content(pack), link=None)
        except (Damaged, BadTree):
            assert machine.blobs() <= files
        else:
            assert machine.blobs() == files | {named(OUTER).hash, named(INNER).hash}


def listed(*names):
    listing = b"".join(field(1, field(1, name) + field(2, directory.encode_digest(FILE))) for name in names)
    return named(listing, "dir"), listing + b"text"


LONG_LINK = field(3, field(1, b"a") + field(2, b"x" * 5000))
HOSTILE = {
    "parent": (listed(b".."), "can't be a file's name"),
    "absolute": (listed(b"/x"), "can't be a file's name"),
    "through a link": (listed(b"link/x"), "can't be a file's name"),
    "repeated": (listed(b"x", b"x"), "twice"),
    "deep": (nested(5000, "d"), "levels deep"),
    "many paths": (nested(60, "ab"), "expands to more than"),
    "many bytes": (nested(1, "ab", FILE._replace(size=1 << 36)), "expands to more than"),
    "long link": ((named(LONG_LINK, "dir"), LONG_LINK), "too long"),
    "huge listing": ((Entry("dir", key(0), 1 << 30), b"x"), "listings take more"),
    "other blob": ((FILE, b"evil"), "does not hold what"),
    "extra blob": ((FILE, b"textevil"), "holds more than"),
    "bomb": ((FILE, b"text" + bytes(20 << 20)), "holds more than"),
    "large bomb": ((named(bytes(2 << 20)), bytes(20 << 20)), "expands to more than"),
    "other large blob": ((named(noise(2 << 20)), bytes(2 << 20)), "does not hold what"),
}


@pytest.mark.parametrize("case", HOSTILE)
def test_hostile_content_is_refused_even_on_a_trusted_word(server, puller, case):
    (entry, stream), cause = HOSTILE[case]
    pack = zstandard.compress(stream)
    name = Name("cas", *named(pack)[1:])
    content = Content(singles=(name,)) if "large" in case else Content(packs=(name,))
    record = Record.of(key(1), Result(entry), {entry: content}).signed(TEAM, frozenset())
    server.files |= {f"/ac/{key(1)}": record.encode(), f"/{name.path}": pack}
    assert not puller.open(server.url).pull(key(1), entry)
    [warning] = puller.warnings
    assert cause in warning
    assert puller.blobs() <= {FILE.hash}


def test_a_pack_that_runs_on_is_cut_off(server, pusher, puller):
    result = Result(pusher.file(noise(9000)))
    pusher.open(server.url).push(key(1), result, TEAM)
    server.files[server.asked("PUT", "cas")[0]] += bytes(20 << 20)
    assert not puller.open(server.url).pull(key(1), result.entry)
    assert sum(puller.downloads) < 1 << 20


@pytest.mark.parametrize("part", [b"statement", b"signatures", b"fields", b"inner fields"])
def test_a_record_of_countless_small_values_is_refused_before_they_are_held(part):
    many = 8_000_000
    inline = field(1, part) + field(5, b"[" + b"[]," * many + b"[]]")
    extra = {b"fields": field(9, 1) * many, b"inner fields": field(2, field(9, 1) * many)}
    data = RECORD.encode() + extra.get(part, field(2, inline))
    tracemalloc.start()
    try:
        with pytest.raises(Damaged):
            Record.decode(data)
        assert tracemalloc.get_traced_memory()[1] < 4 * len(data)
    finally:
        tracemalloc.stop()


def test_the_record_of_the_largest_tree_is_within_the_limits():
    singles = tuple(Name("cas", key(n), LARGE) for n in range(MAX_BYTES // LARGE))
    record = Record.of(key(1), Result(FILE), {FILE: Content(singles=singles)})
    assert len(data := record.encode()) <= MAX_SIZE and Record.decode(data) == record
