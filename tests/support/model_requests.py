"""Reads a request to the model stand-in, and refuses what the real services refuse."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class RefusedError(Exception):
    pass


@dataclass
class Turn:
    role: str
    texts: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    results: list = field(default_factory=list)
    images: list = field(default_factory=list)


def require(condition, message):
    if not condition:
        raise RefusedError(message)


def signature(body, messages):
    """Binds thinking to the system prompt, the tools and all earlier messages."""
    covered = json.dumps([body.get("system"), body.get("tools"), messages], sort_keys=True)
    covered = covered.replace('"cache_control": {"type": "ephemeral"}, ', "")
    return hashlib.sha256(covered.encode()).hexdigest()


def read_request(protocol, body):
    """The system prompt, the tools' names and the turns."""
    require(body.get("model"), "model: required")
    samples = protocol != "anthropic" and any(each in body["model"] for each in ("qwen", "gpt-4", "gpt-oss"))
    for name in ("top_k", "stop") if samples else ("temperature", "top_p", "top_k", "stop"):
        require(name not in body, f"{name}: not supported by this model")
    require(body.get("tool_choice") in (None, "auto", {"type": "auto"}), "tool_choice: cannot be forced")
    require(body.get("tools") != [], "tools: must not be empty")
    system, tools, turns = READERS[protocol](body)
    require(all(map(NAME.fullmatch, tools)) and len(set(tools)) == len(tools), "tools: bad or repeated name")
    require(turns and turns[0].role == turns[-1].role == "user", "must begin and end with a user message")
    ids = [call_id for turn in turns for call_id in turn.calls]
    require(all(map(NAME.fullmatch, ids)) and len(set(ids)) == len(ids), "call ids must be valid and unique")
    for before, turn in zip([Turn("assistant"), *turns], turns, strict=False):
        require(
            sorted(before.calls) == sorted(turn.results), "each call needs one result in the next message"
        )
    return system, tools, turns


def _anthropic(body):
    require(isinstance(body.get("max_tokens"), int), "max_tokens: required")
    require(body.get("thinking", {"type": "adaptive"})["type"] == "adaptive", "thinking: only adaptive")
    turns = []
    for position, message in enumerate(body["messages"]):
        require(
            message["role"] in ("user", "assistant") and message["content"], "messages: must have content"
        )
        turn = _turn_of(turns, message["role"])
        for block in _blocks(message["content"]):
            if block["type"] == "text":
                require(block["text"].strip(), "text content blocks must contain non-whitespace text")
                turn.texts.append(block["text"])
            elif block["type"] == "image":
                require(block["source"]["type"] == "base64", "source.type: must be base64")
                turn.images.append(_image("data:{media_type};base64,{data}".format(**block["source"])))
            elif block["type"] == "tool_use":
                require(isinstance(block["input"], dict), "tool_use.input: must be an object")
                require(NAME.fullmatch(block["name"]), "tool_use.name: invalid")
                turn.calls.append(block["id"])
            elif block["type"] == "tool_result":
                require(len(turn.texts) == len(turn.results), "tool_result blocks must come before any text")
                require(not turn.images, "tool_result blocks must come first")
                require(block["content"] or not block.get("is_error"), "an error result must have content")
                turn.results.append(block["tool_use_id"])
                turn.texts.append(_text(block["content"]))
            else:
                require(block["type"] == "thinking", f"unknown block type {block['type']}")
                expected = signature(body, body["messages"][:position])
                require(block.get("signature") == expected, "Invalid `signature` in `thinking` block")
    tools = body.get("tools", [])
    require(
        all(tool["input_schema"]["type"] == "object" for tool in tools), "input_schema: must be an object"
    )
    return _text(body.get("system", "")), [tool["name"] for tool in tools], turns


def _responses(body):
    require(body.get("store") is False, "the conversation would be stored")
    require(body.get("max_output_tokens", 16) >= 16, "max_output_tokens: at least 16")
    turns = []
    for item, following in zip(body["input"], [*body["input"][1:], {}], strict=True):
        kind = item.get("type", "message")
        if kind == "message":
            _turn_of(turns, item["role"]).texts.append(_text(item["content"], "input_image"))
            turns[-1].images += [_image(part["image_url"]) for part in _parts(item["content"], "input_image")]
        elif kind == "function_call":
            require(NAME.fullmatch(item["name"]), "name: invalid")
            _turn_of(turns, "assistant").calls.append(item["call_id"])
        elif kind == "function_call_output":
            _turn_of(turns, "user").results.append(item["call_id"])
            turns[-1].texts.append(item["output"])
        else:
            require(kind == "reasoning", f"unknown item type {kind}")
            require(item.get("encrypted_content") == "final", "The encrypted content could not be verified")
            require(following.get("id"), "A reasoning item came without the item that must follow it")
    return body.get("instructions", ""), [tool["name"] for tool in body.get("tools", [])], turns


def _chat(body):
    require("max_tokens" in body or "max_completion_tokens" in body, "max_tokens: required")
    system, turns = "", []
    for position, message in enumerate(body["messages"]):
        role, text = message["role"], _text(message.get("content") or "", "image_url")
        require(text or message.get("tool_calls"), "messages: must have content or tool_calls")
        if role == "system":
            require(position == 0, "the system message must come first")
            system = text
            continue
        require(
            role != body["messages"][position - 1]["role"] or role == "tool" or not position, "must alternate"
        )
        turn = _turn_of(turns, "assistant" if role == "assistant" else "user")
        if role == "tool":
            require(len(turn.texts) == len(turn.results), "tool messages must follow their calls directly")
            turn.results.append(message["tool_call_id"])
        turn.texts.append(text)
        for part in _parts(message.get("content") or "", "image_url"):
            require(role == "user", "only a user message can hold pictures")
            turn.images.append(_image(part["image_url"]["url"]))
        require(message.get("tool_calls") != [], "tool_calls: must not be empty")
        for call in message.get("tool_calls", []):
            require(isinstance(json.loads(call["function"]["arguments"]), dict), "arguments: not an object")
            require(NAME.fullmatch(call["function"]["name"]), "name: invalid")
            turn.calls.append(call["id"])
    return system, [tool["function"]["name"] for tool in body.get("tools", [])], turns


def _turn_of(turns, role):
    if not turns or turns[-1].role != role:
        turns.append(Turn(role))
    return turns[-1]


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _parts(content, kind):
    return [block for block in _blocks(content) if block["type"] == kind]


def _text(content, image_kind=None):
    return "\n".join(block["text"] for block in _blocks(content) if block["type"] != image_kind)


def _image(url):
    match = re.fullmatch(r"data:(image/(?:png|jpeg|gif|webp));base64,(.+)", url)
    require(match, "not a data address")
    return match[1], base64.b64decode(match[2], validate=True)


READERS = {"anthropic": _anthropic, "responses": _responses, "chat": _chat}
