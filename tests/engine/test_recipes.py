"""The recipe language: variants, options, platforms, overrides and imports."""

import json
import os

import pytest

LIBRARY = """
    @recipe(version="1.3", license="Zlib")
    def zlib(ctx, *, level: int = 6):
        '''Squeezes.

        At length.'''
        return text(f"zlib{level}@{ctx.target.cpu} ")
    @recipe
    def zlib_ng(ctx, *, level: int = 1):
        return text(f"ng{level} ")
    @recipe
    def wrapped(ctx, *, level: int = 6):
        return sh('{ printf "wrapped "; cat "$z"; } > "$out"', z=zlib(level=level))
    @recipe
    def png(ctx):
        return sh('cp "$z" "$out"', z=zlib(level=9))
    @recipe
    def app(ctx):
        return sh('cat $parts > "$out"', parts=[zlib, png])
"""


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("app()", "zlib6@x86_64 zlib9@x86_64 "),
        ("app.on('android-arm')", "zlib6@arm zlib9@arm "),
        ("app.override({zlib: zlib_ng})", "ng1 ng9 "),
        ("app.override({zlib: zlib(level=2)})", "zlib2@x86_64 zlib2@x86_64 "),
        ("app.override({zlib(level=9): zlib_ng})", "zlib6@x86_64 ng1 "),
        ("app.override({zlib: wrapped})", "wrapped zlib6@x86_64 wrapped zlib9@x86_64 "),
        ("app.override({png: text('plain')})", "zlib6@x86_64 plain"),
        ("app.override({zlib: wrapped}).override({zlib: zlib_ng})", "ng1 ng9 "),
    ],
)
def test_variants_and_overrides(project, expression, expected):
    project.recipes(f"{LIBRARY}\n    it = {expression}")
    built = project.build("it", "app")
    assert [path.read_text() for path in built.paths] == [expected, "zlib6@x86_64 zlib9@x86_64 "]


def test_list_and_show(project):
    project.recipes(LIBRARY)
    project.write(
        {"recipes/more.py": "from .main import app, zlib\nsmall = zlib(level=1)\n_hidden = zlib(level=2)"}
    )
    listed = json.loads(project.run("list", "--json").stdout)
    assert [t["name"] for t in listed if t["project"] == "demo"] == [
        "app",
        "png",
        "small",
        "wrapped",
        "zlib",
        "zlib_ng",
    ]
    assert "benchmark_model" in [target["name"] for target in listed]
    assert " Squeezes.\n" in project.run("list").stdout
    assert "level=1" in project.run("show", "small").stdout
    before = json.loads(project.run("show", "app", "--json").stdout)
    assert (before["built"], before["steps"], before["inputs"]) == (False, 3, ["busybox"])
    project.build("app")
    assert json.loads(project.run("show", "app", "--json").stdout) == {**before, "built": True}


def test_options_and_the_platform_come_from_the_command_line(project):
    project.write(
        {"flake-like.toml": '[options]\nfast = false\nn = 1\nnames = ["a"]\nmodels = { files = [] }\n'}
    )
    project.write({"sub/m.bin": "one"})
    project.recipes("""
        @recipe
        def it(ctx):
            o = ctx.options
            seen = repr([o.fast, o["n"], o.names, ctx.target.os])
            return sh('{ echo "$s"; cat $m /dev/null; } > "$out"', m=o.models, s=seen)
    """)
    assert project.build("it").text == "[False, 1, ['a'], 'linux']\n"
    flags = ["--set", "fast=true", "--set=n=3", "--set", "names=x,y", "--target", "android-arm64"]
    assert project.build("it", *flags).text == "[True, 3, ['x', 'y'], 'android']\n"
    for content in ("one", "two"):
        project.write({"sub/m.bin": content})
        assert project.build("it", "--set", "models=m.bin", cwd=project.root / "sub").text.endswith(content)
    assert "did you mean 'fast'" in project.run("build", "it", "--set", "fats=1", code=2).stderr
    assert (
        "did you mean 'android-arm64'"
        in project.run("build", "it", "--target", "android-arm46", code=2).stderr
    )


def test_a_projects_names_shadow_the_collections(project):
    project.recipes("""
        from collection import shell
        @recipe
        def sh_toolchain(ctx):
            return tree({"": shell.sh_toolchain, "motto": text("ours")})
        @recipe
        def it(ctx):
            return sh('cp /motto "$out"')
    """)
    assert project.build("it").text == "ours"


def test_another_projects_recipes_can_be_imported(make_project):
    other, project = make_project("other"), make_project("project")
    other.write(
        {"flake-like.toml": '[project]\nname = "other"\n[options]\nword = "theirs"', "a.txt": "other's "}
    )
    other.write({"recipes/names.py": "NAME = 'a.txt'"})
    other.recipes("""
        from recipes.names import NAME
        @recipe
        def base(ctx):
            return sh('{ cat "$a"; printf $w; } > "$out"', a=file(NAME), w=ctx.options.word)
    """)
    project.write({"flake-like.toml": '[inputs]\nother = { path = "../other" }', "a.txt": b" own"})
    project.recipes("""
        from other.main import base
        @recipe
        def it(ctx):
            return sh('cat $parts > "$out"', parts=[base, file("a.txt")])
    """)
    assert project.build("it").text == "other's theirs own"
    other.write({"a.txt": "edited "})
    project.write({"flake-like.toml": '[inputs]\nother = { path = "../other" }\n[options]\nword = "ours"'})
    assert project.build("it").text == "edited ours own"


