"""Projects in temporary folders, driven through the real command."""

import compileall
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from driver import CHECKOUT, Project

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_sessionstart():
    # An installed pkgeval has its bytecode. A checkout may not, and the evaluator can't write it from its sandbox.
    for package in ("pkgeval", "store"):
        compileall.compile_dir(CHECKOUT / package, quiet=1)


@pytest.fixture(scope="session")
def seeded_store(tmp_path_factory):
    """A store that has what `sh` needs, so that each test need not fetch it."""
    folder = tmp_path_factory.mktemp("seed")
    seed = Project(folder / "project", folder / "store")
    seed.write({"flake-like.toml": '[project]\nname = "seed"\n'})
    seed.build("sh_toolchain", "--no-link")
    for name in ("out", "staged", "answers"):
        subprocess.run(["chmod", "-R", "u+w", seed.store / name], check=True)
        shutil.rmtree(seed.store / name)
    return seed.store


@pytest.fixture
def make_project(tmp_path, seeded_store):
    """Makes further projects, each with a store of its own unless given one."""

    def make(name, store=None):
        store = store or shutil.copytree(seeded_store, tmp_path / f"{name}-store")
        project = Project(tmp_path / name, store)
        project.write({"flake-like.toml": '[project]\nname = "demo"\n'})
        return project

    return make


@pytest.fixture
def project(make_project):
    return make_project("project")


@pytest.fixture(scope="session")
def user_store():
    """The store that `pkgeval build` uses here. Toolchains and TFLite are built once, not for each test run."""
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("PKGEVAL_STORE") or Path(cache) / "pkgeval")


@pytest.fixture
def warm_project(tmp_path, user_store):
    project = Project(tmp_path / "warm", user_store)
    project.write({"flake-like.toml": '[project]\nname = "demo"\n'})
    return project


@pytest.fixture(scope="session")
def collection(user_store):
    """The checkout itself. Its builds leave the developer's `result` alone."""
    return Project(CHECKOUT, user_store, build_flags=("--no-link", "--locked"))


@pytest.fixture
def no_credentials_of_the_user(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("AWS_", "PKGEVAL_CACHE_", "PKGEVAL_EXECUTOR_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
