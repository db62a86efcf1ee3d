"""The SDK clients, held to their endpoint's key and address. Only a worker imports this."""

import os
import threading
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2

from runs.providers.cloud_clients import azure_client, bedrock_client, vertex_client
from runs.providers.endpoints import Endpoint
from runs.providers.extras import require_extras
from runs.providers.ollama_host import is_loopback

ANTHROPIC_URL = "https://api.anthropic.com"
OPENAI_URL = "https://api.openai.com/v1"

CONNECT_SECONDS = 15
# A stream spends a few hundred bytes on each token.
MOST_STREAM_BYTES = 64 * 2**20
MOST_ERROR_BYTES = 2**20
SENT_HEADERS = {"accept", "anthropic-version", "content-length", "content-type", "host", "user-agent"}
# What a cloud's client works out for each request.
SIGN_IN_HEADERS = {
    "bedrock": ("authorization", "x-amz-date", "x-amz-security-token"),
    "vertex": ("authorization",),
}


class OversizedError(Exception):
    """The answer is larger than any honest reply."""


@dataclass(frozen=True)
class Client:
    # The two SDKs have the same shape and no class in common.
    sdk: Any
    status_error: type[Any]
    connection_error: type[Exception]


class BoundedStream(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        self._stream = response.stream
        self._room = MOST_STREAM_BYTES if response.is_success else MOST_ERROR_BYTES
        # We ask for no compression, since it would hide the real size.
        self._compressed = response.headers.get("content-encoding", "identity") != "identity"

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._room -= len(chunk)
            if self._room < 0 or self._compressed:
                await self.aclose()
                raise OversizedError
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


_lock = threading.Lock()
_clients: dict[tuple[int, Endpoint], Client] = {}


def client_for(endpoint: Endpoint) -> Client:
    with _lock:
        key = (os.getpid(), endpoint)
        if key not in _clients:
            _clients[key] = _build(endpoint)
        return _clients[key]


def _build(endpoint: Endpoint) -> Client:
    require_extras({endpoint.name: endpoint})
    # Every value is explicit: for one that is missing, an SDK turns to the environment and to files.
    options: dict[str, Any] = {
        "max_retries": 0,
        "timeout": httpx2.Timeout(endpoint.idle_seconds, connect=CONNECT_SECONDS),
        "http_client": _http_client(endpoint),
    }
    key = endpoint.api_key or "unused"
    if endpoint.protocol == "anthropic":
        import anthropic

        if endpoint.cloud == "bedrock":
            sdk = bedrock_client(endpoint, options, _keep_our_headers)
        elif endpoint.cloud == "vertex":
            sdk = vertex_client(endpoint, options)
        else:
            url = endpoint.base_url or ANTHROPIC_URL
            sdk = anthropic.AsyncAnthropic(api_key=key, base_url=url, open_telemetry=False, **options)
        return Client(sdk, anthropic.APIStatusError, anthropic.APIConnectionError)

    import openai

    if endpoint.cloud == "azure":
        sdk = azure_client(endpoint, options)
    else:
        sdk = openai.AsyncOpenAI(api_key=key, base_url=endpoint.base_url or OPENAI_URL, **options)
    return Client(sdk, openai.APIStatusError, openai.APIConnectionError)


def _keep_our_headers(request: httpx2.Request, *also: str) -> None:
    # The SDKs add OPENAI_ORG_ID, *_CUSTOM_HEADERS and the like, whichever server they talk to.
    for name in set(request.headers) - SENT_HEADERS - set(also):
        del request.headers[name]
    request.headers["accept-encoding"] = "identity"


def _without_proxy(endpoint: Endpoint) -> dict[str, None]:
    """Code that is meant to stay on this machine must not travel through its proxy."""
    address = urlsplit(endpoint.base_url or "")
    is_here = endpoint.protocol == "ollama" and is_loopback(address.hostname or "")
    return {f"all://{address.netloc}": None} if is_here else {}


def _http_client(endpoint: Endpoint) -> httpx2.AsyncClient:
    async def send_only_our_headers(request: httpx2.Request) -> None:
        _keep_our_headers(request, *SIGN_IN_HEADERS.get(endpoint.cloud or "", ()))
        if endpoint.cloud == "azure":
            request.headers["api-key"] = endpoint.api_key
        elif endpoint.api_key:
            request.headers["authorization"] = f"Bearer {endpoint.api_key}"

    async def bound_the_body(response: httpx2.Response) -> None:
        response.stream = BoundedStream(response)

    return httpx2.AsyncClient(
        follow_redirects=False,
        mounts=_without_proxy(endpoint),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=30),
        event_hooks={"request": [send_only_our_headers], "response": [bound_the_body]},
    )
