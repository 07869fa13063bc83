"""The benchmark APK: cold, with nothing to do, after an edit to a C++ file, and after one to a recipe.

cold    `fetch` into an empty store, and then `build`; one sample. The other parts, and `cache`, use that store.
no-op   Medians of the build and of `python -c pass`, taken in turns.
edit    With `--override-input tensorflow=PATH`, one file gains a constant that reaches the APK. "Alone" is Ninja
        running that build's own compile and link commands (replay.py). Medians of three.
recipe  In a copy of the collection, a recipe gains a comment. The figure is the whole build: evaluating, hashing, and
        finding that no step need run.
"""

import os
import shutil
import time

from benchmarks.bench import Bench
from benchmarks.edits import compiled, editing, steps_that_ran
from benchmarks.process import Word, require
from benchmarks.product import CHECKOUT, Build, Pkgeval
from benchmarks.replay import Replay
from benchmarks.tables import MB, at_most, count, goals, seconds, size, times


def warm(bench: Bench) -> Pkgeval:
    """The command on a store that holds the target."""
    store = bench.options.store
    require(store.exists(), f"there is no {store}; run apk.cold first, or name a store with --store")
    _build(bench, pkgeval := bench.pkgeval.on(store))
    return pkgeval


def _build(bench: Bench, pkgeval: Pkgeval, *flags: Word) -> Build:
    return pkgeval.build(bench.options.apk, "--locked", "-o", bench.scratch / "result", *flags)


def cold(bench: Bench) -> str:
    store = bench.options.store
    require(not store.exists(), f"a cold build needs an empty store; remove {store}")
    fetch = bench.pkgeval.on(store).run("fetch", bench.options.apk, "--locked")
    bench.note("cold: fetch", fetch.seconds)
    built = _build(bench, bench.pkgeval.on(store))
    bench.note("cold: build", built.run.seconds)
    memory = bench.note("cold: own memory", max(fetch.own_memory, built.run.own_memory))
    rows = [
        ("cold: fetching, unpacking and evaluating", seconds(fetch.seconds)),
        (f"cold: building, in {count(built.ran)} steps", seconds(built.run.seconds)),
        at_most("cold: in all", fetch.seconds + built.run.seconds, 12 * 60, seconds),
        at_most("cold: peak memory of pkgeval's own process", memory, 300 * MB, size),
    ]
    (bench.options.folder / "apk-cold.log").write_text(built.run.stderr)  # each step's time, for tuning
    return f"{goals(rows)}\nThe result has {size(built.path.stat().st_size)}, and the SHA-256 `{built.digest}`.\n"


def no_op(bench: Bench) -> str:
    pkgeval = warm(bench)

    def build() -> float:
        bench.note("Python's start", pkgeval.python_start())
        built = _build(bench, pkgeval)
        require(not built.ran, "a second build ran steps")
        return built.run.seconds

    ours, python = bench.repeat("no-op", build), bench.medians["Python's start"]
    return goals(
        [
            ("no-op", seconds(ours)),
            ("Python's bare start", seconds(python)),
            at_most("no-op: time against Python's start", ours / python, 3, times),
        ]
    )


def edit(bench: Bench) -> str:
    pkgeval, tensorflow = warm(bench), bench.tools.tensorflow
    path, override = tensorflow / bench.options.edit, ("--override-input", f"tensorflow={tensorflow}")
    builds = [_build(bench, pkgeval, *override)]
    with editing(path) as change:

        def build() -> float:
            change()
            builds.append(_build(bench, pkgeval, *override))
            require(builds[-1].digest != builds[-2].digest, f"the edit to {path} did not reach the result")
            return builds[-1].run.seconds

        ours = bench.repeat("one edit", build, 3)
        labels = {label for label in builds[-1].labels if label.startswith(("compile ", "link lib"))}
        overrides = {"tensorflow": str(tensorflow)}
        replay = Replay(
            pkgeval,
            bench.options.apk,
            bench.tools,
            bench.scratch,
            overrides=overrides,
            wanted=labels.__contains__,
        )
    require(replay.steps == len(labels), "two steps have one label")
    os.sync()
    alone = bench.repeat("one edit: compile and link", replay.run, 3)
    rows = [
        (f"`{path.name}`: its compile and link alone", seconds(alone)),
        at_most("one edit: to the signed APK (goal: 1.5x that, plus 1 s)", ours, 1.5 * alone + 1, seconds),
        compiled(builds[-1], path),
    ]
    return f"{goals(rows)}\n{steps_that_ran(builds[-1])}"


def recipe(bench: Bench) -> str:
    pkgeval = warm(bench).at(project := bench.scratch / "collection")
    for name in ("recipes", "native"):
        shutil.copytree(CHECKOUT / name, project / name)
    for name in ("flake-like.toml", "flake-like.lock"):
        shutil.copy(CHECKOUT / name, project)

    def build() -> float:
        with open(project / "recipes/tflite/rules.py", "a") as module:
            module.write(f"# {time.time_ns()}\n")
        built = _build(bench, pkgeval)
        require(not built.ran, "a comment in a recipe made steps run")
        return built.run.seconds

    ours = bench.repeat("recipe edit", build, 5)
    return goals([at_most("an edit to a recipe: evaluation, and the rest of that build", ours, 1, seconds)])


PARTS = {"cold": cold, "no-op": no_op, "edit": edit, "recipe": recipe}
