"""Starlark, packages, and what is loaded."""

import pytest
from bazel_fixtures import NOTE, assert_refused, files_in

EXPRESSIONS = {
    '["%s_%d" % (x, n) for x in ["a", "b"] for n in range(2) if n]': ["a_1", "b_1"],
    '{key: len(key) for key in ["ab"]}.items()[0][1]': 2,
    '{"a": 1}.keys() + {"b": 2}.values()': ["a", 2],
    '"%s %r" % (["x"], "y")': '["x"] "y"',
    '"{} {k}".format({"a": None}, k = ("b",))': '{"a": None} ("b",)',
    '[type(x) for x in ("", [], {}, (), 1, None, select({"a": 1}), depset(), struct())]': [
        *("string", "list", "dict", "tuple", "int", "NoneType", "select", "depset", "struct")
    ],
    'reversed("ab".elems()) + zip([1], [2])[:0] + [enumerate(["c"])[0][1]]': ["b", "a", "c"],
    'hash("hello")': 99162322,
    "depset([1], transitive = [depset([2, 1])]).to_list()": [2, 1],
    "json.encode(struct(b = [1], a = True))": '{"a":true,"b":[1]}',
    '[hasattr(struct(a = 1), "b"), getattr(struct(), "b", 3), 7 % 4]': [False, 3, 3],
    '[Label("//x/y").name, Label("@r//x:z").workspace_root]': ["y", "external/r"],
    "formatted()": '["x"]',
    "Info(size = 4).size": 4,
}


def test_expressions_mean_what_they_do_in_starlark(workspace):
    defs = 'Info = provider(fields = ["size"])\ndef formatted():\n  s = "%s"\n  s %= ["x"]\n  return s\n'
    workspace.write({"defs.bzl": defs})
    found = workspace.note(f"[{', '.join(EXPRESSIONS)}]", 'load(":defs.bzl", "Info", "formatted")')
    assert dict(zip(EXPRESSIONS, found, strict=True)) == EXPRESSIONS


def test_macros_declare_targets_in_their_callers_package(workspace):
    workspace.write(
        {
            "tools/BUILD": "",
            "tools/names.bzl": 'SUFFIXES = ["", "_plus"]',
            "tools/defs.bzl": f"""
                {NOTE}
                load(":names.bzl", ENDS = "SUFFIXES", "SUFFIXES")

                def notes(name, **more):
                    for end in ENDS:
                        known = [(r["name"], r["kind"], len(r["tags"])) for r in native.existing_rules().values()]
                        here = [native.package_name(), native.repository_name(), Label(":x").package]
                        note(name = name + end, value = here + known + more.keys())
                """,
            "app/BUILD.bazel": 'load("//tools:defs.bzl", make = "notes")\nmake("n", extra = 1)',
            "app/BUILD": 'fail("BUILD.bazel comes first")',
        }
    )
    assert workspace.values("//app:n", "//app:n_plus") == [
        ["app", "@", "tools", "extra"],
        ["app", "@", "tools", ["n", "note", 0], "extra"],
    ]


def test_a_glob_stays_in_its_package_and_follows_new_files(workspace):
    names = ["a.txt", "skip.txt", "other.txt", "[x].txt", "deep/er/b.txt", "inner/BUILD", "inner/c.txt"]
    workspace.write({f"p/{name}": "" for name in names})
    patterns = 'glob(["**/*.txt", "absent"], exclude = ["skip.txt", "//a:label", "o*"]) + glob(["[x].txt"])'
    workspace.write({"p/BUILD": f'filegroup(name = "p", srcs = {patterns})'})
    assert files_in(workspace.build("//p").path) == ["p/[x].txt", "p/a.txt", "p/deep/er/b.txt"]
    workspace.write({"p/new.txt": ""})
    assert "p/new.txt" in files_in(workspace.build("//p").path)


def test_only_what_the_target_needs_is_loaded(workspace):
    workspace.write(
        {
            "broken/BUILD": "this is not Starlark",
            "a.txt": "a",
            "BUILD": """
                load("@rules_apple//apple:ios.bzl", "ios_application", "versions")
                ios_application(name = "ios", minimum = versions.oldest + ".0")
                py_library(name = "python", deps = ["@pypi//numpy"])
                filegroup(name = "other", srcs = ["//broken", "absent.txt"])
                srcs = select({"@platforms//os:ios": ["//broken"], "//conditions:default": ["a.txt"]})
                filegroup(name = "files", srcs = srcs)
                alias(name = "a", actual = ":files")
                """,
        }
    )
    assert workspace.build("//:a").text == "a"


