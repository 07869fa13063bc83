from contextlib import closing

import pytest
from remote_relay import Relay

from clusters import cluster


@pytest.fixture(autouse=True)
def _always(no_credentials_of_the_user):
    pass


@pytest.fixture(scope="session")
def casd(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("casd"), "--alone", "--slots=4") as server:
        yield server


@pytest.fixture
def relay(casd):
    with closing(Relay(casd.url)) as server:
        yield server
