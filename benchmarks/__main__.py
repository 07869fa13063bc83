"""Time pkgeval beside its peers. Prints Markdown, and appends the raw results to a JSON file."""

import argparse
import compileall
import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks import results
from benchmarks.bench import Bench
from benchmarks.process import Invalid, run
from benchmarks.product import CHECKOUT, JOBS, Pkgeval
from benchmarks.suites import apk, cache, flex, native, peers, remote, store
from benchmarks.tools import Tools

SUITES: dict[str, Mapping[str, Callable[[Bench], str]]] = {
    "peers": peers.PARTS,
    "apk": apk.PARTS,
    "cache": cache.PARTS,
    "flex": flex.PARTS,
    "store": store.PARTS,
    "native": native.PARTS,
    "remote": remote.PARTS,
}


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def _absolute(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _parts(text: str) -> list[tuple[str, str]]:
    found = [(s, part) for s, parts in SUITES.items() for part in parts if text in (s, f"{s}.{part}")]
    if not found:
        raise argparse.ArgumentTypeError(f"there is no suite or part '{text}'; see --help")
    return found


def _parse() -> argparse.Namespace:
    home = f"{os.environ.get('XDG_CACHE_HOME') or '~/.cache'}/pkgeval-benchmarks"
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    known = "; ".join(f"{suite} ({', '.join(parts)})" for suite, parts in SUITES.items())
    add = parser.add_argument
    add("parts", nargs="+", type=_parts, metavar="SUITE[.PART]", help=known)
    add(
        "--pkgeval",
        type=_absolute,
        default=f"{Path(sys.executable).parent}/pkgeval",
        help="the command to time",
    )
    add("--runs", type=_positive, default=11, help="samples for the median of a short measure")
    add("--results", type=_absolute, default="benchmark-results.json", help="the file to append to")
    add("--folder", type=_absolute, default=home, help="for the fetched peers, for stores and for scratch")
    add = parser.add_argument_group("peers").add_argument
    add("--steps", type=_positive, nargs="+", default=[1000], metavar="N", help="sizes of the graph")
    tools = list(peers.TITLES)
    add("--tools", nargs="+", choices=tools, default=tools, help="the rest come from --results")
    add("--plot", type=_absolute, default="benchmark-peers.png", help="the picture to write")
    add = parser.add_argument_group("apk, cache and flex").add_argument
    add("--apk", default="benchmark_model", metavar="NAME", help="the target")
    add("--store", type=_absolute, help="a store to use in place of FOLDER/store, which apk.cold leaves")
    add("--edit", default="tensorflow/lite/kernels/add.cc", metavar="PATH", help="TensorFlow's file to edit")
    add("--large", type=_positive, default=2000, metavar="MB", help="the size of the large output")
    add = parser.add_argument_group("store").add_argument
    add("--files", type=_positive, default=30_000, metavar="N", help="those of a tree of the usual size")
    add("--usual-steps", type=_positive, default=1000, metavar="N", help="those of a graph of the usual size")
    add = parser.add_argument_group("native").add_argument
    add("--native", default="benchmark_model_cli", metavar="NAME", help="pkgeval's target")
    add("--upstream", default=native.PROGRAM, metavar="NAME", help="the target of upstream's build")
    add = parser.add_argument_group("remote").add_argument
    add("--wait", type=_positive, default=10, metavar="SECONDS", help="how long each step waits")
    add("--rounds", type=_positive, default=10, metavar="N", help="steps for each slot")
    options = parser.parse_args()
    options.pkgeval = options.pkgeval.resolve()
    options.store = options.store or options.folder / "store"
    if not (options.pkgeval.exists() and options.pkgeval.with_name("python").exists()):
        parser.error(f"{options.pkgeval} is not the command of a virtual environment")
    return options


def _run_part(suite: str, part: str, options: argparse.Namespace, versions: dict[str, str]) -> str:
    pkgeval, load, report = Pkgeval(options.pkgeval), os.getloadavg()[0], ""
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=options.folder) as scratch:
        earlier = results.latest(options.results, suite)
        bench = Bench(
            options, pkgeval, Tools(pkgeval, options.folder), Path(scratch), earlier, versions=versions
        )
        try:
            report = SUITES[suite][part](bench)
        finally:  # what was measured before a failure took long, and still holds
            facts = {"part": part, "arguments": sys.argv[1:], "load before": load, "report": report}
            results.append(options.results, suite, bench.samples, versions=versions, **facts)
    return report


def main() -> None:
    options = _parse()
    options.folder.mkdir(parents=True, exist_ok=True)
    for package in ("pkgeval", "store"):  # an editable install lacks the bytecode that others have
        compileall.compile_dir(CHECKOUT / package, quiet=1)
    programs = options.pkgeval, options.pkgeval.with_name("python")
    versions = {program.name: run([program, "--version"]).stdout.strip() for program in programs}
    load, failed = os.getloadavg()[0], []
    for suite, part in (pair for pairs in options.parts for pair in pairs):
        try:
            print(f"## {suite}.{part}\n\n{_run_part(suite, part, options, versions)}", flush=True)
        except Invalid as error:
            print(f"error: {suite}.{part}: {error}", file=sys.stderr)
            failed.append(f"{suite}.{part}")
    print(f"{JOBS} jobs on {', '.join(results.machine().values())}.")
    print(f"Load before the run: {load:.1f}. Versions: {'; '.join(versions.values())}.")
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
