"""`test`: any program as a test, which is a step that succeeds if the program does."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict, Unpack

from pkgeval import (
    Artifact,
    Buildable,
    Program,
    RecipeError,
    Test,
    context,
    derivation,
    lookup,
    resolve,
    tree,
)
from pkgeval.errors import TIMED_OUT
from pkgeval.rules.arguments import Files, as_artifacts, as_list, as_strings, check_keywords
from pkgeval.rules.roots import below_root, places_of

_BIN, _DATA = "/test/bin", "/test/data"
_ENVIRONMENT = {"PATH": "/.busybox:/usr/bin:/bin", "TEST_SRCDIR": _DATA, "TEST_TMPDIR": "/tmp"}
_TIMEOUTS = {"short": 60, "moderate": 300, "long": 900, "eternal": 3600}  # Bazel's
_LONGEST_TIMEOUT = 7 * 24 * 3600

# The program takes the shell's place, so that its status and signals are the step's. The watchdog is an orphan,
# so that the program has no child to wait for, and ends with the sandbox.
_RUN = f"""
: > "$out"
unset out
( (sleep "$1"; kill -STOP $$; printf '\\n{TIMED_OUT} %s s\\n' "$1"; kill -KILL $$) & )
shift
cd {_DATA}
exec "$@"
"""


class TestAttributes(TypedDict, total=False):
    args: Iterable[str]
    data: Files | Mapping[str, Buildable]
    env: Mapping[str, str]
    tags: Iterable[str]
    timeout: int | str
    root: Files


def test(program: Buildable, /, **attributes: Unpack[TestAttributes]) -> Test:
    """A test that passes if `program` exits with 0 in time. It starts in a read-only folder that holds `data`."""
    given: Mapping[str, Any] = attributes
    check_keywords("test", given, TestAttributes.__optional_keys__)
    subject = Program.of(resolve(program))
    roots = [
        lookup("sh_toolchain"),
        *filter(None, [subject.root]),
        *as_artifacts("root", given.get("root", ())),
    ]
    shell = ["/.busybox/sh", "-ec", _RUN, "test", str(_seconds(given.get("timeout", "moderate")))]
    args: list[Any] = as_list("args", given.get("args", ()))  # one may be empty; `derivation` checks the rest
    result = derivation(
        [*shell, f"{_BIN}/{subject.executable.name}", *args],
        inputs=[
            *(("/", root) for root in roots),
            (_BIN, subject.folder),
            (_DATA, _data(given.get("data", ()))),
        ],
        env={**_ENVIRONMENT, **subject.env, **_variables(given.get("env", {}))},
        name="passed",
        label=f"test {context().name}",
    )
    return Test(subject, result, _tags(given.get("tags", ())))


def _data(data: object) -> Artifact:
    if isinstance(data, Mapping):
        return tree([(path, as_artifacts("data", [item])[0]) for path, item in data.items()])
    return tree([(below_root(place), place) for place in places_of(as_artifacts("data", data))])


def _variables(env: object) -> Mapping[str, str]:
    if not isinstance(env, Mapping):
        raise RecipeError(f"env must map names to strings, not be a {type(env).__name__}")
    for name in env:
        if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
            raise RecipeError(f"{name!r} can't be a variable's name in a test")
    return env


def _seconds(timeout: object) -> int:
    seconds = _TIMEOUTS.get(timeout) if isinstance(timeout, str) else timeout
    if type(seconds) is not int or not 0 < seconds <= _LONGEST_TIMEOUT:
        raise RecipeError(
            f"timeout can't be {timeout!r}",
            hint=f"give whole seconds, up to a week's, or one of {', '.join(map(repr, _TIMEOUTS))}",
        )
    return seconds


def _tags(tags: object) -> tuple[str, ...]:
    for tag in (checked := as_strings("tags", tags)):
        if re.search(r"^-|[,\s]", tag):
            raise RecipeError(
                f"the tag {tag!r} starts with a dash or holds a comma or a space, so --tags can't name it"
            )
    return checked
