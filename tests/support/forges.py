"""Fixtures that run a test on both forges: a real Gitea, and the GitHub stand-in."""

import secrets
from dataclasses import dataclass

import pytest

from runs.forges import ForgeAccount, locate, open_forge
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


@dataclass
class Hosted:
    """A new repository on a forge. Lists come two to a page."""

    server: GiteaServer | GitHubServer
    name: str = ""
    url: str = ""

    def create(self, files):
        self.name = f"acme/project-{secrets.token_hex(3)}"
        self.url = self.server.create_repository(self.name, files)
        if self.server.kind == "github":
            self.server.repository(self.name).largest_page = 2
        return self

    @property
    def account(self):
        return ForgeAccount(self.server.kind, self.server.url, self.server.token)

    def adapter(self):
        return open_forge(locate(self.url, [self.account], []), [self.account], [])

    def person(self, login="ann", access="write"):
        return self.server.person(self.name, login, access)


@pytest.fixture(params=["github", pytest.param("gitea", marks=pytest.mark.gitea)])
def hosted(request):
    """Call `create` on it. For one forge: `@pytest.mark.parametrize("hosted", ["github"], indirect=True)`."""
    return Hosted(request.getfixturevalue(request.param))
