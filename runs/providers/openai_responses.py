"""OpenAI's Responses protocol, used without storing anything at OpenAI."""

from runs.providers.conversation import ModelRequest, Reply, Stop, ToolCall, Usage, UserTurn
from runs.providers.endpoints import Endpoint
from runs.providers.faults import ReportedError
from runs.providers.history import result_text
from runs.providers.sampling import common_sampling
from runs.providers.wire import (
    CallIds,
    Json,
    Wire,
    sendable_arguments,
    sendable_name,
    stop_of,
    tokens,
    well_formed,
)

INCOMPLETE_STOPS = {"max_output_tokens": Stop.TOKEN_LIMIT, "content_filter": Stop.REFUSAL}


def build_body(request: ModelRequest, model: str, endpoint: Endpoint) -> Json:
    body: Json = {
        "model": model,
        "max_output_tokens": request.max_output_tokens,
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        **common_sampling(request.sampling, f"{endpoint.name}:{model}"),
    }
    if request.tools:
        # Strict mode, the default here, would make every optional parameter required.
        body["tools"] = [{"type": "function", **tool.model_dump(), "strict": False} for tool in request.tools]
    if request.system.strip():
        body["instructions"] = request.system
    body["input"] = [
        item
        for turn in request.turns
        for item in (_user_items(turn) if isinstance(turn, UserTurn) else _reply_items(turn))
    ]
    return body


def _user_items(turn: UserTurn) -> list[Json]:
    results = [
        {"type": "function_call_output", "call_id": result.call_id, "output": result_text(result)}
        for result in turn.results
    ]
    if turn.images:
        images = [{"type": "input_image", "image_url": each.url, "detail": "auto"} for each in turn.images]
        return [*results, {"role": "user", "content": [*images, {"type": "input_text", "text": turn.text}]}]
    return [*results, *_message_items("user", turn.text)]


def _reply_items(reply: Reply) -> list[Json]:
    ids = [item.get("call_id") for item in reply.blocks if item.get("type") == "function_call"]
    # The same model name can have been reached over Chat Completions, whose blocks have no type.
    own = bool(reply.blocks) and all("type" in item for item in reply.blocks)
    if own and ids == [call.id for call in reply.calls]:
        return list(reply.blocks)
    return [*_message_items("assistant", reply.text), *map(_call_item, reply.calls)]


def _message_items(role: str, text: str) -> list[Json]:
    return [{"role": role, "content": text}] if text else []


def _call_item(call: ToolCall) -> Json:
    return {
        "type": "function_call",
        "call_id": call.id,
        "name": sendable_name(call),
        "arguments": sendable_arguments(call),
    }


def _can_be_replayed(items: list[Json]) -> bool:
    """Reasoning is accepted back only with its content and with the item that it led to."""
    reasoning = [item for item in items if item["type"] == "reasoning"]
    ends_well = bool(items) and items[-1]["type"] != "reasoning"
    return ends_well and all(item.get("encrypted_content") for item in reasoning)


class ResponsesReader:
    def __init__(self) -> None:
        self.done = False
        self.said: list[str] = []
        self._finished_items: dict[int, Json] = {}
        self._response: Json = {}

    def feed(self, event: Json) -> None:
        match event.get("type"):
            case "error":
                raise ReportedError(event)
            case "response.output_text.delta":
                self.said.append(event["delta"])
            case "response.output_item.done":
                self._finished_items[event["output_index"]] = event["item"]
            case "response.completed" | "response.incomplete" | "response.failed":
                self.feed_whole(event["response"])
                self.done = True

    def feed_whole(self, body: Json) -> None:
        if body.get("error") or body.get("status") == "failed":
            raise ReportedError(body)
        self._response = body

    def reply(self, ids: CallIds) -> Reply | None:
        status = self._response.get("status")
        if status not in ("completed", "incomplete"):
            return None
        reason: Stop | None = Stop.END
        if status == "incomplete":
            cause = (self._response.get("incomplete_details") or {}).get("reason", "")
            reason = INCOMPLETE_STOPS.get(cause, Stop.TOKEN_LIMIT)
        # An item's own last event has the encrypted content that is accepted back.
        by_index = dict(enumerate(self._response.get("output") or ())) | self._finished_items
        texts: list[str] = []
        calls: list[ToolCall] = []
        items: list[Json] = []
        for _, item in sorted(by_index.items()):
            if item["type"] == "function_call":
                calls.append(ids.call(item.get("call_id"), item.get("name"), item.get("arguments")))
                item = {**item, **_call_item(calls[-1])}
            elif item["type"] == "message":
                parts = item.get("content") or ()
                texts.append("".join(part.get("text") or part.get("refusal") or "" for part in parts))
                if any(part.get("type") == "refusal" for part in parts):
                    reason = Stop.REFUSAL
            items.append(item)
        usage = self._response.get("usage")
        return Reply(
            text=well_formed("\n\n".join(filter(None, texts))),
            calls=tuple(calls),
            stop=stop_of(reason, calls),
            usage=Usage(
                input_tokens=tokens(usage, "input_tokens"),
                output_tokens=tokens(usage, "output_tokens"),
                cache_read_tokens=tokens(usage, "input_tokens_details", "cached_tokens"),
                cache_write_tokens=tokens(usage, "input_tokens_details", "cache_write_tokens"),
            ),
            blocks=well_formed(items) if status == "completed" and _can_be_replayed(items) else (),
        )


WIRE = Wire("/responses", build_body, ResponsesReader)
