"""Who is who on a forge, and what else it says of a repository."""

from abc import ABC, abstractmethod
from functools import cached_property
from urllib.parse import quote

from runs.forges.api import Api, dig
from runs.forges.records import text_at

WRITERS = ("write", "admin", "owner")


class Directory(ABC):
    def __init__(self, api: Api, path: str) -> None:
        self.api = api
        self.path = path

    @cached_property
    def own_login(self) -> str:
        """An app's is SLUG[bot]. Empty for an app's bare installation token, which may not ask."""
        return self.api.own_login()

    def is_us(self, login: str) -> bool:
        return login.lower() == self.own_login.lower() if self.own_login else login.endswith("[bot]")

    def can_write(self, login: str) -> bool | None:
        """None where the token may not ask. On a public repository everybody can read."""
        if not login.strip("."):
            return False
        path = f"{self.path}/collaborators/{quote(login, safe='')}/permission"
        answer = self.api.call("GET", path, allow={403, 404})
        return None if answer.status == 403 else dig(answer.data, "permission") in WRITERS

    def collaborators(self) -> list[str]:
        return [text_at(user, "login") for user in self.api.items(f"{self.path}/collaborators")]

    def branches(self) -> dict[str, bool]:
        """Each name, and whether the forge protects it."""
        found = self.api.items(f"{self.path}/branches")
        return {text_at(branch, "name"): dig(branch, "protected") is True for branch in found}

    @abstractmethod
    def server_version(self) -> str: ...


class GitHubDirectory(Directory):
    def server_version(self) -> str:
        version = text_at(self.api.call("GET", "/meta").data, "installed_version")
        return f"GitHub Enterprise Server {version}" if version else "GitHub"


class ForgejoDirectory(Directory):
    def server_version(self) -> str:
        return f"Forgejo or Gitea {text_at(self.api.call('GET', '/version').data, 'version')}"
