"""For a model without tool calling: the tools go into the prompt, and calls and results travel as text.

`text_calls` reads the actions back, so the agent and the stored turns see ordinary calls.
"""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from runs.providers.conversation import ModelRequest, Reply, ToolCall, ToolResult, UserTurn
from runs.providers.history import replayable
from runs.providers.wire import parse_object, sendable_name


def as_json_actions(request: ModelRequest) -> ModelRequest:
    turns: list[UserTurn | Reply] = []
    names: dict[str, str] = {}
    for turn in replayable(request.turns, None):
        if isinstance(turn, Reply):
            names = {call.id: sendable_name(call) for call in turn.calls}
            parts, emptied = [turn.text, *map(_action, turn.calls)], "calls"
        else:
            parts = [*(_result(result, names[result.call_id]) for result in turn.results), turn.text]
            emptied = "results"
        turns.append(turn.model_copy(update={"text": _joined(parts), emptied: ()}))
    tools = [
        f"## {tool.name}\n{tool.description}\n{json.dumps(tool.parameters, separators=(',', ':'))}"
        for tool in request.tools
    ]
    system = _joined([request.system, _instructions(), *tools]) if tools else request.system
    return replace(request, system=system, turns=tuple(turns), tools=())


@cache
def _instructions() -> str:
    return Path(__file__).with_suffix(".md").read_text(encoding="utf-8").strip()


def _action(call: ToolCall) -> str:
    action = {"name": sendable_name(call), "arguments": parse_object(call.arguments) or {}}
    return f"```json\n{json.dumps(action, ensure_ascii=False)}\n```"


def _result(result: ToolResult, tool: str) -> str:
    # Longer than any inside, so that a file cannot end its result and go on in the person's voice.
    fence = "`" * (max(map(len, re.findall(r"`{3,}", result.content)), default=2) + 1)
    return f"{'Error from' if result.is_error else 'Result of'} {tool}:\n{fence}\n{result.content}\n{fence}"


def _joined(parts: list[str]) -> str:
    return "\n\n".join(part for part in parts if part.strip())
