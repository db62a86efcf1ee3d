"""What the adapters share: their interface, and the mending of what a model sent."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Protocol

from pydantic_core import from_json

from runs.providers.conversation import ModelRequest, Reply, Stop, ToolCall, UserTurn
from runs.providers.endpoints import Endpoint

Json = dict[str, Any]

# What every provider accepts, so that a conversation can change models.
PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
PORTABLE_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
MOST_TOKENS = 100_000_000


class CallIds:
    """Hands out ids that are usable and new to the conversation, the model's own where possible."""

    def __init__(self, turns: Iterable[UserTurn | Reply]) -> None:
        self._taken = {call.id for turn in turns if isinstance(turn, Reply) for call in turn.calls}
        # Nine letters and digits, the only shape that Mistral's models take.
        self._spare = (f"call{number:05}" for number in count(1))

    def call(self, proposed_id: Any, name: Any, arguments: Any) -> ToolCall:
        call_id = proposed_id if isinstance(proposed_id, str) else ""
        while call_id in self._taken or not PORTABLE_ID.fullmatch(call_id):
            call_id = next(self._spare)
        self._taken.add(call_id)
        text = arguments_text(arguments)
        return ToolCall(id=call_id, name=well_formed(name or ""), arguments=well_formed(text.strip() or "{}"))


class Reader(Protocol):
    """Builds one reply. `feed` and `feed_whole` raise ReportedError for an error sent under HTTP 200."""

    # The stream's last event has arrived.
    done: bool
    # The pieces of the reply's text so far. Another thread reads it, so it is only ever appended to.
    said: list[str]

    def feed(self, event: Json) -> None: ...

    def feed_whole(self, body: Json) -> None:
        """Takes the answer of a server that did not stream."""

    def reply(self, ids: CallIds) -> Reply | None:
        """None when no stop reason came."""


class BuildBody(Protocol):
    def __call__(self, request: ModelRequest, model: str, endpoint: Endpoint) -> Json:
        """The history comes last, so that each request's bytes begin like those of the one before."""


@dataclass(frozen=True)
class Wire:
    path: str
    body: BuildBody
    reader: type[Reader]


def arguments_text(arguments: Any) -> str:
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    return json.dumps(arguments, ensure_ascii=False)


def parse_object(text: str) -> Json | None:
    """The object in this text, if there is one that can be sent again as JSON."""
    try:
        value = from_json(text)
        json.dumps(value, allow_nan=False)
    except (ValueError, TypeError):
        return None
    return value if isinstance(value, dict) else None


def sendable_arguments(call: ToolCall) -> str:
    """Servers parse the calls of earlier turns, and refuse the whole request over a broken one."""
    return "{}" if parse_object(call.arguments) is None else call.arguments


def sendable_name(call: ToolCall) -> str:
    return call.name if PORTABLE_NAME.fullmatch(call.name) else "invalid_tool_name"


def stop_of(reason: Stop | None, calls: Sequence[ToolCall]) -> Stop:
    """`reason` is END for any regular ending, and None for one that we do not know."""
    if reason is Stop.END:
        return Stop.TOOL_USE if calls else Stop.END
    # After an unknown ending the calls may be cut short, so they must not run.
    return reason or (Stop.TOKEN_LIMIT if calls else Stop.END)


def tokens(usage: Any, *keys: str) -> int:
    for key in keys:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return min(usage, MOST_TOKENS) if isinstance(usage, int) and usage > 0 else 0


def well_formed(value: Any) -> Any:
    """Joins surrogate pairs that a stream split and replaces lone ones, which UTF-8 cannot hold."""
    if isinstance(value, str):
        return (
            value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        )
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [well_formed(item) for item in value]
    return value
