"""A forge's REST API: what GitHub's and Forgejo's have in common, and whose fault each error is."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from policy.errors import TO_APPLY, OutageError, UserError
from runs.forges.accounts import ForgeAccount

Kind = TypeVar("Kind")
Query = Mapping[str, str | int]

TIMEOUT_SECONDS = 30
MOST_PAGES = 2000
LONGEST_QUOTE = 300
LONGEST_RETRY_AFTER = 3600


@dataclass(frozen=True)
class Answer:
    status: int
    # With lower-case names.
    headers: Mapping[str, str]
    # None when the body is not JSON.
    data: Any

    @classmethod
    def parse(cls, status: int, headers: Mapping[str, str], body: str | bytes) -> "Answer":
        try:
            return cls(status, headers, json.loads(body))
        except (ValueError, RecursionError):
            return cls(status, headers, None)

    @property
    def message(self) -> str:
        """GitHub's own message is "Validation Failed"; the cause is in the list of errors."""
        data = self.data if isinstance(self.data, dict) else {}
        errors = data["errors"] if isinstance(data.get("errors"), list) else []
        return "; ".join(filter(None, [str(data.get("message") or ""), *map(_cause, errors)]))

    @property
    def is_rate_limit(self) -> bool:
        spent = self.headers.get("x-ratelimit-remaining") == "0" or "retry-after" in self.headers
        return self.status == 429 or (self.status == 403 and (spent or "rate limit" in self.message.lower()))


class Api(ABC):
    """Requests go only to paths that we build under the account's address, never to a URL from an answer."""

    page_size: ClassVar[Query]
    needed_rights: ClassVar[str]

    def __init__(self, account: ForgeAccount) -> None:
        self.account = account

    def git_token(self) -> str:
        return self.account.token

    def own_login(self) -> str:
        """Empty for an app's bare installation token, which may not ask."""
        if self.account.is_app_installation:
            return ""
        return self.field(self.call("GET", "/user").data, "login", str)

    @abstractmethod
    def send(self, method: str, path: str, query: Query, body: object) -> Answer:
        """One attempt: a POST that is repeated blindly can take effect twice."""

    def call(
        self,
        method: str,
        path: str,
        *,
        query: Query | None = None,
        body: object = None,
        allow: Container[int] = (),
    ) -> Answer:
        answer = self.send(method, path, query or {}, body)
        if 200 <= answer.status < 300 or (answer.status in allow and not answer.is_rate_limit):
            return answer
        raise self.explain(answer)

    def items(
        self, path: str, query: Query | None = None, *, allow: Container[int] = (), under: str = ""
    ) -> Iterator[Any]:
        """Every page's items, which may lie `under` a key. An allowed error counts as an empty list."""
        seen: set[str] = set()
        for page in range(1, MOST_PAGES + 1):
            answer = self.call(
                "GET", path, query={**(query or {}), **self.page_size, "page": page}, allow=allow
            )
            if answer.status in allow:
                return
            found = dig(answer.data, under) if under else answer.data
            if not isinstance(found, list):
                raise self.not_a_forge()
            if "link" not in answer.headers:
                # A route that has no pages gives its whole list for each, in any order, and maybe changed.
                found = [item for item in found if _identity(item) not in seen]
                seen.update(map(_identity, found))
            yield from found
            if not found or not self.may_have_more(answer):
                return
        raise UserError(f"{self.account.url} sent over {MOST_PAGES} pages of one list. Check that server.")

    def may_have_more(self, page: Answer) -> bool:
        return 'rel="next"' in page.headers.get("link", "")

    def field(self, data: Any, name: str, kind: type[Kind]) -> Kind:
        value = dig(data, name)
        if not isinstance(value, kind):
            raise self.not_a_forge()
        return value

    def explain(self, answer: Answer) -> UserError | OutageError:
        url, variable, status = self.account.url, self.account.token_variable, answer.status
        said = f' It said: "{self.quote(answer.message)}"' if answer.message else ""
        if answer.is_rate_limit:
            return OutageError(f"{url} is limiting requests.{said}", retry_after=_retry_after(answer.headers))
        if status >= 500 or status == 408:
            return OutageError(
                f"{url} is failing ({status}).{said}", retry_after=_retry_after(answer.headers)
            )
        if status < 400:
            return self.redirected()
        if status == 401:
            return UserError(
                f"{url} did not accept the token, which is wrong, expired or revoked. "
                f"Set {variable} to a new one. {TO_APPLY}"
            )
        if status == 403:
            return UserError(
                f"{url} denied access. The token in {variable} needs {self.needed_rights}.{said}"
            )
        if status == 404:
            return UserError(
                f"{url} has no such repository, or hides it from the token in {variable}. Check the address "
                f"and {self.account.url_variable}, and give the token {self.needed_rights}.{said}"
            )
        return UserError(f"{url} refused the request ({status}). Put that right there and try again.{said}")

    def redirected(self) -> UserError:
        return UserError(
            f"{self.account.url} answered with a redirect, which ForgeAI does not follow with a token. "
            "If the repository has moved, connect it at its new address. "
            f"Otherwise correct {self.account.url_variable}."
        )

    def unreachable(self, error: Exception) -> UserError | OutageError:
        url = self.account.url
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return UserError(
                f"The certificate of {url} is not trusted. Add its authority to this machine's certificates."
            )
        return OutageError(
            f"{url} did not answer ({type(error).__name__}). "
            f"Check the network and {self.account.url_variable}."
        )

    def not_a_forge(self) -> UserError:
        return UserError(
            f"{self.account.api_url} did not answer as that forge's API does. "
            f"Check {self.account.url_variable}."
        )

    def quote(self, text: str) -> str:
        """Outside text as one short line. The token goes first, so that the cut cannot leave half of it."""
        short = self.without_token(text)[:LONGEST_QUOTE]
        return " ".join("".join(letter if letter.isprintable() else " " for letter in short).split())

    def without_token(self, text: str) -> str:
        return text.replace(self.account.token, "[token]")


def dig(data: Any, *names: str) -> Any:
    for name in names:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def _identity(item: object) -> str:
    return json.dumps(dig(item, "id") or item, sort_keys=True)


def _cause(error: object) -> str:
    if isinstance(error, dict):
        return str(
            error.get("message") or f"{error.get('field', 'request')} is {error.get('code', 'invalid')}"
        )
    return str(error)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if "retry-after" in headers:
            seconds = int(headers["retry-after"])
        elif headers.get("x-ratelimit-remaining") == "0":
            seconds = int(headers.get("x-ratelimit-reset", "")) - int(time.time())
        else:
            return None
    except ValueError:
        return None
    return max(0, min(seconds, LONGEST_RETRY_AFTER))
