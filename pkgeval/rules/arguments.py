"""Checks on the lists that recipes pass, so that a slip is named where it was made."""

from collections.abc import Collection, Iterable, Mapping

from pkgeval import Artifact, Buildable, RecipeError, artifact, did_you_mean

Item = Buildable
Files = Item | Iterable[Item]


def check_keywords(rule: str, given: Iterable[str], known: Collection[str], own: Iterable[str] = ()) -> None:
    """For a rule that takes `**attributes`. `own` are the keywords that it names itself."""
    if unknown := next((keyword for keyword in given if keyword not in known), None):
        raise RecipeError(f"{rule} has no argument '{unknown}'", hint=did_you_mean(unknown, [*known, *own]))


def as_name(name: object) -> str:
    if not isinstance(name, str) or name in ("", ".", "..") or "/" in name:
        raise RecipeError(f"name must be a file name without a folder, not {name!r}")
    return name


def as_list(keyword: str, value: object) -> list[object]:
    """The items of a list. One artifact or recipe stands for a list of one, so a glob stays whole."""
    if isinstance(value, Buildable):
        return [value]
    if isinstance(value, str):
        raise RecipeError(f"{keyword} must be a list, not a string", hint=f"write {keyword}=[{value!r}]")
    if isinstance(value, Mapping) or not isinstance(value, Iterable):
        raise RecipeError(f"{keyword} must be a list, not {type(value).__name__}")
    return list(value)


def as_strings(keyword: str, value: object) -> tuple[str, ...]:
    strings = []
    for item in as_list(keyword, value):
        if not isinstance(item, str):
            raise RecipeError(f"{keyword} takes strings, not {type(item).__name__}")
        if not item:
            raise RecipeError(f"{keyword} holds an empty string")
        strings.append(item)
    return tuple(strings)


def as_artifacts(keyword: str, value: object) -> list[Artifact]:
    artifacts = []
    for item in [value] if isinstance(value, str) else as_list(keyword, value):
        if isinstance(item, str):
            maker = "glob" if "*" in item else "file"
            raise RecipeError(
                f"{keyword} takes files, not the string {item!r}", hint=f"write {maker}({item!r})"
            )
        if not isinstance(item, Buildable):
            raise RecipeError(f"{keyword} takes files, not {type(item).__name__}")
        artifacts.append(artifact(item))
    return artifacts
