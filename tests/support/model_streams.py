"""Writes a scripted message as each protocol's stream of events."""

import json

from tests.support.model_requests import signature


def render(protocol, message, seen, *, thinking):
    ids = [
        f"call_{seen.turn}_{position}" if call.id is None else call.id
        for position, call in enumerate(message.calls)
    ]
    used = (
        len(seen.raw) // 4,
        1 + len(message.text + "".join(call.arguments for call in message.calls)) // 4,
    )
    content, ending = WRITERS[protocol](message, ids, seen.body, used, thinking)
    events = content if message.dropped else content + ending
    return "".join(map(_frame, events))


def _frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _pieces(text):
    size = max(7, len(text) // 5)
    return [text[start : start + size] for start in range(0, len(text), size)]


def _anthropic(message, ids, body, used, thinking):
    blocks = []
    if thinking:
        signed = {"type": "signature_delta", "signature": signature(body, body["messages"])}
        deltas = [{"type": "thinking_delta", "thinking": "Let me see."}, signed]
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if message.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(message.text)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for call, call_id in zip(message.calls, ids, strict=True):
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(call.arguments)]
        blocks.append(({"type": "tool_use", "id": call_id, "name": call.name, "input": {}}, deltas))
    usage = {"input_tokens": used[0], "output_tokens": 1}
    start = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    events = [{"type": "message_start", "message": {**start, "usage": usage}}, {"type": "ping"}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    reason = "max_tokens" if message.cut_off else "tool_use" if message.calls else "end_turn"
    stop = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": used[1]}}
    return events, [stop, {"type": "message_stop"}]


def _responses(message, ids, body, used, thinking):
    status = "incomplete" if message.cut_off else "completed"
    items = (
        [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "final"}] if thinking else []
    )
    if message.text:
        content = [{"type": "output_text", "text": message.text, "annotations": []}]
        items.append(
            {"type": "message", "id": "msg_1", "role": "assistant", "status": status, "content": content}
        )
    for call, call_id in zip(message.calls, ids, strict=True):
        item = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "status": status}
        items.append({**item, "name": call.name, "arguments": call.arguments})
    events = [{"type": "response.created", "response": {"status": "in_progress", "output": []}}]
    events += [{"type": "response.output_text.delta", "delta": piece} for piece in _pieces(message.text)]
    for index, item in enumerate(items):
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    response = {
        "status": status,
        "incomplete_details": {"reason": "max_output_tokens"} if message.cut_off else None,
        "output": [item | {"encrypted_content": "other"} if item["id"] == "rs_1" else item for item in items],
        "usage": {"input_tokens": used[0], "output_tokens": used[1]},
    }
    return events, [{"type": f"response.{status}", "response": response}]


def _chat(message, ids, body, used, thinking):
    deltas = [{"role": "assistant", "content": None}]
    deltas += [{"reasoning_content": "Let me see."}] if thinking else []
    deltas += [{"content": piece} for piece in _pieces(message.text)]
    for index, (call, call_id) in enumerate(zip(message.calls, ids, strict=True)):
        first = {"id": call_id, "type": "function", "function": {"name": call.name, "arguments": ""}}
        rest = [{"function": {"arguments": piece}} for piece in _pieces(call.arguments)]
        deltas += [{"tool_calls": [{"index": index, **fragment}]} for fragment in [first, *rest]]
    reason = "length" if message.cut_off else "tool_calls" if message.calls else "stop"
    ending = [{"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}]
    if body.get("stream_options", {}).get("include_usage"):
        usage = {"prompt_tokens": used[0], "completion_tokens": used[1], "total_tokens": sum(used)}
        ending.append({"choices": [], "usage": usage})
    events = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    return events, [*ending, "[DONE]"]


WRITERS = {"anthropic": _anthropic, "responses": _responses, "chat": _chat}
