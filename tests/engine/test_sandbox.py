"""What a step can see and do, and what happens when it goes wrong."""

import os
import re
import shutil
import signal
import socket
from pathlib import Path

import pytest

from driver import finish, wait_until


def step(project, script, **inputs):
    arguments = "".join(f", {name}={value}" for name, value in inputs.items())
    project.recipes(f"@recipe\ndef it(ctx):\n    return sh({script!r}{arguments})\n")


def processes_with(marker):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if marker.encode() in path.read_bytes():
                found.append(path)
        except OSError:
            continue
    return found


def test_a_step_sees_only_its_inputs(project):
    project.write({"a.txt": "a"})
    step(
        project,
        '{ ls -A / /build /tmp; env; ls /proc/self/fd; cat /proc/1/cmdline; } > /tmp/x; cp /tmp/x "$out"',
    )
    with open(project.root / "a.txt") as inherited:
        seen = project.build("it", env={"SECRET": "marker"}, pass_fds=[inherited.fileno()]).text
    root, rest = seen.split("\n\n", 1)
    assert root.split()[1:] == [".busybox", "bin", "build", "dev", "proc", "tmp"]
    assert "marker" not in rest and str(project.store) not in rest
    assert "\n0\n1\n2\n3\n" in rest and "\n4\n" not in rest


def test_undeclared_files_and_tools_are_not_there(project):
    project.write({"data/extra.txt": "x"})
    step(project, 'cat data/extra.txt > "$out"')
    assert "data/extra.txt exists, but is not declared" in project.run("build", "it", code=1).stderr
    step(project, 'git --version > "$out"')
    failed = project.run("build", "it", code=1).stderr
    assert "git: not found" in failed and "only its declared inputs" in failed


