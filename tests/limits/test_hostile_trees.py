"""An archive or a cached tree that would lead outside or fill the machine, through the real command."""

import gzip
import tarfile

import pytest
import zstandard

from inputs.input_fixtures import member, symlink, tar, toml, zipped
from pkgeval_store import Result, directory
from pkgeval_store.cache.record import Content, Record
from pkgeval_store.cache.signing import SecretKey
from pkgeval_store.wire import field
from raw_trees import named, nested

CAPPED = ["prlimit", f"--data={400 << 20}", f"--fsize={64 << 20}", "--cpu=30"]
ARCHIVES = {
    "dots": (lambda outside: tar({"../" * 40 + f"{outside}/x": b""}), "leads outside"),
    "dots in a zip": (lambda outside: zipped({"../" * 40 + f"{outside}/x": b""}), "leads outside"),
    "absolute": (lambda outside: tar({f"{outside}/x": b""}), "leads outside"),
    "repeated": (lambda _: tar([member("a", b"1"), member("./a", b"2")]), "occurs twice"),
    "through a link": (lambda outside: tar([symlink("a", str(outside)), member("a/x")]), "a symbolic link"),
    "deep": (lambda _: tar({"d/" * 5000 + "x": b""}), "levels deep"),
    "huge": (
        lambda _: gzip.compress(member("big", size=1 << 40)[0].tobuf(tarfile.GNU_FORMAT)),
        "expands to more than",
    ),
    "many folders": (
        lambda _: tar({f"{n}/" + "d/" * 98 + "x": b"" for n in range(2600)}, "gz"),
        "250,000 folders",
    ),
}


@pytest.mark.parametrize("case", ARCHIVES)
def test_an_archive_is_refused(project, tmp_path, case):
    (outside := tmp_path / "outside").mkdir()
    make, cause = ARCHIVES[case]
    project.write({"a": make(outside), "flake-like.toml": toml(thing={"path": "a", "unpack": True})})
    project.recipes("@recipe\ndef it(ctx):\n    return source('thing')")
    message = project.run("build", "it", code=1, prefix=CAPPED).stderr
    assert "cannot lock input 'thing'" in message and cause in message
    assert not list(outside.iterdir())
    assert not (project.root / "flake-like.lock").exists()


def listed(*nodes):
    listing = b"".join(field(group, field(1, name) + field(2, content)) for group, name, content in nodes)
    return named(listing, "dir"), listing + b"x"


FILE = directory.encode_digest(named(b"x"))
TREES = {
    "dots": (lambda outside: listed((1, b"../" * 20 + bytes(outside / "x"), FILE)), "can't be a file's name"),
    "absolute": (lambda outside: listed((1, bytes(outside / "x"), FILE)), "can't be a file's name"),
    "repeated": (lambda _: listed((1, b"a", FILE), (1, b"a", FILE)), "twice"),
    "through a link": (
        lambda outside: listed((1, b"a/x", FILE), (3, b"a", bytes(outside))),
        "can't be a file's name",
    ),
    "deep": (lambda _: nested(5000, "d"), "levels deep"),
    "huge": (lambda _: nested(60, "ab"), "expands to more than"),
}


@pytest.mark.parametrize("case", TREES)
def test_a_cached_tree_is_refused_even_on_a_trusted_word(make_project, tmp_path, case):
    (outside := tmp_path / "outside").mkdir()
    (key := SecretKey("team", b"t" * 32)).save(tmp_path / "key")
    ci, dev, cache = make_project("ci"), make_project("dev"), tmp_path / "cache"
    for project in (ci, dev):
        project.recipes("""@recipe\ndef it(ctx):\n    return sh('printf sound > "$out"')""")
    ci.run("push", "it", "--cache", cache.as_uri(), "--key", tmp_path / "key")
    make, cause = TREES[case]
    tree, stream = make(outside)
    for path in filter(lambda path: path.is_file(), (cache / "ac").rglob("*")):
        if (record := Record.decode(path.read_bytes())).result.entry == named(b"sound"):
            hostile = Record.of(record.key, Result(tree), {tree: Content(zstandard.compress(stream))})
            path.unlink()
            path.write_bytes(hostile.signed(key, frozenset()).encode())
    built = dev.build("it", "--cache", cache.as_uri(), "--trust", key.public, prefix=CAPPED)
    assert cause in built.stderr and built.stderr.count("warning") == 1
    assert (built.ran, built.text) == (1, "sound")
    assert not list(outside.iterdir())