def test_globs(project):
    names = [
        "a.c",
        "a.h",
        ".hidden.c",
        "src/b.c",
        "src/b_test.c",
        "src/deep/er/c.c",
        "src/skip/d.c",
        "x[1].c",
    ]
    project.write(dict.fromkeys(names, ""))
    (project.root / "src/link.c").symlink_to("../a.c")
    (project.root / "src/dangling.c").symlink_to("nowhere")
    (project.root / "src/loop").symlink_to(".")
    project.recipes("""
        @recipe
        def it(ctx):
            files = glob("src/**/*.c", exclude=["**/*_test.c", "src/skip/**"])
            files += glob("*.[ch]", "src/b.c", "absent/*")
            assert len(files) == len(list(files))
            return sh('cd "$files"; find . -type f | sort | xargs > "$out"', files=files)
    """)
    assert project.build("it").text == "./a.c ./a.h ./src/b.c ./src/deep/er/c.c ./src/link.c ./x[1].c\n"


def test_parts_of_an_output_are_taken_without_running_anything(project):
    project.recipes("""
        @recipe
        def made(ctx):
            return sh('mkdir -p "$out/d"; cd "$out"; echo a > d/a.h; echo b > d/b.c; ln -s d/b.c l')
        @recipe
        def it(ctx):
            headers = artifact(made).filter("**/*.h")
            return tree([("", headers), ("d/x", made / "l"), ("d/x", text("wins"))], overlay=True)
    """)
    built = project.build("it")
    assert built.ran == 1
    assert {path.name: path.read_text() for path in (built.path / "d").iterdir()} == {
        "a.h": "a\n",
        "x": "wins",
    }


def test_a_recipe_that_reads_a_file_follows_it(project):
    project.recipes("""
        @recipe
        def it(ctx):
            return text(file("v").read_text() if file("v").exists() else "none")
    """)
    assert project.build("it").text == "none"
    for content in ("1", "2"):
        project.write({"v": content})
        assert project.build("it").text == content


def test_a_recipe_saved_on_windows(project):
    source = 'from pkgeval import *\n@recipe\ndef it(ctx):\n    return sh("""\n\techo é > "$out"\n""")\n'
    project.write({"recipes/main.py": source.encode()})
    assert project.build("it").text == "é\n"
    project.write({"recipes/main.py": source.replace("\n", "\r\n").encode("utf-8-sig")})
    assert project.build("it").ran == 0


def test_long_chains(project):
    project.recipes("""
        @recipe
        def chain(ctx, *, n: int = 2500):
            return tree({"": chain(n=n - 1)}) if n else tree({"end": text("end")})
    """)
    assert (project.build("chain").path / "end").read_text() == "end"


def test_sets_keep_their_order_and_the_environment_is_empty(project):
    source = """
        import os
        @recipe
        def part(ctx, *, n: int = 0):
            return text(str(n))
        @recipe
        def it(ctx):
            parts = [*{part(n=n) for n in range(9)}, *{text(c) for c in "abcdefgh"}]
            return sh('{ cat $parts; echo "$e"; } > "$out"', parts=parts, e=os.environ.get("HOME", "unset"))
    """
    project.recipes(source)
    assert project.build("it").text.endswith("unset\n")
    project.recipes(source + "    # evaluated again")
    assert project.build("it").ran == 0


def test_a_recipe_reads_a_part_of_a_file_of_any_size(project):
    project.write({"huge": "start", "pinned": "x" * (2**20 - 2) + "across"})
    project.write(
        {
            "flake-like.toml": '[project]\nname = "demo"\n[inputs]\npinned = { path = "pinned", executable = true }'
        }
    )
    project.recipes("""
        @recipe
        def it(ctx):
            huge, pinned = file("huge"), source("pinned")
            parts = [huge.read_bytes(1, 3), huge.read_bytes((8 << 30) - 1, 9), huge.read_bytes(9 << 30, 1)]
            return text(repr([*parts, pinned.read_bytes(2**20 - 2, 5), pinned.read_bytes(2**20)]))
    """)
    os.truncate(project.root / "huge", 8 << 30)
    assert project.build("it").text == repr([b"tar", b"\0", b"", b"acros", b"ross"])
    with open(project.root / "huge", "r+b") as stream:
        stream.write(b"shirt")
    assert project.build("it").text.startswith("[b'hir'")


def test_an_option_may_name_fewer_files_than_a_recipe_read_last_time(project):
    manifest = '[project]\nname = "demo"\n[options]\nnotes = { files = [] }'
    project.write({"flake-like.toml": manifest, "a": "1", "b": "2"})
    project.recipes("""
        @recipe
        def it(ctx):
            return text("".join(note.read_text() for note in ctx.options["notes"]))
    """)
    for notes, expected in (("a,b", "12"), ("b", "2"), ("", "")):
        assert project.build("it", "--set", f"notes={notes}").text == expected