def test_a_step_has_no_network(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        step(project, f'echo hi | timeout 20 nc 127.0.0.1 {listener.getsockname()[1]} > "$out"')
        assert "refused" in project.run("build", "it", code=1).stderr
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_inputs_are_read_only(project):
    project.write({"a.txt": "a", "big.bin": bytes(3_000_000)})
    script = 'for f in "$a" "$big" /new; do if echo x 2>/dev/null >> "$f"; then exit 1; fi; done; cat "$a" > "$out"'
    step(project, script, a='file("a.txt")', big='file("big.bin")')
    assert project.build("it").text == "a"


def test_one_step_leaves_nothing_for_the_next(project):
    project.write({"a/x": "1", "a/sub/y": "2", "b/x/z": "3", "b/sub": "4"})
    project.recipes("""
        def look(name, after):
            script = 'touch /tmp/t /build/t; cd "$dir"; find . /tmp /build ! -name out | sort | xargs > "$out"'
            return sh(script, dir=file(name).named("dir"), after=after)
        @recipe
        def it(ctx):
            return look("b", look("a", "nothing"))
    """)
    assert project.build("it", "-j", "1").text == ". ./sub ./x ./x/z /build /build/t /tmp /tmp/t\n"


def test_equal_files_and_trees_are_distinct_files(project):
    project.write({f"{folder}/{n}.h": "same" for folder in "ab" for n in range(100)})
    step(project, 'stat -c %d:%i "$a"/* "$b"/* | sort -u | wc -l > "$out"', a='file("a")', b='file("b")')
    assert project.build("it").text == "200\n"


def test_thousands_of_inputs(project):
    project.write({f"src/{n}": f"{n}\n" for n in range(3500)})
    step(project, 'cat $parts | wc -l > "$out"', parts='list(glob("src/*"))')
    assert project.build("it").text == "3500\n"


@pytest.mark.parametrize(
    ("denial", "cause"),
    [
        ("echo 0 > /proc/sys/user/max_user_namespaces", "max_user_namespaces"),
        # Docker hides files of /proc so. Namespaces can be made, and only mounting a new /proc fails.
        ("mount --bind /dev/null /proc/version", "systempaths=unconfined"),
    ],
)
def test_denied_namespaces_stop_the_build_with_the_remedy(project, denial, cause):
    step(project, 'echo hi > "$out"')
    confined = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", f'{denial} && exec "$@"', "sh"]
    for _ in ("while evaluating", "at the first step"):
        refused = project.run("build", "it", "--keep-going", prefix=confined, code=1).stderr
        assert "does not allow the sandbox's namespaces: bwrap:" in refused and cause in refused
        project.run("show", "it")
    assert cause in project.run("doctor", prefix=confined, code=1).stdout
    assert not (project.root / "result").is_symlink()


def test_without_bubblewrap_a_pinned_one_is_fetched(project, tmp_path):
    step(project, 'echo hi > "$out"')
    (tools := tmp_path / "tools").mkdir()
    for name in ("apt-get", "apt-config", "dpkg"):
        (tools / name).symlink_to(shutil.which(name))
    assert project.build("it", env={"PATH": tools}).text == "hi\n"
    assert "(pinned)" in project.run("doctor", env={"PATH": tools}).stdout


def test_a_child_left_behind_is_dead_before_the_output_is_taken(project):
    marker = f"writer-{os.getpid()}"
    writer = f'for _ in $(seq 2000); do echo {marker} >> "$out"; sleep 0.01; done; echo outlived >> "$out"'
    step(project, f"""setsid sh -c '{writer}' >/dev/null 2>&1 & until [ -s "$out" ]; do sleep 0.01; done""")
    built = project.build("it")
    assert not processes_with(marker)
    assert set(built.text.split()) == {marker}
    project.run("store", "verify")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('ln -s {outside} "$out"', "made $out a symbolic link"),
        ('mkfifo "$out"', "is a FIFO"),
        ('mkdir "$out"; mkfifo "$out/pipe"', "'pipe' is a FIFO"),
        ("true", "did not create $out"),
        ('mkdir "$out"; touch "$out/$(printf "\\377")"', "is not UTF-8"),
        (
            'mkdir "$out"; cd "$out"; for i in $(seq 300); do mkdir l; cd -P l; done 2>&1 || :',
            "nested",
        ),
    ],
)
def test_an_unusable_output_is_a_clear_error(project, tmp_path, script, message):
    (outside := tmp_path / "outside").write_text("private")
    before = outside.stat()
    step(project, script.format(outside=outside))
    assert message in project.run("build", "it", code=1).stderr
    assert outside.stat() == before
    assert not list((project.store / "tmp").iterdir())


def test_a_link_inside_an_output_stays_a_link_and_unreadable_files_are_taken(project, tmp_path):
    (outside := tmp_path / "outside").write_text("private")
    step(project, f'mkdir -p "$out/d"; cd "$out"; ln -s {outside} link; echo x > d/f; chmod 0 d/f d . /build')
    path = project.build("it").path
    assert os.readlink(path / "link") == str(outside) and (path / "d/f").read_text() == "x\n"


def test_a_killed_step_is_named_and_not_cached_and_the_rest_stays(project):
    project.recipes("""
        @recipe
        def many(ctx):
            dying = "cat /proc/sys/kernel/random/uuid; kill -9 $$"
            scripts = [dying if n == 25 else f'echo {n} > "$out"' for n in range(50)]
            return sh('cat $parts > "$out"', parts=[sh(script) for script in scripts])
    """)
    failed = project.run("build", "many", "--keep-going", code=1).stderr
    assert "signal 9 (SIGKILL)" in failed and "memory" in failed and "recipes/main.py:6" in failed
    again = project.run("build", "many", code=1).stderr
    assert "signal 9" in again and re.search(r"\| [0-9a-f-]{36}", again)[0] not in failed
    recipe = project.root / "recipes/main.py"
    recipe.write_text(recipe.read_text().replace("kill -9 $$", "touch $out"))
    assert project.build("many").ran == 2


