"""A model at an endpoint: prepares the history, retries what may pass, and accounts for the reply."""

import asyncio
import json
import random
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import TypeVar

from policy.errors import OutageError
from runs.providers import (
    abilities,
    anthropic_messages,
    background,
    chat_completions,
    ollama_chat,
    openai_responses,
)
from runs.providers.conversation import (
    BYTES_PER_TOKEN,
    Image,
    Model,
    ModelRequest,
    Reply,
    Timing,
    ToolSpec,
    Usage,
    UserTurn,
)
from runs.providers.endpoints import Endpoint, endpoint_of, split_model
from runs.providers.faults import ImagesRefusedError, StaleBlocksError, ToolsRefusedError
from runs.providers.history import images_in, replayable, without_images
from runs.providers.json_actions import as_json_actions
from runs.providers.metering import Meter, OnText, Progress, Queueing, unmetered
from runs.providers.model_info import ModelInfo
from runs.providers.text_calls import with_written_calls
from runs.providers.windows import OTHER_WINDOW
from runs.providers.wire import Json, well_formed

Answer = TypeVar("Answer")

WIRES = {
    "anthropic": anthropic_messages.WIRE,
    "responses": openai_responses.WIRE,
    "chat": chat_completions.WIRE,
    "ollama": ollama_chat.WIRE,
}

# A longer wait is left to the caller, which can give its worker back meanwhile.
LONGEST_WAIT_SECONDS = 30.0
TOKENS_PER_IMAGE = 2000

CHECK_IDLE_SECONDS = 60
# Ollama first loads the model.
OLLAMA_CHECK_IDLE_SECONDS = 180
# It offers a tool, because a server without tool calling refuses only then.
CHECK_REQUEST = ModelRequest(
    system="",
    turns=(UserTurn(text="Reply with OK."),),
    tools=(
        ToolSpec(name="ping", description="Does nothing.", parameters={"type": "object", "properties": {}}),
    ),
    max_output_tokens=32,
)

# Spares each later turn of a conversation the same refusal.
_refused_images: deque[int] = deque(maxlen=1000)


@dataclass(frozen=True)
class StreamedModel:
    endpoint: Endpoint
    name: str
    meter: Meter = unmetered
    queueing: Queueing = nullcontext
    on_text: OnText | None = None

    def complete(self, request: ModelRequest, *, should_stop: Callable[[], bool]) -> Reply:
        has_tools = not abilities.refuses_tools.get(self.endpoint, self.name)
        if self.endpoint.protocol == "ollama":
            asked = partial(abilities.usable_model, self.endpoint, self.name, should_stop)
            model = self._retrying(asked, should_stop)
            request, has_tools = _fitted(request, model), has_tools and model.has_tools is not False
        if has_tools:
            try:
                return with_written_calls(self._complete_seeing(request, should_stop), request)
            except ToolsRefusedError:
                if not request.tools or self.endpoint.protocol not in ("chat", "ollama"):
                    raise
                abilities.refuses_tools.put(self.endpoint, self.name, True)
        reply = self._complete_seeing(as_json_actions(request), should_stop)
        return with_written_calls(reply, request).model_copy(update={"tools_in_prompt": bool(request.tools)})

    def _complete_seeing(self, request: ModelRequest, should_stop: Callable[[], bool]) -> Reply:
        # By the images too: one broken file must not hide other runs' screenshots from the model.
        attempt = hash((self.endpoint, self.name, images_in(request.turns)))
        if attempt not in _refused_images:
            try:
                return self._complete_signed(request, should_stop)
            except ImagesRefusedError:
                _refused_images.append(attempt)
        return self._complete_signed(_text_only(request), should_stop)

    def _complete_signed(self, request: ModelRequest, should_stop: Callable[[], bool]) -> Reply:
        spec = f"{self.endpoint.name}:{self.name}"
        try:
            reply = self._until_answered(request, should_stop, blocks_of=spec)
        except StaleBlocksError:
            # A signature covers the prompt, the tools and all earlier turns, and an upgrade can change them.
            if not any(isinstance(turn, Reply) and turn.blocks for turn in request.turns):
                raise
            reply = self._until_answered(request, should_stop, blocks_of=None)
        return reply.model_copy(update={"model": spec})

    def _until_answered(
        self, request: ModelRequest, should_stop: Callable[[], bool], blocks_of: str | None
    ) -> Reply:
        send = partial(self._send, should_stop=should_stop, blocks_of=blocks_of)
        return self._retrying(partial(self.meter, request, send), should_stop)

    def _retrying(self, ask: Callable[[], Answer], should_stop: Callable[[], bool]) -> Answer:
        attempt = 0
        while True:
            try:
                return ask()
            except OutageError as error:
                if attempt + 1 >= self.endpoint.attempts or (error.retry_after or 0) > LONGEST_WAIT_SECONDS:
                    raise
                seconds = wait_before_retry(attempt, error.retry_after, self.endpoint)
            background.run(partial(asyncio.sleep, seconds), should_stop)
            attempt += 1

    def _send(self, request: ModelRequest, should_stop: Callable[[], bool], blocks_of: str | None) -> Reply:
        from runs.providers.clients import client_for
        from runs.providers.exchange import exchange

        endpoint, wire = self.endpoint, WIRES[self.endpoint.protocol]
        client = client_for(endpoint)
        prepared = replace(request, turns=replayable(request.turns, blocks_of))
        body = well_formed(wire.body(prepared, self.name, endpoint))
        progress = Progress()

        async def ask() -> Reply:
            started = time.monotonic()
            reply = await exchange(client, endpoint, wire, body, request.turns, progress)
            writing = reply.timing.writing_seconds if reply.timing else None
            timing = Timing(seconds=time.monotonic() - started, writing_seconds=writing)
            return reply.model_copy(update={"timing": timing})

        try:
            poll = _relaying(progress, self.on_text, should_stop) if self.on_text else should_stop
            places = background.slots(endpoint.name, endpoint.most_calls)
            reply = background.run_in_turn(places, ask, poll, self.queueing)
        except Exception as error:
            progress.mark(error)
            raise
        return reply.model_copy(update={"usage": _whole_usage(reply, body, images_in(request.turns))})


