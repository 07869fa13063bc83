"""The APK with flex, in the store that apk.cold leaves, so that the plain APK's objects are there. One sample each.

few  With `flex_models` set to upstream's two test models. Fetching and evaluating are timed apart from building.
all  Without the option. After `few`, that is the kernels and the operators' definitions. It takes half an hour or more.

The memory is the peak of the command and all its steps together, sampled four times a second.
"""

from benchmarks.bench import Bench
from benchmarks.process import Word, require
from benchmarks.suites.apk import warm
from benchmarks.tables import at_most, count, goals, seconds, size

TARGET = "benchmark_model_plus_flex"
_MODELS = ("multi_add_flex.bin", "softplus_flex.bin")


def few(bench: Bench) -> str:
    folder = bench.tools.tensorflow / "tensorflow/lite/testdata"
    return _build(bench, "few", "--set", f"flex_models={','.join(str(folder / name) for name in _MODELS)}")


def every(bench: Bench) -> str:
    return _build(bench, "all")


def _build(bench: Bench, part: str, *flags: Word) -> str:
    pkgeval = warm(bench)
    fetching = bench.note(f"{part}: fetch", pkgeval.run("fetch", TARGET, "--locked", *flags).seconds)
    built = pkgeval.build(TARGET, "--locked", "--no-link", *flags)
    require(built.ran, f"the store has this APK already; remove {bench.options.store}, and run apk.cold")
    (bench.options.folder / f"flex-{part}.log").write_text(built.run.stderr)  # each step's time, for tuning
    building = bench.note(f"{part}: build", built.run.seconds)
    rows = [
        ("fetching, unpacking and evaluating", seconds(fetching)),
        (f"building, in {count(built.ran)} steps", seconds(building)),
        *([at_most("in all", fetching + building, 3600, seconds)] if flags else []),
        ("peak memory, with the steps", size(bench.note(f"{part}: memory", built.run.total_memory))),
        ("the APK", size(built.path.stat().st_size)),
    ]
    return goals(rows)


PARTS = {"few": few, "all": every}
