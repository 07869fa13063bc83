"""Builds on a cluster, which is one buildbox-casd on loopback.

slots    64 slots, and steps that only wait. Each notes when it began and ended, so a slot counts as busy only while a
         step's own command runs: the server's staging counts against the client.
apk      The client's CPU for each action of the real graph, from a store that holds only the inputs. That includes
         hashing and uploading those, and the tiny steps that stay on this machine.
predict  Arithmetic on the two figures above, and on each step's time in the logs that apk.cold and flex leave. A build
         takes its critical path, plus the longer of the client's CPU time and the slots' share of the work.
"""

import re
import resource
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from typing import NamedTuple

from benchmarks.bench import Bench
from benchmarks.process import Word, require
from benchmarks.product import CHECKOUT, JOBS, Build, Pkgeval
from benchmarks.suites import flex
from benchmarks.tables import at_least, count, goals, percent, seconds, size, table
from pkgeval.evaluate.graph import Graph
from pkgeval.evaluate.workspace import Choices, Workspace
from pkgeval.execute.engine import Engine
from pkgeval_store import Store

SLOTS = 64
CORES = (64, 512)
OVERHEAD = 1.0
"""The seconds that a cluster is assumed to add to each action."""

_RECIPES = """\
from pkgeval import recipe, sh

NOW = "cut -d ' ' -f 1 /proc/uptime"


@recipe
def waited(ctx):
    script = f'echo $({{NOW}}; sleep {wait}; {{NOW}}) > "$out"'
    return sh('cat $times > "$out"', times=[sh(script, number=n) for n in range({steps})])
"""


class Shape(NamedTuple):
    """Of a graph on a cluster, in seconds, overhead included."""

    steps: int
    work: float
    path: float


def slots(bench: Bench) -> str:
    steps, wait = SLOTS * bench.options.rounds, bench.options.wait
    (project := bench.scratch / "project").joinpath("recipes").mkdir(parents=True)
    (project / "flake-like.toml").touch()
    (project / "recipes/wait.py").write_text(_RECIPES.format(steps=steps, wait=wait))
    pkgeval = bench.pkgeval.at(project).on(bench.scratch / "store")
    pkgeval.build("sh_toolchain", "--no-link")
    with _cluster(bench, SLOTS) as url:
        built, cpu = _build(pkgeval, "waited", "--executor", url)
    spans = [list(map(float, line.split())) for line in built.path.read_text().splitlines()]
    require(len(spans) == steps == built.ran - 1, "not every step ran")
    busy = sum(end - start for start, end in spans) / SLOTS
    share = bench.note("busy slots", busy / (max(map(max, spans)) - min(map(min, spans))))
    rows = [
        at_least(
            f"{count(steps)} steps of {seconds(wait)}: busy slots, first step to last", share, 0.9, percent
        ),
        (
            "the same, over the whole command",
            percent(bench.note("busy slots in all", busy / built.run.seconds)),
        ),
        ("the client's CPU for each action", seconds(bench.note("waiting: CPU", cpu / built.ran))),
        ("the client's peak memory", size(bench.note("waiting: memory", built.run.own_memory))),
    ]
    return goals(rows)


def apk(bench: Bench) -> str:
    target = bench.options.apk
    store = shutil.copytree(bench.tools.fetched_store(target), bench.scratch / "store", symlinks=True)
    with _cluster(bench, JOBS) as url:
        built, cpu = _build(bench.pkgeval.on(store), target, "--locked", "--executor", url)
    rows = [
        (
            f"{count(built.ran)} steps on {JOBS} slots",
            seconds(bench.note(f"{target}: time", built.run.seconds)),
        ),
        ("the client's CPU for each", seconds(bench.note(f"{target}: CPU", cpu / built.ran))),
        ("the client's peak memory", size(bench.note(f"{target}: memory", built.run.own_memory))),
        ("downloaded", size(built.downloaded)),
    ]
    return f"{goals(rows)}\nThe result has {size(built.path.stat().st_size)}, and the SHA-256 `{built.digest}`.\n"


def predict(bench: Bench) -> str:
    options, figures = bench.options, bench.medians
    cpu, share = figures.get(f"{options.apk}: CPU"), figures.get("busy slots")
    require(cpu and share, "run remote.slots and remote.apk first")
    assert cpu and share
    shapes = {options.apk: _shape(bench, options.apk, "apk-cold")}
    if (options.folder / "flex-all.log").exists():
        shapes[flex.TARGET] = _shape(bench, flex.TARGET, "apk-cold", "flex-few", "flex-all")
    rows = [
        (
            name,
            count(shape.steps),
            *map(seconds, (shape.work, shape.path)),
            *(seconds(shape.path + max(shape.steps * cpu, shape.work / (n * share))) for n in CORES),
        )
        for name, shape in shapes.items()
    ]
    head = ("prediction", "steps", "work", "critical path", *(f"on {n} cores" for n in CORES))
    return (
        f"{table(head, rows)}\nEach step takes {seconds(cpu)} of the client's CPU and {seconds(OVERHEAD)} more on "
        f"the cluster, and {percent(share)} of the slots are busy.\n"
    )


@contextmanager
def _cluster(bench: Bench, slots: int) -> Iterator[str]:
    script, folder = CHECKOUT / "scripts/cluster-tools/cluster.py", bench.scratch / "cluster"
    command = [sys.executable, str(script), "--alone", "--port=0", f"--slots={slots}", f"--folder={folder}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            require(url := process.stdout and process.stdout.readline().strip(), "the cluster did not start")
            yield str(url)
        finally:
            process.terminate()


def _build(pkgeval: Pkgeval, target: str, *flags: Word) -> tuple[Build, float]:
    """With its CPU seconds. The recipes are evaluated beforehand."""
    pkgeval.run("show", target)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    built = pkgeval.build(target, "--no-link", *flags)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return built, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _shape(bench: Bench, target: str, *logs: str) -> Shape:
    """A step that is in several logs has its time in the last."""
    graph, longest = _graph(bench, target), list[float]()
    times = {label: each for log in logs for label, each in _times(bench, log).items()}
    labels = set(map(graph.label, graph.steps))
    require(labels <= set(times), f"the logs lack steps of {target}; run apk.cold and flex again")
    for node, deps in enumerate(graph.deps):
        own = max(times[graph.label(node)]) if graph.is_step(node) else 0.0
        longest.append(own + max((longest[dep] for dep in deps), default=0.0))
    return Shape(len(graph.steps), sum(sum(times[label]) for label in labels), max(longest))


def _times(bench: Bench, name: str) -> dict[str, list[float]]:
    times, log = defaultdict[str, list[float]](list), bench.options.folder / f"{name}.log"
    lines = log.read_text() if log.exists() else ""
    for label, minutes, rest in re.findall(r"(?m)^\[\d+/\d+\] (.*) \((?:(\d+) min )?([\d.]+) s\)$", lines):
        times[label].append(60 * int(minutes or 0) + float(rest) + OVERHEAD)
    return times


def _graph(bench: Bench, target: str) -> Graph:
    with chdir(CHECKOUT), Store(bench.options.store) as store:
        engine = Engine(Workspace(store, Choices({}, {}, locked=True), lambda _: None))
        return engine.evaluate([target], "linux-x86_64").graph


PARTS = {"slots": slots, "apk": apk, "predict": predict}
