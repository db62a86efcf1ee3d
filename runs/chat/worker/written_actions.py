"""Spots an action that a model writes as JSON, which is to be shown as a step or a card and not as text."""

import re
from collections.abc import Sequence

OPENING = re.compile(r"^[`{<]", re.MULTILINE)
ACTION = re.compile(r'(?:```(?:json)?|<tool_call>)?\s*\{\s*"(?:name|tool)"\s*:\s*"([\w.-]{1,64})"')
# By so many characters after its opening, an action has named its tool.
TELLING_CHARS = 64
NOT_TAKEN = (
    "The reply holds an action that was malformed, quoted or followed by more text, so nothing was done. "
    "Ask again, or choose a model with tool calling."
)


def end_of_prose(text: str, start: int, tools: Sequence[str]) -> int:
    """Where a reply under way begins an action, or what may yet turn out to be one."""
    for opening in OPENING.finditer(text, start) if tools else ():
        if len(text) - opening.start() < TELLING_CHARS or is_action(text, opening.start(), tools):
            return opening.start()
    return len(text)


def holds_action(text: str, tools: Sequence[str]) -> bool:
    return any(is_action(text, opening.start(), tools) for opening in OPENING.finditer(text))


def is_action(text: str, position: int, tools: Sequence[str]) -> bool:
    action = ACTION.match(text, position)
    return action is not None and action[1] in tools
