import pytest

from tests.support.gitea import GiteaServer
from tests.support.github_server import GitHubServer


@pytest.fixture
def github(tmp_path):
    with GitHubServer(tmp_path) as server:
        yield server
    assert server.violations == []


@pytest.fixture(scope="session")
def gitea(tmp_path_factory):
    with GiteaServer(tmp_path_factory.mktemp("gitea")) as server:
        yield server
