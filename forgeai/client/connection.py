"""Requests to the server that FORGEAI_URL names. The token goes nowhere else."""

import ipaddress
import os
import re
import ssl
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import httpx2

from policy import OutageError, UserError

Json: TypeAlias = dict[str, Any]

# Some answers come from a worker, which may have to fetch first.
TIMEOUT = httpx2.Timeout(120, connect=10)
RESTART_SECONDS = 300
RETRY_PAUSE = 1.0
LONGEST_DETAIL = 2000
NOT_FORGEAI = "did not answer as ForgeAI does. Check FORGEAI_URL."


class RefusedError(UserError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class NotSentError(OutageError):
    """The server did nothing, so even a write may be tried again."""


class Connection:
    def __init__(self, url: str, token: str, warn: Callable[[str], None]) -> None:
        address = checked_address(url)
        self.url = str(address).rstrip("/").removesuffix("/api/v1")
        self._token = checked_token(token)
        self._warn = warn
        self._patience = 0.0
        is_secure, is_local = address.scheme == "https", is_loopback(address.host)
        if not is_secure and not is_local:
            warn(f"{self.url} is plain HTTP, so your token and your code travel unencrypted. Use https://.")
        try:
            self._http = httpx2.Client(
                base_url=f"{self.url}/api/v1",
                headers={"Authorization": f"Bearer {self._token}"},
                timeout=TIMEOUT,
                follow_redirects=False,
                # A proxy could read a plain request. One for HTTPS only tunnels.
                trust_env=is_secure and not is_local,
                verify=trusted_authorities() if is_secure else False,
            )
        except (ValueError, ImportError, httpx2.InvalidURL):
            # The value is not repeated, since it may hold a password.
            raise UserError(
                "The proxy cannot be used. Give HTTPS_PROXY and ALL_PROXY an http:// address, or unset them."
            ) from None

    @classmethod
    def from_environment(cls, warn: Callable[[str], None]) -> "Connection":
        return cls(os.environ.get("FORGEAI_URL", ""), os.environ.get("FORGEAI_TOKEN", ""), warn)

    def close(self) -> None:
        self._http.close()

    def outlast_restarts(self) -> None:
        """From now on, wait for a server that has gone away."""
        self._patience = RESTART_SECONDS

    def get(self, route: str, **query: Any) -> Json:
        return self._read(self._request("GET", route, params=given(query)))

    def get_bytes(self, route: str, **query: Any) -> bytes:
        return self._request("GET", route, params=given(query)).content

    def post(self, route: str, **body: Any) -> Json:
        return self._read(self._request("POST", route, json=given(body)))

    def patch(self, route: str, **body: Any) -> Json:
        return self._read(self._request("PATCH", route, json=given(body)))

    def items(self, route: str, **query: Any) -> Iterator[Json]:
        cursor = None
        while True:
            page = self.get(route, **query, cursor=cursor)
            if not isinstance(page.get("items"), list):
                raise UserError(f"{self.url} {NOT_FORGEAI}")
            yield from page["items"]
            if not (cursor := page.get("next")):
                return

    def _request(self, method: str, route: str, **options: Any) -> httpx2.Response:
        deadline = None
        while True:
            try:
                return self._send(method, route, **options)
            except OutageError as error:
                if not self._patience or not (method == "GET" or isinstance(error, NotSentError)):
                    raise
                if deadline is None:
                    deadline = time.monotonic() + self._patience
                    self._warn(f"The server is away. Waiting up to {self._patience:.0f} s for it.")
                if time.monotonic() >= deadline:
                    raise
            time.sleep(RETRY_PAUSE)

    def _send(self, method: str, route: str, **options: Any) -> httpx2.Response:
        try:
            response = self._http.request(method, route, **options)
        except UnicodeEncodeError:
            raise UserError("What you gave is not valid UTF-8. Convert it, then try again.") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise UserError(
                    f"The certificate of {self.url} is not trusted: {self._scrubbed(error)}. If a private "
                    "authority signed it, set SSL_CERT_FILE to that authority's certificate."
                ) from None
            raise NotSentError(
                f"Cannot reach {self.url}: {self._scrubbed(error)}. Check FORGEAI_URL, and that ForgeAI runs."
            ) from None
        except httpx2.HTTPError as error:
            doubt = "" if method == "GET" else " It may have done what you asked: look before you try again."
            raise OutageError(f"{self.url} gave no answer: {self._scrubbed(error)}.{doubt}") from None
        if not response.is_success:
            raise self._error_of(response)
        return response

    def _error_of(self, response: httpx2.Response) -> Exception:
        status = response.status_code
        if 300 <= status < 400:
            target = self._scrubbed(response.headers.get("location", "another address"))
            return UserError(
                f"{self.url} redirects to {target}. The token goes only to FORGEAI_URL: if you trust that "
                "server, set FORGEAI_URL to its address."
            )
        try:
            detail = self._scrubbed(response.json()["detail"])
        except (ValueError, LookupError, TypeError):
            detail = f"{self.url} answered with status {status}." + (
                "" if status >= 500 else " Check FORGEAI_URL, and that the server is as new as this program."
            )
        if status == 401:
            detail += " Check FORGEAI_TOKEN."
        return OutageError(detail) if status >= 500 else RefusedError(detail, status)

    def _read(self, response: httpx2.Response) -> Json:
        try:
            answer = response.json() if response.content else {}
        except ValueError:
            answer = None
        if not isinstance(answer, dict):
            raise UserError(f"{self.url} {NOT_FORGEAI}")
        return answer

    def _scrubbed(self, text: object) -> str:
        return (str(text) or type(text).__name__).replace(self._token, "[your token]")[:LONGEST_DETAIL]


def trusted_authorities() -> ssl.SSLContext:
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise UserError(f"SSL_CERT_FILE must name a readable file of PEM certificates: {error}") from None


def given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def checked_address(url: str) -> httpx2.URL:
    """No error repeats the value, which may hold a secret."""
    example = "such as http://127.0.0.1:8000"
    if not url.strip():
        raise UserError(f"Set FORGEAI_URL to the server's address, {example}.")
    try:
        address = httpx2.URL(url.strip())
        is_usable = address.scheme in ("http", "https") and address.host and (address.port or 0) < 65536
    except (httpx2.InvalidURL, UnicodeError):
        is_usable = False
    if not is_usable or address.query or address.fragment:
        raise UserError(f"FORGEAI_URL must be an http:// or https:// address with no query, {example}.")
    if address.userinfo:
        raise UserError("FORGEAI_URL holds a name or password. Leave it out, and set FORGEAI_TOKEN.")
    return address


def checked_token(token: str) -> str:
    if not token.strip():
        raise UserError(
            "Set FORGEAI_TOKEN to an API token. Make one on your account page in the console, or with "
            "`forgeai token create USER` on the server."
        )
    if not re.fullmatch(r"[!-~]{1,1000}", token.strip()):
        raise UserError("FORGEAI_TOKEN holds a space or another character that no token has. Copy it again.")
    return token.strip()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