def test_importing_everything_does_not_load_the_importer(warm_project):
    warm_project.recipes("@recipe\ndef loaded(ctx):\n    return text(str('api' in vars(bazel)))")
    assert warm_project.build("loaded").text == "False"


def test_importing_the_collections_recipes_does_not_load_the_importer(warm_project):
    warm_project.recipes("""
        import collection.flex.android

        @recipe
        def loaded(ctx):
            return text(str(not {'api', 'target'}.isdisjoint(vars(bazel))))
    """)
    assert warm_project.build("loaded").text == "False"


@pytest.mark.parametrize(("start", "end"), [(b"\xef\xbb\xbf", b"\r\n"), (b"# caf\xe9\n", b" \t\n")])
def test_odd_bytes_change_nothing(workspace, start, end):
    lines = [NOTE.encode(), b"note(", b'\tname="n", value = """a', b'b""".split())']
    workspace.write({"BUILD": start + end.join(lines)})
    assert workspace.values("//:n") == [["a", "b"]]


def test_an_error_names_its_line_and_how_it_was_reached(workspace):
    workspace.write(
        {
            "BUILD": '\nfilegroup(name = "a", srcs = ["//lib"])',
            "lib/BUILD": 'load(":defs.bzl", "broken")\n\nbroken()',
            "lib/defs.bzl": 'def broken():\n    fail("no", "way")',
        }
    )
    assert workspace.error().splitlines()[:3] == [
        "error: lib/defs.bzl:2: no way",
        "  from lib/BUILD:3",
        "  needed by //:a (BUILD:2)",
    ]


def test_a_chain_that_is_too_long_is_refused_briefly(workspace):
    workspace.write({"BUILD": '[alias(name = "a%d" % n, actual = "a%d" % (n + 1)) for n in range(4000)]'})
    said = workspace.error("//:a0")
    assert "nested more than 3000 deep" in said and len(said.splitlines()) < 50


def test_faults_in_starlark_are_located(workspace):
    workspace.write(
        {
            "BUILD": "",
            "defs.bzl": "LIST = [1]\n_HIDDEN = 1\ndef forever():\n    forever()",
            "one.bzl": 'load(":two.bzl", "b")',
            "two.bzl": 'load(":one.bzl", "a")',
            "early.bzl": 'native.filegroup(name = "x")',
            "closed.bzl": 'visibility(["//friends/..."])\nx = 1',
            "relay.bzl": 'load(":defs.bzl", "LIST")',
        }
    )
    assert_refused(
        workspace,
        [
            ("\nx = (", "p/BUILD:2: '(' was never closed"),
            ("\n\nimport os", "p/BUILD:3: Starlark has no 'import'"),
            ("\nx = 2 ** 3", "p/BUILD:2: Starlark has no 'pow'"),
            ("x = ().__class__", "p/BUILD:1: the name '__class__' is reserved"),
            ("\nopen('x')", "p/BUILD:2: name 'open' is not defined"),
            ("x = {}['k']", 'p/BUILD:1: the dict has no key "k"'),
            ("x = 1\0", "p/BUILD:1: source code"),
            ("x = " + "[" * 500 + "]" * 500, "p/BUILD:1: too many nested"),
            ('load("//:defs.bzl", "LIST")\nLIST.append(2)', "p/BUILD:2: a value can't be changed"),
            ('load("//:defs.bzl", "_HIDDEN")', "p/BUILD:1: '_HIDDEN' is private to //:defs.bzl"),
            ('load("//:defs.bzl", "LISTS")', "does not define 'LISTS' | did you mean 'LIST'?"),
            ('load("//:relay.bzl", "LIST")', "//:relay.bzl does not define 'LIST'"),
            ('load("//:defs.bzl", "forever")\nforever()', "defs.bzl:4: a function calls itself without end"),
            ('load("//:absent.bzl", "x")', "p/BUILD:1: there is no file //:absent.bzl"),
            ('load("//:one.bzl", "a")', "load each other: //:one.bzl -> //:two.bzl -> //:one.bzl"),
            ('load("//:early.bzl", "x")', "early.bzl:1: this can be called only while a BUILD file loads"),
            ('load("//:closed.bzl", "x")', "p/BUILD:1: //:closed.bzl is not visible from here"),
            ('glob(["*.x"], allow_empty = False)', "p/BUILD:1: the glob ['*.x'] matches nothing"),
            ('glob(["*"], exclude_directories = 0)', "exclude_directories = 0 is not supported"),
        ],
    )


