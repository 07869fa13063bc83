from contextlib import closing

import cache_servers
import pytest
from cache_fixtures import Machine, Team

from clusters import cluster


@pytest.fixture(autouse=True)
def _always(no_credentials_of_the_user):
    pass


@pytest.fixture(scope="session")
def running_nginx():
    with cache_servers.nginx() as server:
        yield server


@pytest.fixture
def nginx(running_nginx, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", running_nginx.certificate)
    return running_nginx


@pytest.fixture(scope="session", autouse=True)
def seaweedfs(tmp_path_factory):
    """It takes 20 s to accept writes, so it starts while the tests that don't need it run."""
    with cache_servers.seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as server:
        yield server


@pytest.fixture(scope="session")
def s3_endpoint(seaweedfs):
    seaweedfs.wait()
    return seaweedfs.endpoint


@pytest.fixture(scope="session")
def casd(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("casd"), "--alone") as server:
        yield server


@pytest.fixture
def server():
    with closing(cache_servers.Mock()) as mock:
        yield mock


@pytest.fixture
def second_server():
    with closing(cache_servers.Mock()) as mock:
        yield mock


@pytest.fixture
def team(make_project, tmp_path):
    return Team(make_project, tmp_path)


@pytest.fixture
def pusher(tmp_path):
    with closing(Machine(tmp_path / "pusher")) as machine:
        yield machine


@pytest.fixture
def puller(tmp_path):
    with closing(Machine(tmp_path / "puller")) as machine:
        yield machine
