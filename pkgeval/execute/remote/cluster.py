"""One cluster, as one command uses it."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from pkgeval.errors import Fatal
from pkgeval.evaluate.workspace import Workspace
from pkgeval.events import Began, Downloaded, Ended, Printed, Warned
from pkgeval.execute.keys import Step
from pkgeval.execute.remote.actions import Action
from pkgeval.execute.remote.downloads import Downloads
from pkgeval.execute.remote.operations import Operations
from pkgeval.execute.remote.probe import leaks, probe_step
from pkgeval.execute.remote.uploads import Uploads
from pkgeval.execute.runner import Outcome, StepFailed
from pkgeval_store import Entry
from pkgeval_store.cache.address import Address, Credentials
from pkgeval_store.cache.cas import blob_of
from pkgeval_store.cache.rpc import Connection, Message, RpcError

ATTEMPTS = 4

_PROBE_SECONDS = 30
_SHA256 = 1
_GONE = ("NOT_FOUND", "FAILED_PRECONDITION", "DATA_LOSS")  # an operation, an input or an output


class _Lost(Exception):
    """The cluster gave no result for an action, and may give one if asked again."""


class Cluster:
    """Safe for several threads. It is first spoken to when a step needs it."""

    def __init__(
        self,
        workspace: Workspace,
        address: Address,
        credentials: Credentials | None,
        properties: Mapping[str, str],
        *,
        slots: int,
        restricted: bool,
    ) -> None:
        self.id = address.url
        """Stands among a record's signers."""
        self.slots = slots
        self.takes_restricted = restricted
        self._workspace, self._properties = workspace, properties
        # Each has a connection of its own: a server limits the calls on one, and they end at different times.
        self._operations = Operations(Connection(address, credentials))
        self._uploads = Uploads(workspace.store, Connection(address, credentials))
        self._downloads = Downloads(
            workspace.store, Connection(address, credentials), lambda size: workspace.emit(Downloaded(size))
        )
        self._admitting = threading.Lock()
        self._evicted: set[Entry] = set()

    def run(self, step: Step, label: str) -> Outcome:
        with self._admitting:
            if refusal := self._refusal:
                raise refusal
        action = Action.of(step, self._workspace.store.trees, self._properties)
        with self._blaming():
            return self._perform(action, lambda line: self._workspace.emit(Printed(f"{label}: {line}")))

    def pull(self, entry: Entry) -> bool:
        """Bring an output's bytes into the store, if the cluster still has them."""
        with self._blaming():
            try:
                self._downloads.fetch(entry)
            except RpcError as error:
                if error.code not in _GONE:
                    raise
                self._evicted.add(entry)
                return False
        return True

    def stop(self) -> None:
        """Cancel every action, running or to come. What has been built can still be pulled."""
        self._operations.cancel()
        self._uploads.close()

    def close(self) -> None:
        self.stop()
        self._downloads.close()

    @cached_property
    def _refusal(self) -> Exception | None:
        """Nothing of the user's is sent before this is known."""
        emit = self._workspace.emit
        asked = ", ".join(f"{name}={value}" for name, value in self._properties.items())
        slow = Warned(f"the cluster {self.id} has not run the probe yet; is a worker free that has {asked}?")
        reminder = threading.Timer(_PROBE_SECONDS, emit, [slow])
        emit(Began(label := f"probe {self.id}"))
        reminder.start()
        try:
            with self._blaming():
                self._greet()
                self._probe()
        except Exception as error:
            return error
        finally:
            reminder.cancel()
            emit(Ended(label))
        return None

    def _greet(self) -> None:
        execution = self._operations.capabilities()
        if not execution.number(2):
            raise self._unusable("it does not execute actions", "if it is only a cache, name it with --cache")
        if _SHA256 not in (execution.number(1), *execution.data(5)):
            raise self._unusable("it does not take SHA-256 digests")

    def _probe(self) -> None:
        trees = self._workspace.store.trees
        action = Action.of(probe_step(self._workspace), trees, self._properties, cached=False)
        try:
            log = self._perform(action, lambda _: None).log
        except StepFailed as failed:
            raise self._unusable(f"the probe {failed.problem}", log=failed.log) from None
        if found := leaks(log.decode(errors="replace")):
            raise self._unusable(
                f"its workers show a step {'; '.join(found)}",
                "their runner must make an action's inputs its root and cut off the network, "
                "as buildbox-run-bubblewrap does",
            )

    def _perform(self, action: Action, show: Callable[[str], None]) -> Outcome:
        for attempt in range(ATTEMPTS):
            known = self._uploads.send(action.root, [action.command, action.encoded])
            try:
                response = self._operations.execute(blob_of(action.encoded), show, fresh=attempt > 0)
                if outcome := self._judge(action, response):
                    return outcome
                cause = "it answers only from its cache, with a failure or with outputs that are gone"
            except (RpcError, _Lost) as error:
                if isinstance(error, RpcError) and error.code not in _GONE:
                    raise
                cause = str(error)
                self._uploads.doubt(known)
        raise StepFailed(
            f"got no result from the cluster in {ATTEMPTS} attempts: {cause}",
            hint="the cluster's own logs may say why",
        )

    def _judge(self, action: Action, response: Message) -> Outcome | None:
        """Nothing, if the cluster's cache has given an answer that is of no use."""
        if error := response.error(3):  # this comes first: a runner that fails leaves the exit code at 0
            if error.code == "DEADLINE_EXCEEDED":
                raise StepFailed("took longer than the cluster allows")
            raise error if error.is_refusal else _Lost(error)
        is_cached = response.number(2)
        try:
            outcome = action.outcome(response.message(1), self._downloads, self._workspace.store.trees)
        except StepFailed:
            if is_cached:  # some servers keep failures, and a flaky one would last for ever
                return None
            raise
        if is_cached and outcome.entry in self._evicted:
            return None
        return outcome._replace(executor=self.id, how="pulled" if is_cached else "ran")

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except RpcError as error:
            raise self._unusable(str(error), "without --executor, every step runs on this machine") from None

    def _unusable(self, why: str, hint: str = "", log: bytes = b"") -> Fatal:
        return Fatal(
            f"can't use the cluster {self.id}: {why}", hint=hint, detail=log.decode(errors="replace")
        )
