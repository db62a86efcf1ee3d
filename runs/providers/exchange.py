"""One request to a model and its streamed answer. Only a worker imports this."""

import asyncio
import json
import ssl
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Any

import httpx2

from policy.errors import OutageError, UserError
from runs.providers.clients import Client, OversizedError
from runs.providers.cloud_clients import AWS_EVENT_STREAM, aws_events, is_sign_in_fault
from runs.providers.conversation import Reply, UserTurn
from runs.providers.endpoints import Endpoint
from runs.providers.faults import ReportedError, explain, quote, sign_in_problem
from runs.providers.history import images_in
from runs.providers.metering import Progress
from runs.providers.wire import CallIds, Json, Reader, Wire

MOST_REPLY_CHARACTERS = 4_000_000
# Keep-alive lines defeat the idle limit, so the whole reply has a limit too.
LONGEST_REPLY_SECONDS = 1800.0
DRAIN_SECONDS = 1.0
JSON_LINES = "application/x-ndjson"
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
# `json.loads` would make one for each chunk.
DECODER = json.JSONDecoder(parse_constant=lambda _: None)


class NotAModelError(Exception):
    """The answer is neither a stream nor JSON."""


async def exchange(
    client: Client,
    endpoint: Endpoint,
    wire: Wire,
    body: Json,
    turns: Sequence[UserTurn | Reply],
    progress: Progress,
) -> Reply:
    name, model = endpoint.name, body["model"]
    address = endpoint.url_variable or "the provider's address"
    problem: Exception
    progress.sent_at = time.monotonic()
    try:
        return await _ask(client, endpoint, wire, body, CallIds(turns), progress)
    except ReportedError as error:
        # A stream that opens with an error is a refusal under another status.
        progress.accepted = progress.has_events
        problem = explain(error, endpoint, model, sent_images=bool(images_in(turns)))
    except (OversizedError, httpx2.SSEError):
        problem = UserError(
            f"The provider {name} sent an answer that is too large to accept, or is compressed though that "
            f"was not asked for. Check {address}, or use another model."
        )
    except NotAModelError:
        progress.accepted = False
        problem = UserError(
            f"The provider {name} answered with a page, not with a model's reply. Check {address}: "
            "for a compatible server it usually ends in /v1."
        )
    except client.connection_error as error:
        problem = connection_problem(error.__cause__ or error, endpoint)
    except OutageError as error:
        problem = error
    except (httpx2.HTTPError, ssl.SSLError, TimeoutError) as error:
        problem = connection_problem(error, endpoint)
    except Exception as error:
        if not is_sign_in_fault(error):
            raise
        problem = sign_in_problem(error, endpoint)
    # Raised out here, so that no traceback carries what the provider sent.
    raise problem


async def _ask(
    client: Client, endpoint: Endpoint, wire: Wire, body: Json, ids: CallIds, progress: Progress
) -> Reply:
    reader = wire.reader()
    progress.said = reader.said
    async with asyncio.timeout(LONGEST_REPLY_SECONDS):
        try:
            # The SDKs' typed methods reorder the body, and their stream helpers complete cut-off calls.
            response = await client.sdk.post(wire.path, body=body, cast_to=httpx2.Response, stream=True)
        except client.status_error as error:
            raise ReportedError(error.body, error.status_code, error.response.headers) from None
        progress.accepted = True
        try:
            await _read(response, reader, progress)
            reply = reader.reply(ids)
            size = len(reply.model_dump_json()) if reply else 0
        except MALFORMED:
            raise OutageError(f"The provider {endpoint.name} sent a reply that cannot be read.") from None
        finally:
            await response.aclose()
    if reply is None:
        raise OutageError(f"The reply from the provider {endpoint.name} broke off before its end.")
    if size > MOST_REPLY_CHARACTERS:
        raise OversizedError
    return reply


async def _read(response: httpx2.Response, reader: Reader, progress: Progress) -> None:
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind not in ("text/event-stream", AWS_EVENT_STREAM, JSON_LINES):
        content = (await response.aread()).strip()
        if content and not content.startswith((b"{", b"[")):
            raise NotAModelError
        reader.feed_whole(_decode(content))
        return
    if kind == JSON_LINES:
        events = json_lines(response)
    else:
        events = aws_events(response) if kind == AWS_EVENT_STREAM else _server_sent_events(response)
    async for data in events:
        if data.strip() == "[DONE]":
            break
        if data.strip():
            reader.feed(_decode(data))
            progress.has_events = True
        if reader.done:
            break
    # Only a connection that was read to its end can be used again.
    with suppress(TimeoutError, httpx2.HTTPError):
        async with asyncio.timeout(DRAIN_SECONDS):
            async for _ in events:
                pass


async def _server_sent_events(response: httpx2.Response) -> AsyncIterator[str]:
    async for event in httpx2.EventSource(response, max_event_size=2 * MOST_REPLY_CHARACTERS):
        yield event.data


async def json_lines(response: httpx2.Response) -> AsyncIterator[str]:
    # `aiter_lines` also splits at U+0085, which JSON leaves unescaped inside a string.
    pending = bytearray()
    async for chunk in response.aiter_bytes():
        pending += chunk
        if b"\n" in chunk:
            *whole, pending = pending.split(b"\n")
            for line in whole:
                yield line.decode()
    yield pending.decode()


def _decode(data: str | bytes) -> Any:
    value = DECODER.decode(data if isinstance(data, str) else data.decode("utf-8-sig", "surrogatepass"))
    # Gemini wraps its errors in a list.
    return value[0] if isinstance(value, list) else value


def connection_problem(cause: BaseException, endpoint: Endpoint) -> UserError | OutageError:
    name = endpoint.name
    if isinstance(cause, httpx2.ReadTimeout):
        return OutageError(f"The provider {name} sent nothing for {endpoint.idle_seconds:g} seconds.")
    if isinstance(cause, TimeoutError):
        return OutageError(f"The provider {name} did not finish its reply in time.")
    if "CERTIFICATE_VERIFY_FAILED" in str(cause):
        return UserError(
            f"The certificate of the provider {name} is not trusted. "
            "Add its authority to this machine's certificates, or name a bundle in SSL_CERT_FILE."
        )
    detail = quote(str(cause), endpoint) or type(cause).__name__
    if endpoint.protocol == "ollama":
        return OutageError(
            f"Ollama does not answer at {endpoint.base_url} ({detail}). "
            f"Start it with `ollama serve`, or correct {endpoint.url_variable}."
        )
    where = f" and {endpoint.url_variable}" if endpoint.base_url and endpoint.url_variable else ""
    return OutageError(f"The connection to the provider {name} failed ({detail}). Check the network{where}.")
