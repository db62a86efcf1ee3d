"""Anthropic's Messages protocol."""

from collections import defaultdict
from typing import Any

from runs.providers.conversation import ModelRequest, Reply, Stop, ToolCall, Usage, UserTurn
from runs.providers.endpoints import Endpoint
from runs.providers.faults import ReportedError
from runs.providers.wire import CallIds, Json, Wire, parse_object, sendable_name, stop_of, tokens, well_formed

CACHE = {"type": "ephemeral"}
DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")
STOPS = {
    "tool_use": Stop.END,
    "end_turn": Stop.END,
    "stop_sequence": Stop.END,
    "max_tokens": Stop.TOKEN_LIMIT,
    "model_context_window_exceeded": Stop.TOKEN_LIMIT,
    "refusal": Stop.REFUSAL,
}


def build_body(request: ModelRequest, model: str, endpoint: Endpoint) -> Json:
    body: Json = {"model": model, "max_tokens": request.max_output_tokens, "stream": True}
    if not endpoint.cloud:
        # The top-level marker follows the end of the history, so no message changes from turn to turn.
        body["cache_control"] = CACHE
    if request.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
    if request.system.strip():
        # A marker of its own lets other runs share the tools and the system prompt.
        body["system"] = [{"type": "text", "text": request.system, "cache_control": CACHE}]
    body["messages"] = [
        {
            "role": turn.role,
            "content": _user_blocks(turn) if isinstance(turn, UserTurn) else _reply_blocks(turn),
        }
        for turn in request.turns
    ]
    if endpoint.cloud:
        # A marker on a block is the form that every model on Bedrock and Vertex takes.
        body["messages"][-1]["content"][-1]["cache_control"] = CACHE
    return body


def _user_blocks(turn: UserTurn) -> list[Json]:
    results = [
        {
            "type": "tool_result",
            "tool_use_id": each.call_id,
            "content": each.content,
            "is_error": each.is_error,
        }
        for each in turn.results
    ]
    images = [
        {"type": "image", "source": {"type": "base64", "media_type": each.media_type, "data": each.data}}
        for each in turn.images
    ]
    return [*results, *images, *_text_blocks(turn.text)]


def _reply_blocks(reply: Reply) -> list[Json]:
    ids = [block.get("id") for block in reply.blocks if block.get("type") == "tool_use"]
    if reply.blocks and ids == [call.id for call in reply.calls]:
        return list(reply.blocks)
    return [*_text_blocks(reply.text), *map(_call_block, reply.calls)]


def _text_blocks(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text.strip() else []


def _call_block(call: ToolCall) -> Json:
    arguments = parse_object(call.arguments) or {}
    return {"type": "tool_use", "id": call.id, "name": sendable_name(call), "input": arguments}


class MessagesReader:
    def __init__(self) -> None:
        self.done = False
        self.said: list[str] = []
        self._blocks: dict[int, Json] = {}
        self._fragments: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        self._usage: Json = {}
        self._reason: str | None = None

    def feed(self, event: Json) -> None:
        match event.get("type"):
            case "error":
                raise ReportedError(event)
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                for field in DELTA_FIELDS:
                    if fragment := event["delta"].get(field):
                        self._fragments[event["index"], field].append(fragment)
                        if field == "text":
                            self.said.append(fragment)
            case "message_delta":
                self._reason = event["delta"].get("stop_reason") or self._reason
                self._count(event.get("usage"))
            case "message_stop":
                self.done = True

    def feed_whole(self, body: Json) -> None:
        if body.get("error"):
            raise ReportedError(body)
        self._blocks = dict(enumerate(body["content"]))
        self._reason = body.get("stop_reason")
        self._count(body.get("usage"))

    def reply(self, ids: CallIds) -> Reply | None:
        if not self._reason:
            return None
        texts: list[str] = []
        calls: list[ToolCall] = []
        blocks: list[Json] = []
        for index, block in self._blocks.items():
            match block["type"]:
                case "text":
                    texts.append(self._joined(index, "text"))
                    blocks += _text_blocks(texts[-1])
                case "tool_use":
                    arguments = self._joined(index, "partial_json") or block.get("input")
                    calls.append(ids.call(block.get("id"), block.get("name"), arguments))
                    blocks.append(_call_block(calls[-1]))
                # Thinking that was cut off has no signature, and could not be sent back.
                case "thinking" if signature := self._joined(index, "signature"):
                    blocks.append(
                        {**block, "thinking": self._joined(index, "thinking"), "signature": signature}
                    )
                case "redacted_thinking":
                    blocks.append(block)
        read = tokens(self._usage, "cache_read_input_tokens")
        written = tokens(self._usage, "cache_creation_input_tokens")
        usage = Usage(
            input_tokens=tokens(self._usage, "input_tokens") + read + written,
            output_tokens=tokens(self._usage, "output_tokens"),
            cache_read_tokens=read,
            cache_write_tokens=written,
        )
        return Reply(
            text=well_formed("".join(texts)),
            calls=tuple(calls),
            stop=stop_of(STOPS.get(self._reason), calls),
            usage=usage,
            blocks=well_formed(blocks),
        )

    def _joined(self, index: int, field: str) -> str:
        return "".join([self._blocks[index].get(field) or "", *self._fragments[index, field]])

    def _count(self, usage: Any) -> None:
        # Counts are running totals, and a later event leaves out or nulls those that it does not update.
        self._usage.update({name: value for name, value in (usage or {}).items() if value})


WIRE = Wire("/v1/messages", build_body, MessagesReader)
