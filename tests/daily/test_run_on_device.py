"""`pkgeval run` with an app, against a stand-in for adb. No phone or emulator takes part."""

import signal

import pytest
from daily_fixtures import read_until

from driver import Project, finish

PACKAGE = "org.tensorflow.lite.benchmark"
TIMINGS = "Inference timings in us: Init: 10, First inference: 4, Warmup (avg): 2, Inference (avg): 1"
BEGINNING = [
    "--------- beginning of main",
    f"I/am_proc_died(  600): [0,41,{PACKAGE},900,17]",  # the process that the installation ended
    f"I/am_proc_start(  600): [0,42,10123,{PACKAGE},activity,{{{PACKAGE}/.BenchmarkModelActivity}}]",
]
FINISHED = f"I/wm_finish_activity(  600): [0,9,8,{PACKAGE}/.BenchmarkModelActivity,app-request]"
SUCCESS = [*BEGINNING, f"I/tflite  (   42): {TIMINGS}", "I/tflite  (   42): Memory footprint", FINISHED]


@pytest.fixture(scope="module")
def bench(tmp_path_factory, user_store):
    """The benchmark app without its native code."""
    project = Project(tmp_path_factory.mktemp("bench"), user_store)
    project.write({"flake-like.toml": "", "model.tflite": "weights"})
    project.recipes("""
        from collection.tflite.app import LAUNCH
        from collection.tflite.common import lite

        @recipe
        def app(ctx):
            app = lite() / "tools/benchmark/android"
            return android.apk(manifest=app / "AndroidManifest.xml", srcs=app.glob("src/**/*.java"), launch=LAUNCH)
    """)
    return project


def benchmarks(project, target, device, model):
    model.write_text("weights")
    device.plays(SUCCESS)
    flags = [f"--graph={model.name}", "--num_threads=4", "--benchmark_name=a';b\"$(c)"]
    done = project.run("run", target, "--", *flags, env=device.env, cwd=model.parent)
    assert done.stdout == f"{TIMINGS}\nMemory footprint\n"
    state, install, push, clear, start, follow = device.calls
    assert (state, install[:-1]) == (["adb", "get-state"], ["adb", "install", "-r", "-d", "-g"])
    assert device.received("install") == project.build(target).path.read_bytes()
    assert push == ["adb", "push", str(model), "/data/local/tmp/my_model.tflite"]
    assert (clear[:3], follow[:2]) == (["adb", "logcat", "-c"], ["adb", "logcat"])
    assert start == [
        *("am", "start", "-S", "-n", f"{PACKAGE}/{PACKAGE}.BenchmarkModelActivity", "--es", "args"),
        " ".join(["--graph=/data/local/tmp/my_model.tflite", *flags[1:]]),
    ]


def test_upstreams_activity_gets_the_model_and_the_flags(bench, device):
    benchmarks(bench, "app", device, bench.root / "my model.tflite")


def test_the_benchmark_apk_is_run_so(warm_project, device):
    benchmarks(warm_project, "benchmark_model", device, warm_project.root / "my model.tflite")


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ({"log": [*BEGINNING, "E/tflite  (   42): Bad model", FINISHED]}, "finished without logging"),
        ({"log": [*BEGINNING, f"I/am_crash(  600): [42,0,{PACKAGE},1,Native crash]"]}, "crashed"),
        ({"log": BEGINNING, "connected": False}, "log ended"),
        ({"log": [], "answers": {"get-state": ["error: more than one device", 1]}}, "ANDROID_SERIAL"),
        ({"log": [], "answers": {"install": ["Failure [INSTALL_FAILED_NO_MATCHING_ABIS]", 0]}}, "abis="),
        ({"log": [], "answers": {"start": ["Error: Activity class does not exist.", 0]}}, "does not exist"),
    ],
)
def test_a_failure_on_the_device_fails_the_command(bench, device, script, told):
    device.plays(**script)
    assert told in bench.run("run", "app", "--", "--graph", "model.tflite", env=device.env, code=1).stderr


@pytest.mark.parametrize(
    ("flag", "told"), [("--graph=absent.tflite", "is not a file"), ("--benchmark_name=a b", "white space")]
)
def test_a_wrong_argument_is_refused_before_the_device_is_touched(bench, device, flag, told):
    assert told in bench.run("run", "app", "--", flag, env=device.env, code=2).stderr
    assert device.calls == []


def test_any_app_shows_its_own_log_until_ctrl_c_stops_it(collection, device):
    start = "I/am_proc_start(  600): [0,42,10123,dev.pkgeval.hello,activity,{}]"
    device.plays([start, "I/other   (   43): noise", "I/hello   (   42): Hello, Android"])
    running = collection.start("run", "hello_apk", "--", "--es", "who", "a b", env=device.env)
    try:
        assert read_until(running.stdout.fileno(), "\n") == "I hello: Hello, Android\n"
    finally:
        running.send_signal(signal.SIGINT)
        finish(running, 130)
    activity = "dev.pkgeval.hello/dev.pkgeval.hello.HelloActivity"
    assert [call for call in device.calls if call[0] == "am"] == [
        ["am", "start", "-S", "-n", activity, "--es", "who", "a b"],
        ["am", "force-stop", "dev.pkgeval.hello"],
    ]