def _fitted(request: ModelRequest, model: ModelInfo) -> ModelRequest:
    window = request.window or OTHER_WINDOW
    request = replace(request, window=min(window, model.window or window))
    # Ollama would drop the images and say nothing, and the model would make up what they show.
    return _text_only(request) if model.reads_images is False else request


def _text_only(request: ModelRequest) -> ModelRequest:
    return replace(request, turns=tuple(map(without_images, request.turns)))


def _relaying(progress: Progress, on_text: OnText, should_stop: Callable[[], bool]) -> Callable[[], bool]:
    """`should_stop` is asked on the caller's thread while it waits, so the text travels with it."""
    relayed = 0
    on_text("")

    def poll() -> bool:
        nonlocal relayed
        if len(progress.said) > relayed:
            pieces = progress.said[:]
            relayed = len(pieces)
            on_text(well_formed("".join(piece for piece in pieces if isinstance(piece, str))))
        return should_stop()

    return poll


def complete_metered(
    model: Model,
    request: ModelRequest,
    meter: Meter,
    *,
    should_stop: Callable[[], bool],
    queueing: Queueing = nullcontext,
    on_text: OnText | None = None,
) -> Reply:
    """Every request that goes out passes through `meter`, each retry too."""
    if isinstance(model, StreamedModel):
        metered = replace(model, meter=meter, queueing=queueing, on_text=on_text)
        return metered.complete(request, should_stop=should_stop)
    return meter(request, partial(model.complete, should_stop=should_stop))


def open_model(spec: str, endpoints: Mapping[str, Endpoint]) -> Model:
    """Loads no SDK and opens no connection, so it also serves to check a model's name."""
    provider, name = split_model(spec)
    return StreamedModel(endpoint_of(provider, endpoints), name)


def preload_sdks(endpoints: Mapping[str, Endpoint]) -> None:
    """An SDK takes about a second to load, which a worker should spend before its first run."""
    from runs.providers.clients import client_for

    import_module("runs.providers.exchange")
    for endpoint in endpoints.values():
        client_for(endpoint)


def check_model(spec: str, endpoints: Mapping[str, Endpoint], window: int | None = None) -> Reply:
    """Asks for a few tokens: a list of models is often public, and says nothing about credit.

    With the `window` that runs use, Ollama shows that it has the memory, and need not load the model again.
    """
    provider, name = split_model(spec)
    endpoint = endpoint_of(provider, endpoints)
    seconds = OLLAMA_CHECK_IDLE_SECONDS if endpoint.protocol == "ollama" else CHECK_IDLE_SECONDS
    impatient = replace(endpoint, attempts=1, idle_seconds=min(endpoint.idle_seconds, seconds))
    # Somebody who asks has often just changed the server.
    abilities.forget()
    return StreamedModel(impatient, name).complete(
        replace(CHECK_REQUEST, window=window), should_stop=lambda: False
    )


def wait_before_retry(attempt: int, retry_after: float | None, endpoint: Endpoint) -> float:
    seconds = endpoint.backoff_seconds * 3**attempt if retry_after is None else retry_after
    # The jitter keeps runs that failed together from coming back together.
    return min(seconds * random.uniform(1, 1.5), LONGEST_WAIT_SECONDS)


def _whole_usage(reply: Reply, body: Json, images: Sequence[Image]) -> Usage:
    """Estimates what the server did not report, so that token caps hold."""
    usage = reply.usage
    # An image costs by its pixels, far less than its bytes would as text.
    for_images = sum(TOKENS_PER_IMAGE - len(image.data) // BYTES_PER_TOKEN for image in images)
    sent = usage.input_tokens or _estimate(body) + for_images
    # The blocks also hold the reasoning, but not arguments that were broken.
    said = [reply.text, *(call.arguments for call in reply.calls)]
    read_from_cache = min(usage.cache_read_tokens, sent)
    return Usage(
        input_tokens=sent,
        output_tokens=usage.output_tokens or max(_estimate(said), _estimate(reply.blocks)),
        cache_read_tokens=read_from_cache,
        cache_write_tokens=min(usage.cache_write_tokens, sent - read_from_cache),
    )


def _estimate(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode()) // BYTES_PER_TOKEN + 1
