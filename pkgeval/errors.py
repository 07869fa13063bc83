"""The errors that users see: what failed, where, and what to do."""

from collections.abc import Iterable

TIMED_OUT = "pkgeval: the test was stopped after"
"""With the limit, the line in a test's log by which `pkgeval test` tells a timeout from any other kill."""


class Error(Exception):
    """Shown without a traceback. `where` is a user's `file:line`; `detail` is quoted text, such as a log."""

    status = 1

    def __init__(self, message: str, *, where: str = "", hint: str = "", detail: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.where = where
        self.hint = hint
        self.detail = detail


class Failure(Error):
    """A step, fetch or check failed."""


class Fatal(Failure):
    """No step can run, on this machine or on a cluster, so the build stops even with --keep-going."""


class UsageError(Error):
    """The call, the manifest or the lock is wrong."""

    status = 2


class RecipeError(UsageError):
    """A recipe is wrong. The evaluator adds the recipe's file and line."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A hint that names the closest known word, or nothing."""
    import difflib

    close = difflib.get_close_matches(word, sorted(known), n=1)
    return f"did you mean '{close[0]}'?" if close else ""
