"""A GitHub App. Its key signs JWTs, which buy tokens that last an hour and open one repository."""

import threading
import time
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from github import Auth

from policy import OutageError, Redactor, UserError
from runs.forges.accounts import APP_ID, APP_KEY, VISIBLE_ASCII, ForgeAccount
from runs.forges.api import Answer, Query
from runs.forges.github import GitHubApi
from runs.forges.records import time_at

# git keeps the token that it started with, and a large fetch followed by a push takes a while.
RENEW_SECONDS_BEFORE = 1800
RIGHTS = "read and write on Contents, Pull requests and Issues"


@dataclass
class HeldToken:
    value: str = field(default="", repr=False)
    expires_at: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class App(GitHubApi):
    """Speaks as the app itself, and keeps this process's tokens. They are never stored."""

    def __init__(self, account: ForgeAccount) -> None:
        super().__init__(account)
        self.auth = Auth.AppAuth(account.app_id, account.private_key)
        self.tokens: dict[str, HeldToken] = {}

    def send(self, method: str, path: str, query: Query, body: object) -> Answer:
        return self.send_as(self.auth, method, path, query, body)

    @cached_property
    def login(self) -> str:
        return self.field(self.call("GET", "/app").data, "slug", str) + "[bot]"

    def check(self) -> str:
        if not self.call("GET", "/app/installations", query={"per_page": 1}).data:
            raise UserError(f"The app {self.login} is installed nowhere. Install it on your repositories.")
        return self.login

    def held(self, repository: str) -> HeldToken:
        return self.tokens.setdefault(repository.lower(), HeldToken())

    def token_for(self, repository: str, *, refused: str = "") -> str:
        """PyGithub's AppInstallationAuth cannot narrow a token to one repository."""
        held = self.held(repository)
        with held.lock:
            if held.value == refused or held.expires_at - time.time() < RENEW_SECONDS_BEFORE:
                held.value, held.expires_at = self._new_token(repository)
            return held.value

    def _new_token(self, repository: str) -> tuple[str, float]:
        found = self.call("GET", f"/repos/{repository}/installation", allow={404})
        if found.status == 404:
            raise UserError(
                f"The GitHub App is not installed on {repository}, or {self.account.url} has no such "
                "repository. Check the address, and add the repository to the app's installation."
            )
        path = f"/app/installations/{self.field(found.data, 'id', int)}/access_tokens"
        made = self.call("POST", path, body={"repositories": [repository.partition("/")[2]]}).data
        token = self.field(made, "token", str)
        if not VISIBLE_ASCII.fullmatch(token):
            raise self.not_a_forge()
        return token, time_at(made, "expires_at").timestamp()

    def explain(self, answer: Answer) -> UserError | OutageError:
        said = f'It said: "{self.quote(answer.message)}"'
        if answer.status == 401:
            return UserError(
                f"{self.account.url} did not accept the app. Check {APP_ID}, {APP_KEY} and this machine's "
                f"clock. {said}"
            )
        if answer.status in (403, 404) and not answer.is_rate_limit:
            return UserError(
                f"{self.account.url} denied the app access. Check {APP_ID}, that the app is installed on the "
                f"repository and not suspended, and that it has {RIGHTS}. {said}"
            )
        return super().explain(answer)

    def without_token(self, text: str) -> str:
        return Redactor([held.value for held in list(self.tokens.values())]).redact(text)


@lru_cache(maxsize=4)
def app_of(account: ForgeAccount) -> App:
    return App(account)


class InstallationApi(GitHubApi):
    """Speaks as the app's installation, for one repository."""

    def __init__(self, account: ForgeAccount, repository: str) -> None:
        super().__init__(account)
        self.app = app_of(account)
        self.repository = repository

    def send(self, method: str, path: str, query: Query, body: object) -> Answer:
        token = self.app.token_for(self.repository)
        answer = self.send_as(Auth.Token(token), method, path, query, body)
        if answer.status != 401:
            return answer
        # Revoked before its time. The refused request did nothing, so it is safe to repeat.
        token = self.app.token_for(self.repository, refused=token)
        return self.send_as(Auth.Token(token), method, path, query, body)

    def git_token(self) -> str:
        # git cannot renew a token, so a revoked one must show before it starts.
        self.call("GET", f"/repos/{self.repository}")
        return self.app.token_for(self.repository)

    def own_login(self) -> str:
        return self.app.login

    def explain(self, answer: Answer) -> UserError | OutageError:
        if answer.status == 403 and not answer.is_rate_limit:
            # A token keeps the rights that it was made with, and the remedy is to grant more.
            self.app.held(self.repository).expires_at = 0
        return self.app.explain(answer)

    def without_token(self, text: str) -> str:
        return self.app.without_token(text)
