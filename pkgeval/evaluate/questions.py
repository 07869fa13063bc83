"""What an evaluation may ask about the world. Its answers are all that its result depends on."""

import json
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from pkgeval.errors import RecipeError
from pkgeval.evaluate.origins import Pinned
from pkgeval.evaluate.workspace import Workspace
from pkgeval_store import Missing

Question = list[Any]
_ABOUT_FILES = ("glob", "read", "exists")


class Answers:
    """Each question is answered once, so an evaluation and its key rest on the same answers."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._given: dict[str, object] = {}

    def to(self, question: Question) -> object:
        if (text := json.dumps(question)) not in self._given:
            try:
                self._given[text] = self._work_out(question)
            except Missing:
                pinned = self._workspace.origin(question[1])
                assert isinstance(pinned, Pinned)
                pinned.restore(pinned.fetch())
                self._given[text] = self._work_out(question)
        return self._given[text]

    def fingerprint(self, questions: Iterable[Question]) -> str:
        """Changes when any answer does. A pinned input answers by its pin, and so is not fetched."""
        hasher = sha256()
        for question in questions:
            origin = self._workspace.origin(question[1]) if question[0] in _ABOUT_FILES else None
            try:
                answer = ["pin", origin.identity] if isinstance(origin, Pinned) else ["is", self.to(question)]
            except RecipeError as error:  # a recipe may have caught it
                answer = ["fails", error.message]
            hasher.update(json.dumps([question, answer]).encode())
        return hasher.hexdigest()

    def _work_out(self, question: Question) -> object:
        workspace = self._workspace
        match question:
            case ["glob", origin, base, include, exclude]:
                return workspace.origin(origin).glob(_inside(base), [_inside(p) for p in include], exclude)
            case ["read", origin, path, int(start), int() | None as count] if min(start, count or 0) >= 0:
                return workspace.origin(origin).read(_inside(path), start, count).decode("latin-1")
            case ["exists", origin, path]:
                return workspace.origin(origin).exists(_inside(path))
            case ["name", project]:
                return workspace.project(project).manifest.name
            case ["inputs", project]:
                return sorted(workspace.project(project).manifest.inputs)
            case ["option", project, name]:
                return workspace.option(project, name)
        raise RecipeError(f"an evaluation can't ask {question!r}")


def _inside(path: str) -> str:
    """The model checks paths too, but it runs beside the recipes, and a question may come from a cache."""
    if ".." in path.split("/"):
        raise RecipeError(f"'{path}' leads out of its folder")
    return path
