"""What a new user meets. These share a file, so that one worker installs the wheel for them all."""

import json
import re
import zipfile

import pytest
from pages import follow

from driver import CHECKOUT

SLIPS = """\
from pkgeval import android, cc, cmake, file, glob, recipe, sh
from recipes.greeting import greeting
from pkgeval import globe  # globe
from collection.tflite.libraries import tflite_framework
from collection.llvm import lvm  # lvm

@recipe(licence="MIT")  # licence
def licensed(ctx): ...

@recipe
def engine(ctx, *, simd: bool = True):
    return cc.library(src=glob("*.cc"), deps=[greeting])  # src

@recipe
def slips(ctx):
    cc.binary(deps=[engine(simd=False)], copt=["-O3"])  # copt
    cc.binary(deps=[engine(smid=False)])  # smid
    cc.test(deps=[engine], timout=3)  # timout
    cc.binary(deps=[tflite_framework, tflite_framework(fast=True)])  # fast
    cc.binary(srcs="main.cc")  # srcs
    cmake.package(file("zlib"), option={})  # option
    android.apk(manifest=file("a.xml"), resource=file("res"))  # resource
    return sh("true").nmaed("x")  # nmaed
"""
JNI_CALL = """
from collection.emulator import call_static
from pkgeval import recipe
from recipes.app import _jni

@recipe
def called(ctx):
    method = "com.example.app.MainActivity", "greeting", "(Ljava/lang/String;)Ljava/lang/String;"
    return call_static(_jni.on("android-arm64"), *method, "Ada")
"""


def test_the_tutorial(terminal):
    assert follow("tutorial.md", terminal) == []


@pytest.mark.parametrize("page", ["recipes.md", "packages.md", "from-nix.md"])
def test_a_pages_examples_run(terminal, page):
    terminal.write("flake-like.toml", "")
    examples = "".join(path.read_text() for path in (CHECKOUT / "examples").rglob("*.py"))
    for excerpt in follow(page, terminal):
        assert excerpt in examples
    assert list(terminal.folder.glob("recipes/*.py"))


def test_the_android_template_tests_and_builds_from_a_subfolder(terminal):
    terminal.run("pkgeval init --template android hello")
    assert not list(terminal.folder.rglob("*.pyc"))
    terminal.run("cd hello")
    terminal.run("mypy --strict recipes")
    terminal.write("recipes/called.py", JNI_CALL)
    terminal.run("cd jni")
    terminal.run("pkgeval build app called")
    with zipfile.ZipFile(terminal.folder / "result") as apk:
        assert {"classes.dex", "res/layout/main.xml", "lib/arm64-v8a/libapp.so"} < set(apk.namelist())
    assert (terminal.folder / "result-2").read_text().endswith("Hello, Ada!\n")
    assert "1 test: 1 passed" in terminal.run("pkgeval test")


def test_mypy_finds_each_slip_in_a_recipe_and_nothing_else(terminal):
    terminal.run("pkgeval init")
    terminal.write("recipes/slips.py", SLIPS)
    told = terminal.run("mypy --check-untyped-defs recipes", code=1)
    errors = {int(line): text for line, text in re.findall(r"(?m)^recipes/slips.py:(\d+): error: (.*)", told)}
    slips = {n: line.split("# ")[1] for n, line in enumerate(SLIPS.splitlines(), 1) if "# " in line}
    assert errors.keys() == slips.keys()
    assert "in 1 file" in told
    for line, word in slips.items():
        assert f'"{word}"' in errors[line]


def test_the_wheel_and_the_checkout_give_one_key(terminal, collection):
    """Otherwise they could share no cache. pip leaves bytecode in the collection, with its own path inside."""
    installed = json.loads(terminal.run("pkgeval show hello_apk --json"))
    checked_out = json.loads(collection.run("show", "hello_apk", "--json").stdout)
    assert installed["input_hash"] == checked_out["input_hash"]


def test_a_forgotten_cd_is_hinted_at(terminal):
    assert "run this in its folder" in terminal.run("pkgeval build app", code=2)
