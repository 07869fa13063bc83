"""Rules for Java. Each library is one step, and gives a jar."""

import posixpath
import shlex
from collections.abc import Iterable

import attrs

from pkgeval import Artifact, Buildable, RecipeError, context, layout, lookup, resolve, sh, tree
from pkgeval.rules.arguments import Files, Item, as_artifacts, as_list, as_name, as_strings

__all__ = ["Library", "Platform", "Toolchain", "library"]

# Steps are short, so a quick start counts for more than the JVM's peak speed.
_JVM_OPTIONS = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")


@attrs.frozen(kw_only=True)
class Toolchain(Buildable):
    """A JDK, 17 or later: `home` is its folder in `root`, which is merged into a step's "/"."""

    root: Artifact
    home: str

    def command(self, tool: str) -> str:
        """The start of a shell command that runs one of the JDK's tools, such as "java"."""
        prefix = "" if tool == "java" else "-J"
        words = [posixpath.join(self.home, "bin", tool), *(prefix + option for option in _JVM_OPTIONS)]
        return f"LC_ALL=C.UTF-8 {shlex.join(words)}"  # the JVM decodes file names by the locale

    def artifact(self) -> Artifact:
        return self.root


@attrs.frozen(kw_only=True)
class Platform:
    """What code is compiled against: javac's options, and the files that they name, to put at "/"."""

    javacopts: tuple[str, ...]
    files: Artifact


@attrs.frozen(kw_only=True)
class _Unit:
    name: str
    srcs: tuple[Artifact, ...]
    resources: Artifact
    javacopts: tuple[str, ...]
    toolchain: Toolchain


@attrs.frozen(eq=False)
class Library(Buildable):
    """`jars` are the library's own jar, and then those of all that it depends on."""

    jars: tuple[Artifact, ...]
    platform: Platform
    _unit: _Unit
    _deps: tuple["Library | Artifact", ...] = attrs.field(repr=False)

    def artifact(self) -> Artifact:
        return self.jars[0]


def library(
    *,
    srcs: Files,
    deps: Iterable[Item] = (),
    resources: Item | None = None,
    javacopts: Iterable[str] = (),
    name: str | None = None,
    platform: Platform | None = None,
) -> Library:
    """Compiles the .java files in `srcs` to `<name>.jar`, which also holds the directory `resources`.

    Libraries in `deps` are compiled for this one's platform, so none calls a method that it lacks.
    """
    unit = _Unit(
        name=as_name(context().name if name is None else name),
        srcs=tuple(as_artifacts("srcs", srcs)),
        resources=tree(
            [("", each) for each in as_artifacts("resources", () if resources is None else resources)]
        ),
        javacopts=as_strings("javacopts", javacopts),
        toolchain=resolve(lookup("java_toolchain"), Toolchain),
    )
    platform = platform or Platform(javacopts=("--release", "8"), files=tree({}))
    return _build(unit, [_dependency(dep) for dep in as_list("deps", deps)], platform, {})


def _dependency(dep: object) -> Library | Artifact:
    value = resolve(dep)
    if isinstance(value, Library) or (isinstance(value, Artifact) and value.name.endswith(".jar")):
        return value
    what = repr(value.name) if isinstance(value, Artifact) else type(value).__name__
    raise RecipeError(f"deps takes Java libraries and .jar files, not {what}")


def _build(
    unit: _Unit, deps: Iterable[Library | Artifact], platform: Platform, rebuilt: dict[Library, Library]
) -> Library:
    deps = tuple(deps)
    classpath: dict[Artifact, None] = {}
    for dep in deps:
        if isinstance(dep, Library) and dep.platform != platform:
            if dep not in rebuilt:
                rebuilt[dep] = _build(dep._unit, dep._deps, platform, rebuilt)
            dep = rebuilt[dep]
        classpath |= dict.fromkeys(dep.jars if isinstance(dep, Library) else [dep])
    return Library((_compile(unit, list(classpath), platform), *classpath), platform, unit, deps)


def _compile(unit: _Unit, classpath: list[Artifact], platform: Platform) -> Artifact:
    jars = {f"{number}.jar": jar for number, jar in enumerate(classpath)}
    options = shlex.join(["-g", "-encoding", "UTF-8", "-proc:none", *platform.javacopts, *unit.javacopts])
    joined = "".join(f":$jars/{name}" for name in jars)
    # Generated directories can be listed only now. javac reads each file at its own path, for its messages.
    script = rf"""
        mkdir classes
        (cd "$srcs" && find . ! -type d ! -name '.*') | cut -c 2- | sort > files
        if grep -v '\.java$' files; then
            echo 'srcs takes only .java files, and those above are not'
            exit 1
        fi
        if [ -s files ]; then
            sed 's/["\\]/\\&/g; s/.*/"&"/' files > quoted
            {unit.toolchain.command("javac")} {options} -d classes -classpath "classes{joined}" @quoted
        fi
        {unit.toolchain.command("jar")} --create --file "$out" --no-manifest --no-compress \
            --date 1981-01-01T00:00:00Z -C classes . -C "$resources" .
    """
    srcs, name = layout(unit.srcs), f"{unit.name}.jar"
    return sh(
        script,
        root=[unit.toolchain.root, platform.files, srcs],
        srcs=srcs,
        jars=tree(jars),
        resources=unit.resources,
        label=f"javac {name}",
    ).named(name)