def test_a_failure_shows_its_log_and_stops_the_others(project):
    marker = f"sleeper-{os.getpid()}"
    project.recipes(f"""
        @recipe
        def bad(ctx):
            return sh("sleep 0.2; echo [bold]the reason >&2; exit 3")
        @recipe
        def slow(ctx):
            return sh("sleep 600; : {marker}")
        @recipe
        def good(ctx):
            return sh('echo a remark; touch "$out"')
    """)
    failed = project.run("build", "bad", "slow", "-j", "2", code=1).stderr
    assert "the step 'bad' failed with exit status 3" in failed and "| [bold]the reason" in failed
    assert not processes_with(marker)
    assert project.run("log", "bad").stdout == "[bold]the reason\n"
    assert "has not been built" in project.run("log", "good", code=1).stderr
    assert project.run("build", "bad", "good", "--keep-going", code=1).stdout.endswith("-good\n")
    assert project.run("log", "good").stdout == "a remark\n"


def test_an_endless_log_is_cut_in_the_middle(project):
    step(project, 'echo first; head -c 40000000 /dev/zero | tr "\\0" "\\n"; echo last; touch "$out"')
    project.build("it")
    log = project.run("log", "it").stdout
    assert (
        log.startswith("first\n")
        and log.endswith("last\n")
        and "bytes left out" in log
        and len(log) < 17_000_000
    )


@pytest.mark.parametrize(
    ("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_a_stopped_build_leaves_no_process_and_no_folder(project, sent, status):
    marker = f"stopped-{os.getpid()}"
    project.write({"pause": "600"})
    project.recipes(f"""
        @recipe
        def it(ctx):
            first = sh('echo 1 > "$out"')
            return sh('sleep $(cat $pause); cp "$first" "$out" # {marker}', first=first, pause=file("pause"))
    """)
    process = project.start("build", "it")
    wait_until(lambda: len(processes_with(marker)) >= 3)  # bwrap, its first process, and the shell
    process.send_signal(sent)
    finish(process, status)
    wait_until(lambda: not processes_with(marker))
    project.write({"pause": "0"})
    resumed = project.build("it")
    assert resumed.text == "1\n" and (resumed.ran == 1 or sent == signal.SIGKILL)
    assert not list((project.store / "tmp").iterdir())


def test_steps_run_side_by_side_unless_they_would_not_fit_in_memory(project):
    project.recipes("""
        def steps(memory):
            script = "cut -d' ' -f1 /proc/uptime > $out; sleep 0.5; cut -d' ' -f1 /proc/uptime >> $out"
            tools = {"/": lookup("sh_toolchain")}
            commands = [["/bin/sh", "-c", f"{script} # {n} {memory}"] for n in "ab"]
            parts = [derivation(argv, inputs=tools, memory=memory) for argv in commands]
            return sh('cat $parts > "$out"', parts=parts)
        @recipe
        def light(ctx):
            return steps(400)
        @recipe
        def heavy(ctx):
            return steps(600)
        @recipe
        def huge(ctx):
            return steps(10**9)
    """)
    (limit := project.root / "memory.max").write_text(f"{1000 << 20}\n")
    in_group = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/sys/fs/cgroup"]
    in_group += ["--ro-bind", limit, "/sys/fs/cgroup/memory.max"]
    for name, prefix, overlaps in (
        ("light", in_group, True),
        ("heavy", in_group, False),
        ("huge", [], False),
    ):
        times = project.build(name, "-j", "2", prefix=prefix).text.split()
        a_start, a_end, b_start, b_end = map(float, times)
        assert (max(a_start, b_start) < min(a_end, b_end)) == overlaps


def test_a_python_step(warm_project):
    warm_project.write(
        {"make.py": "import os, sys\nopen(os.environ['out'], 'w').write(sys.version[:4] + os.environ['x'])"}
    )
    warm_project.recipes("""
        @recipe
        def it(ctx):
            return python(file("make.py"), x="; $(not code)")
    """)
    assert warm_project.build("it").text == "3.11; $(not code)"
