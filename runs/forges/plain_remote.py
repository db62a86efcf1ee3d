"""A repository on any other git server, such as GitLab or Bitbucket. It gets a branch and no pull request."""

from base64 import b64encode
from dataclasses import dataclass

import httpx2

from runs.forges.accounts import ForgeAccount
from runs.forges.api import TIMEOUT_SECONDS
from runs.forges.forge import RepositoryFacts
from sandbox.workspace import Remote, default_branch


@dataclass(frozen=True)
class PlainRemote:
    account: ForgeAccount
    url: str

    def remote(self) -> Remote:
        credentials = b64encode(f"{self.account.user}:{self.account.token}".encode()).decode()
        return Remote(self.url, f"Basic {credentials}")

    def describe(self) -> RepositoryFacts:
        return RepositoryFacts(default_branch(self.remote()), not self._refuses_pushes())

    def is_protected(self, branch: str) -> bool:
        return branch == default_branch(self.remote())

    def ensure_draft(self, *, branch: str, base: str, title: str, body: str) -> None:
        return None

    def _refuses_pushes(self) -> bool:
        """Asks what a push asks first. With no clear refusal, the push will tell."""
        try:
            with httpx2.stream(
                "GET",
                f"{self.url}/info/refs?service=git-receive-pack",
                headers={"authorization": self.remote().authorization},
                timeout=TIMEOUT_SECONDS,
                follow_redirects=False,
            ) as response:
                return response.status_code in (401, 403)
        except httpx2.HTTPError:
            return False
