"""What a cluster's own failures lead to, and a step's, and Ctrl-C."""

import signal
import threading
from hashlib import sha256
from pathlib import Path

import grpc
import pytest
from remote_relay import finished

from clusters import cluster
from driver import descendants, finish, wait_until
from pkgeval_store.cache.rpc import Message
from pkgeval_store.wire import field

UNAVAILABLE = grpc.StatusCode.UNAVAILABLE


@pytest.fixture
def word(request):
    """Tests share a server, whose cache must not answer for them."""
    return sha256(request.node.name.encode()).hexdigest()


@pytest.fixture
def chain(project, word):
    """`low` gives the word and "low", and `top` adds "top"."""
    project.write({"word": word})
    project.recipes("""
        @recipe
        def low(ctx):
            return sh('(cat "$word"; printf low) > "$out"', word=file("word"))

        @recipe
        def top(ctx):
            return sh('(cat "$low"; printf top) > "$out"', low=low)
    """)
    return project


def script(project, text):
    project.recipes(f"@recipe\ndef step(ctx):\n    return sh({text!r})\n")


def evict(casd, text):
    digest = sha256(text.encode()).hexdigest()
    (casd.folder / "server/cas/objects" / digest[:2] / digest[2:]).unlink(missing_ok=True)


def is_sleeping(casd):
    server = int((casd.folder / "server.pid").read_text())
    return any(command.startswith(b"sleep\0") for command in descendants(server).values())


def test_a_steps_own_failure_is_neither_retried_nor_taken_from_a_cache(project, relay, word):
    script(project, f"echo {word}; exit 3")
    for executions in (1, 3):
        stderr = project.run("build", "step", "--executor", relay.url, code=1).stderr
        assert "recipes/main.py:4: the step 'step' failed with exit status 3" in stderr and word in stderr
        assert len(relay.called("Execute")) == executions
    assert Message(relay.called("Execute")[-1].requests[0]).number(3), "it must skip the server's cache"


def test_a_lost_worker_is_retried_within_bounds(chain, relay, word):
    lost = finished(code=13, message=b"the worker is gone")
    relay.faults["Execute"] = lambda call: [lost] if call.number < 8 else call.real()
    stderr = chain.run("build", "low", "--executor", relay.url, code=1).stderr
    assert "'low' got no result from the cluster in 4 attempts: INTERNAL (the worker is gone)" in stderr
    assert len(relay.called("Execute")) == 4
    assert chain.build("low", "--executor", relay.url).text == f"{word}low"


def test_broken_calls_are_made_again_and_a_running_action_is_rejoined(chain, relay, word):
    def once(call):
        return call.real() if call.number > 1 else call.context.abort(UNAVAILABLE, "restarting")

    def cut_off(call):
        updates = list(call.real())
        relay.faults["WaitExecution"] = lambda _: updates[-1:]
        yield field(1, Message(updates[0]).data(1))
        call.context.abort(UNAVAILABLE, "restarting")

    relay.faults = dict.fromkeys(["FindMissingBlobs", "BatchUpdateBlobs", "BatchReadBlobs"], once)
    relay.faults["Execute"] = cut_off
    assert chain.build("top", "--executor", relay.url).text == f"{word}lowtop"
    assert len(relay.called("Execute")) == len(relay.called("WaitExecution")) == 2


def test_a_build_outlasts_a_restart_of_the_server(project, tmp_path):
    script(project, 'sleep 3; echo done > "$out"')
    with cluster(tmp_path / "before", "--alone") as before:
        build = project.start("build", "step", "--executor", before.url)
        wait_until(lambda: is_sleeping(before))
    with cluster(tmp_path / "after", "--alone", port=before.port):  # it has forgotten every blob too
        assert Path(finish(build).stdout.strip()).read_text() == "done\n"


def test_evicted_inputs_are_sent_or_made_again(chain, relay, casd, word):
    def evicting(call):
        if call.number in (1, 3):  # just after the client has seen to it that the input is there
            evict(casd, word if call.number == 1 else f"{word}low")
        return call.real()

    relay.faults["Execute"] = evicting
    built = chain.build("top", "--executor", relay.url)
    assert (built.text, built.labels) == (f"{word}lowtop", ["low", "low", "top"])
    assert relay.uploads.count(word.encode()) == 2


