"""The real GitHub adapter on the stand-in's routes, with no network: git goes to a folder."""

from types import SimpleNamespace

from runs.forges.accounts import ForgeAccount
from runs.forges.api import Answer, Api
from runs.forges.github import GitHubForge
from sandbox.workspace import Remote
from tests.support.github_routes import Repository
from tests.support.github_server import GitHubServer, Request, route

NAME = "acme/calc"


class RoutedApi(Api):
    page_size = {"per_page": 100}
    needed_rights = "write access"

    def __init__(self):
        super().__init__(ForgeAccount("github", "https://github.example", "stand-in-token"))
        self.server = SimpleNamespace(repositories={}, login=GitHubServer.login)

    def send(self, method, path, query, body):
        request = Request(method, path, dict(query), {"host": "github.example"}, body, GitHubServer.login)
        status, data, headers = route(self.server, request, path)
        return Answer(status, headers, data)


class FolderForge(GitHubForge):
    def __init__(self, folder):
        super().__init__(RoutedApi(), NAME)
        self.folder = folder
        self.forget_pulls()

    def forget_pulls(self):
        self.hosted = self.api.server.repositories[NAME] = Repository(1, NAME, self.url, self.folder, "main")
        self.hosted.courier = SimpleNamespace(emit=lambda *webhook, **facts: None)

    def remote(self):
        return Remote(str(self.folder))
