"""Completion: its answers, and real shells asking for them."""

import shlex
import subprocess

import pytest
from daily_fixtures import Terminal, environment

from driver import Project


@pytest.fixture(scope="module")
def offered(tmp_path_factory, user_store):
    project = Project(tmp_path_factory.mktemp("completion"), user_store)
    project.write({"flake-like.toml": "[options]\nflavour = 'a'\n", "my_keyring": ""})
    project.recipes("@recipe\ndef my_target(ctx):\n    return text('')\n")
    return project


@pytest.mark.parametrize(
    ("shell", "words", "expected"),
    [
        ("zsh", "sh", "shell show"),
        ("zsh", "store ''", "add remove verify"),
        ("zsh", "build -k my", "my_target"),
        ("zsh", "run hello_a", "hello_apk"),
        ("zsh", "build --wa", "--watch"),
        ("zsh", "init --template ''", "android cc"),
        ("zsh", "build --target=l", "--target=linux-x86_64"),
        ("bash", "build --target = l", "linux-x86_64"),
        ("bash", "build --set flavour = b my", "my_target"),
        ("zsh", "build --set fl", "flavour= flex_models="),
        ("zsh", "run my_target -- my", ""),
        ("zsh", "nonsense ''", ""),
    ],
)
def test_the_answer_fits_the_place(offered, shell, words, expected):
    assert offered.run("completion", shell, "--", *shlex.split(words)).stdout.split() == expected.split()


def test_a_broken_recipe_gives_no_answer_and_no_noise(project):
    project.recipes("def (")
    done = project.run("completion", "bash", "--", "build", "")
    assert done.stdout + done.stderr == ""


def completes(project, shell, set_up):
    with Terminal(project, *shell) as terminal:
        terminal.type(f"{set_up}; echo ready $PWD\n", "ready /")
        for typed, whole in [
            ("build my_\t", "build my_target"),
            ("build --set fla\tb", "build --set flavour=b"),
            ("build --target=li\t", "build --target=linux-x86_64"),
            ("push --key my_\t", "push --key my_keyring"),
        ]:
            terminal.type(f"pkgeval {typed}\x01echo said $PWD \n", rf"said /\S+ pkgeval {whole}\r")


def test_bash_completes(offered):
    completes(offered, ["bash", "--norc", "+o", "history"], 'eval "$(pkgeval completion bash)"')


@pytest.fixture(scope="module")
def debian(tmp_path_factory, user_store):
    project = Project(tmp_path_factory.mktemp("shells"), user_store)
    names = '["zsh", "zsh-common", "fish", "fish-common", "libpcre2-32-0"]'
    project.write(
        {
            "flake-like.toml": f'[inputs]\nshells = {{ debian = {names}, suite = "bookworm", dependencies = false }}'
        }
    )
    project.recipes("@recipe\ndef shells(ctx):\n    return source('shells')\n")
    return project.build("shells").path


@pytest.mark.long
def test_zsh_completes(offered, debian, tmp_path):
    (modules,) = debian.glob("usr/lib/*/zsh/5*")
    (tmp_path / ".zshenv").write_text(
        f"module_path=({modules}); fpath=({debian}/usr/share/zsh/functions/**/); unsetopt global_rcs"
    )
    (tmp_path / ".zshrc").write_text("bindkey -e; autoload compinit; compinit -u -D")
    completes(offered, ["env", f"ZDOTDIR={tmp_path}", debian / "bin/zsh"], 'eval "$(pkgeval completion zsh)"')


@pytest.mark.long
def test_fish_completes(offered, debian, tmp_path):
    env = {**environment(offered), "LD_LIBRARY_PATH": f"{debian}/usr/lib/x86_64-linux-gnu", "HOME": tmp_path}
    asked = ["build my_", "build --target=li", "push --key my_", "store "]
    script = f"set fish_function_path {debian}/usr/share/fish/functions; pkgeval completion fish | source"
    script += "".join(f"; complete -C 'pkgeval {line}'" for line in asked)
    told = subprocess.check_output(
        [debian / "usr/bin/fish", "-c", script], cwd=offered.root, env=env, text=True
    )
    assert told.split() == ["my_target", "--target=linux-x86_64", "my_keyring", "add", "remove", "verify"]