def test_an_output_that_is_always_evicted_ends_the_build(chain, relay, casd, word):
    def evicting(call):
        updates = list(call.real())
        evict(casd, f"{word}low")
        return updates

    relay.faults["Execute"] = evicting
    stderr = chain.run("build", "low", "--executor", relay.url, code=1).stderr
    assert "the output of the step 'low' was lost each time" in stderr
    relay.faults.clear()
    assert chain.build("low", "--executor", relay.url).text == f"{word}low"


def test_damaged_bytes_are_never_stored(chain, relay, word):
    good, bad = f"{word}low".encode(), f"{word}bad".encode()
    relay.faults["BatchReadBlobs"] = lambda call: [
        answer.replace(good, bad) if call.number < 3 else answer for answer in call.real()
    ]
    built = chain.build("low", "--executor", relay.url)
    assert (built.text, built.labels) == (good.decode(), ["low", "low"])


@pytest.mark.parametrize("ending", ["interrupt", "failure"])
def test_actions_are_cancelled_when_the_build_ends(project, relay, casd, word, ending):
    project.recipes(f"""
        @recipe
        def both(ctx):
            return tree({{"a": sh("sleep 600; : {word}"), "b": sh("sleep 601; : {word}")}})
    """)
    go_on = threading.Event()

    def second_fails(call):
        return [finished(result=field(4, 1))] if call.number == 2 and go_on.wait() else call.real()

    if ending == "failure":
        relay.faults["Execute"] = second_fails
    build = project.start("build", "both", "--executor", relay.url)
    wait_until(lambda: is_sleeping(casd) and len(relay.called("Execute")) == 2)
    go_on.set()
    if ending == "interrupt":
        build.send_signal(signal.SIGINT)
    finish(build, 130 if ending == "interrupt" else 1)
    assert len(relay.called("CancelOperation")) == 1 + (ending == "interrupt")
    wait_until(lambda: not is_sleeping(casd))


def test_a_slow_steps_log_shows_while_it_runs(chain, relay):
    shown = threading.Event()

    def slow(call):
        yield field(1, b"name") + field(2, field(2, field(1, 3) + field(3, b"logs/1")))
        shown.wait()
        yield from call.real()

    relay.faults["Execute"] = slow
    relay.faults["Read"] = lambda call: [field(10, piece) for piece in (b"one\ntw", b"o\n")]
    with chain.start("build", "low", "--executor", relay.url) as build:
        try:
            lines = [build.stderr.readline() for _ in range(3)]
        finally:
            shown.set()
        finish(build)
    assert lines[1:] == ["low: one\n", "low: two\n"]
    assert Message(relay.called("Read")[0].requests[0]).data(1) == b"logs/1"


def test_a_server_that_is_of_no_use_is_named_at_once(chain, relay):
    def refuse(call):
        call.context.abort(grpc.StatusCode.UNAUTHENTICATED, f"bad {call.headers['authorization']}")

    env = {"PKGEVAL_EXECUTOR_URL": relay.url, "PKGEVAL_EXECUTOR_TOKEN": "hunter2"}
    causes = {
        "the credentials are wrong": refuse,
        "it does not execute": lambda _: [b""],
        "malformed": lambda _: [b"\xff"],
    }
    for cause, fault in causes.items():
        relay.faults["GetCapabilities"] = fault
        stderr = chain.run("build", "top", "-k", "--executor", relay.url, env=env, code=1).stderr
        assert f"error: can't use the cluster {relay.url}: " in stderr and cause in stderr
        assert "hunter2" not in stderr
    relay.close()
    assert "Connection refused" in chain.run("build", "top", "--executor", relay.url, code=1).stderr


@pytest.mark.long
def test_a_server_that_stays_away_ends_the_build(chain, relay):
    relay.faults["Execute"] = lambda call: call.context.abort(UNAVAILABLE, "away")
    stderr = chain.run("build", "top", "-k", "--executor", relay.url, code=1).stderr
    assert f"can't use the cluster {relay.url}: UNAVAILABLE (away)" in stderr
    assert len(relay.called("Execute")) == 10