def test_what_is_wrong_or_unsupported_is_named_with_its_label(workspace):
    workspace.write(
        {
            "BUILD": "",
            "defs.bzl": "custom = rule(lambda ctx: [DefaultInfo()])",
            "outer/BUILD": "",
            "outer/inner/BUILD": "",
            "outer/inner/x": "",
        }
    )
    group = 'filegroup(name = "a", srcs = [%s])'
    assert_refused(
        workspace,
        [
            ('\npy_library(name = "a")', "p/BUILD:2: //p:a: the rule py_library is not supported | replace"),
            (
                'load("//:defs.bzl", "custom")\ncustom(name = "a")',
                "p/BUILD:2: //p:a: custom is a custom rule",
            ),
            ('load("@r//:d.bzl", "m")\nm(name = "a")', "p/BUILD:2: //p:a: 'm' is not known"),
            ('load("@r//:d.bzl", "m")\n' + group % "m()", "p/BUILD:2: //p:a: 'm' is not known"),
            ('load("@r//:d.bzl", "m")\nm(name = "b")', "a macro that was not run may declare it"),
            ('filegroup(name = "a", src = ["x"])', "attribute 'src' is not supported | did you mean 'srcs'?"),
            (group % '"@zlib//:z"', "p/BUILD:1: //p:a: @zlib//:z is in the repository @zlib, which is not"),
            (group % '"gone.txt"', "p/BUILD:1: //p:a: there is no target or file //p:gone.txt"),
            (group % '"//nowhere"', "there is no package for //nowhere:nowhere"),
            (group % '"//outer:inner/x"', "reaches into another package | write //outer/inner:x"),
            (group % '"../x"', "p/BUILD:1: //p:a: '../x' is not a valid label"),
            (group % "3", "p/BUILD:1: //p:a: expected a label, not 3"),
            (group % '":b"' + '\nalias(name = "b", actual = ":a")', "need each other: a -> b -> a"),
            (group % "" + "\n" + group % "", "p/BUILD:2: 'a' is declared twice | the other is at p/BUILD:1"),
            ("filegroup()", "p/BUILD:1: filegroup needs a name"),
            ('filegroup("a")', "p/BUILD:1: filegroup takes only keywords"),
        ],
    )


def test_visibility_is_enforced(workspace):
    workspace.write(
        {
            "lib/open.txt": "",
            "lib/closed.txt": "",
            "lib/BUILD": """
                exports_files(["open.txt"])
                package_group(name = "friends", packages = ["//app/...", "-//app/far"], includes = [":more"])
                package_group(name = "more", packages = ["//other"])
                filegroup(name = "private", srcs = ["closed.txt"])
                filegroup(name = "public", srcs = [":private"], visibility = ["//visibility:public"])
                filegroup(name = "pkg", visibility = ["//app:__pkg__"])
                filegroup(name = "below", visibility = ["//app:__subpackages__"])
                filegroup(name = "group", visibility = [":friends"])
                filegroup(name = "testing", testonly = True, visibility = ["//visibility:public"])
                """,
            "shared/BUILD": 'package(default_visibility = ["//other:__pkg__"])\nfilegroup(name = "default")',
        }
    )
    names = ["private", "public", "pkg", "below", "group", "testing", "open.txt", "closed.txt"]
    labels = [*(f"//lib:{name}" for name in names), "//shared:default"]
    allowed = {
        "app": {"public", "open.txt", "pkg", "below", "group"},
        "app/far": {"public", "open.txt", "below"},
        "other": {"public", "open.txt", "group", "default"},
    }
    users = f'[filegroup(name = label.split(":")[1], srcs = [label]) for label in {labels}]'
    workspace.write({f"{package}/BUILD": users for package in allowed})
    pairs = [(package, label.split(":")[1]) for package in allowed for label in labels]
    said = dict(zip(pairs, workspace.refusals(*(f"//{p}:{name}" for p, name in pairs)), strict=True))
    assert {
        package: {n for p, n in pairs if p == package and not said[p, n]} for package in allowed
    } == allowed
    assert said["app", "private"] == (
        "app/BUILD:1: //app:private: //lib:private is not visible from here"
        " | add //app:__pkg__ to its visibility, at lib/BUILD:5"
    )
    assert "//lib:testing is testonly" in said["app", "testing"]
