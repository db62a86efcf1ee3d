"""Requests to a provider other than for a reply. Only a worker imports this."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import httpx2

from policy.errors import OutageError, UserError
from runs.providers import background
from runs.providers.clients import Client, OversizedError, client_for
from runs.providers.endpoints import Endpoint
from runs.providers.exchange import MALFORMED, connection_problem
from runs.providers.faults import ReportedError, explain
from runs.providers.wire import Json

LOOKUP_SECONDS = 20.0
Explain = Callable[[ReportedError], UserError | OutageError]


def fetch(endpoint: Endpoint, path: str, body: Json | None, should_stop: Callable[[], bool]) -> Any:
    """The JSON that a route answers with. It is a GET when there is no body."""
    client = client_for(endpoint)

    def explained(error: ReportedError) -> UserError | OutageError:
        if body is None and error.status in (404, 405) and endpoint.protocol != "ollama":
            return UserError(f"The provider {endpoint.name} has no list of models. {_check(endpoint)}")
        return explain(error, endpoint, body["model"] if body else "its list of models")

    async def ask() -> Any:
        async with opened(client, endpoint, path, body, explained, LOOKUP_SECONDS) as response:
            await response.aread()
            return response.json()

    return background.run(ask, should_stop)


@asynccontextmanager
async def opened(
    client: Client, endpoint: Endpoint, path: str, body: Json | None, explained: Explain, limit: float | None
) -> AsyncIterator[httpx2.Response]:
    """Whatever goes wrong inside becomes a UserError or an OutageError."""
    method, sent = (client.sdk.get, {}) if body is None else (client.sdk.post, {"body": body})
    try:
        with reading(endpoint):
            async with asyncio.timeout(limit):
                response = await method(path, cast_to=httpx2.Response, stream=True, **sent)
                try:
                    yield response
                finally:
                    await response.aclose()
    except client.status_error as error:
        raise explained(ReportedError(error.body, error.status_code, error.response.headers)) from None
    except ReportedError as error:
        raise explained(error) from None
    except client.connection_error as error:
        raise connection_problem(error.__cause__ or error, endpoint) from None
    except (httpx2.HTTPError, ssl.SSLError, TimeoutError) as error:
        raise connection_problem(error, endpoint) from None


@contextmanager
def reading(endpoint: Endpoint) -> Iterator[None]:
    try:
        yield
    except (*MALFORMED, OversizedError):
        raise UserError(
            f"The provider {endpoint.name} sent an answer that cannot be read. {_check(endpoint)}"
        ) from None


def _check(endpoint: Endpoint) -> str:
    return f"Check {endpoint.url_variable or 'its address'}."
