"""The Chat Completions protocol, as Gemini, NVIDIA, OpenRouter, vLLM and llama.cpp each bend it."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any
from urllib.parse import urlsplit

from runs.providers.conversation import ModelRequest, Reply, Stop, ToolCall, Usage, UserTurn
from runs.providers.endpoints import Endpoint
from runs.providers.faults import ReportedError
from runs.providers.history import result_text
from runs.providers.sampling import common_sampling
from runs.providers.wire import (
    CallIds,
    Json,
    Wire,
    arguments_text,
    parse_object,
    sendable_arguments,
    sendable_name,
    stop_of,
    tokens,
    well_formed,
)

STOPS = {
    "stop": Stop.END,
    "tool_calls": Stop.END,
    "function_call": Stop.END,
    "eos": Stop.END,
    "eos_token": Stop.END,
    "length": Stop.TOKEN_LIMIT,
    "model_length": Stop.TOKEN_LIMIT,
    "content_filter": Stop.REFUSAL,
}
# Google's marker for a call that Gemini did not make itself.
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
STREAMED_DETAIL_FIELDS = {"reasoning.text": "text", "reasoning.summary": "summary"}


def build_body(request: ModelRequest, model: str, endpoint: Endpoint) -> Json:
    body: Json = {
        "model": model,
        endpoint.output_limit_field: request.max_output_tokens,
        "stream": True,
        "stream_options": {"include_usage": True},
        **common_sampling(request.sampling, f"{endpoint.name}:{model}"),
    }
    # Through OpenRouter too, Claude caches only when asked. Other models and servers do so unasked.
    if model.startswith("anthropic/") and urlsplit(endpoint.base_url or "").hostname == "openrouter.ai":
        body["cache_control"] = {"type": "ephemeral"}
    if request.tools:
        body["tools"] = [{"type": "function", "function": tool.model_dump()} for tool in request.tools]
    messages = [{"role": "system", "content": request.system}] if request.system.strip() else []
    for turn in request.turns:
        messages += _user_messages(turn) if isinstance(turn, UserTurn) else [_reply_message(turn, endpoint)]
    return {**body, "messages": messages}


def _user_messages(turn: UserTurn) -> list[Json]:
    results = [
        {"role": "tool", "tool_call_id": result.call_id, "content": result_text(result)}
        for result in turn.results
    ]
    if turn.images:
        images = [{"type": "image_url", "image_url": {"url": each.url}} for each in turn.images]
        return [*results, {"role": "user", "content": [*images, {"type": "text", "text": turn.text}]}]
    return [*results, {"role": "user", "content": turn.text}] if turn.text else results


def _reply_message(reply: Reply, endpoint: Endpoint) -> Json:
    message = reply.blocks[0] if reply.blocks else {}
    ids = [call.get("id") for call in message.get("tool_calls", ())]
    # The same model name can have been reached over Responses, whose blocks have a type.
    if not message or "type" in message or ids != [call.id for call in reply.calls]:
        message = _assistant_message(reply.text, [_call_entry(call) for call in reply.calls])
    if endpoint.signs_calls and reply.calls and "extra_content" not in message:
        first, *others = message["tool_calls"]
        return {**message, "tool_calls": [{"extra_content": UNSIGNED, **first}, *others]}
    return message


def _assistant_message(text: str, entries: list[Json]) -> Json:
    message: Json = {"role": "assistant", "content": text or None}
    return {**message, "tool_calls": entries} if entries else message


def _call_entry(call: ToolCall) -> Json:
    function = {"name": sendable_name(call), "arguments": sendable_arguments(call)}
    return {"id": call.id, "type": "function", "function": function}


@dataclass
class PartialCall:
    id: str = ""
    name: str = ""
    fragments: list[str] = field(default_factory=list)
    echoed: Json = field(default_factory=dict)

    def is_followed_by(self, call_id: str, name: str, arguments: str) -> bool:
        """Whether a fragment starts another call, on servers that give all calls one index or none."""
        if not (name and self.name):
            return False
        if name != self.name or (call_id and self.id and call_id != self.id):
            return True
        return arguments.startswith("{") and parse_object("".join(self.fragments)) is not None


class ChatReader:
    def __init__(self) -> None:
        self.done = False
        self.said: list[str] = []
        self._refusal: list[str] = []
        self._reasoning: list[str] = []
        self._details: list[Json] = []
        self._echoed: Json = {}
        self._calls: list[PartialCall] = []
        self._call_at: dict[int | None, PartialCall] = {}
        self._usage: Any = None
        self._reason: str | None = None

    def feed(self, event: Json) -> None:
        if choice := self._open(event):
            self._add(choice.get("delta") or {})

    def feed_whole(self, body: Json) -> None:
        if choice := self._open(body):
            message = choice["message"]
            calls = [{**call, "index": index} for index, call in enumerate(message.get("tool_calls") or ())]
            self._add({**message, "tool_calls": calls})

    def reply(self, ids: CallIds) -> Reply | None:
        if not self._reason:
            return None
        calls = [ids.call(call.id, call.name, "".join(call.fragments)) for call in self._calls]
        entries = [_call_entry(call) | part.echoed for call, part in zip(calls, self._calls, strict=True)]
        text = well_formed("".join(self.said + self._refusal))
        message = _assistant_message(text, entries) | self._echoed
        if self._reasoning:
            message["reasoning_content"] = "".join(self._reasoning)
        if self._details:
            message["reasoning_details"] = _joined_details(self._details)
        sent = tokens(self._usage, "prompt_tokens")
        # Gemini counts its thinking in the total alone.
        beyond_prompt = tokens(self._usage, "total_tokens") - sent if sent else 0
        return Reply(
            text=text,
            calls=tuple(calls),
            stop=Stop.REFUSAL if self._refusal else stop_of(STOPS.get(self._reason), calls),
            usage=Usage(
                input_tokens=sent,
                output_tokens=max(tokens(self._usage, "completion_tokens"), beyond_prompt),
                cache_read_tokens=tokens(self._usage, "prompt_tokens_details", "cached_tokens"),
                cache_write_tokens=tokens(self._usage, "prompt_tokens_details", "cache_write_tokens"),
            ),
            blocks=(well_formed(message),),
        )

    def _open(self, event: Json) -> Json:
        if event.get("error") or event.get("object") == "error":
            raise ReportedError(event)
        self._usage = event.get("usage") or self._usage
        choice: Json = (event.get("choices") or [{}])[0]
        if choice.get("error") or choice.get("finish_reason") == "error":
            raise ReportedError(choice.get("error") or "The reply ended with an error.")
        self._reason = choice.get("finish_reason") or self._reason
        return choice

    def _add(self, delta: Json) -> None:
        content = delta.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content)
        if content:
            self.said.append(content)
        if refusal := delta.get("refusal"):
            self._refusal.append(refusal)
        if reasoning := delta.get("reasoning_content"):
            self._reasoning.append(reasoning)
        self._details += delta.get("reasoning_details") or ()
        self._echoed |= _signed_part(delta)
        for fragment in delta.get("tool_calls") or ():
            self._add_to_call(fragment)

    def _add_to_call(self, fragment: Json) -> None:
        function = fragment.get("function") or {}
        call_id, name = fragment.get("id") or "", function.get("name") or ""
        arguments = arguments_text(function.get("arguments"))
        call = self._call_at.get(fragment.get("index"))
        if call is None and fragment.get("index") is None and self._calls:
            call = self._calls[-1]
        if call is None or call.is_followed_by(call_id, name, arguments):
            call = self._call_at[fragment.get("index")] = PartialCall()
            self._calls.append(call)
        call.id, call.name = call.id or call_id, call.name or name
        call.fragments.append(arguments)
        call.echoed |= _signed_part(fragment)


def _signed_part(source: Json) -> Json:
    return {"extra_content": source["extra_content"]} if source.get("extra_content") else {}


def _joined_details(fragments: list[Json]) -> list[Json]:
    """OpenRouter streams one piece of reasoning as many fragments, and wants it back whole."""
    details = []
    for (kind, _), group in groupby(fragments, lambda each: (each.get("type", ""), each.get("index"))):
        pieces = list(group)
        if text_field := STREAMED_DETAIL_FIELDS.get(kind):
            merged = {name: value for piece in pieces for name, value in piece.items() if value is not None}
            pieces = [merged | {text_field: "".join(piece.get(text_field) or "" for piece in pieces)}]
        details += pieces
    return details


WIRE = Wire("/chat/completions", build_body, ChatReader)
