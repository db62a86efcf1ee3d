"""Spots text that stands in for content: writing it would silently destroy the real thing."""

import re

from policy import REDACTED, Redactor
from sandbox.workspace.errors import WorkspaceError
from sandbox.workspace.text import showable

_ELLIPSIS = r"(?:\.\.\.|\u2026)"
_COMMENT = r"(?:#+|//+|\{?/\*+|\*|<!--|--|;+|%+)"
_THING = (
    r"(?:code|file|content|function|method|class|implementation|import|test|module|line|logic|config"
    r"|configuration|definition|script|body|part|section)(?:s|es)?"
)
_SAME = r"(?:unchanged|omitted|truncated|elided|as before|as is|(?:remains?|stays?|is|are) (?:the )?same)"
_WHICH = r"(?:(?:the |all )?(?:rest|remainder)(?: of)?|existing|remaining|previous|original|other|unchanged)"
_OPEN = r"[ (\[<]*"
_CLOSE = r"(?:[ .)\]>*/}\u2026-]|here|for brevity)*$"
# `...rest` and `[...other]` are JavaScript, so outside a comment the dots must be followed by words.
_LEAD_IN = rf"(?:{_COMMENT}{_OPEN}{_ELLIPSIS}|{_OPEN}{_ELLIPSIS}(?=\w* [(\w])){_OPEN}"
_PLACEHOLDERS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # "... rest unchanged ...", "# ... existing code ..."
        rf"{_LEAD_IN}(?:keep )?{_WHICH}\b(?:[\w ]*\b(?:{_THING}|{_SAME})\b|{_CLOSE})",
        rf"{_LEAD_IN}(?:\w+ ){{0,3}}(?:{_SAME}|same as above){_CLOSE}",
        # "// rest of the file remains the same", "# existing code ..."
        rf"(?:{_COMMENT}|[(\[]){_OPEN}(?:{_WHICH}|everything else) (?:\w+ ){{0,4}}{_SAME}{_CLOSE}",
        rf"{_COMMENT}{_OPEN}(?:keep )?{_WHICH} (?:\w+ ){{0,2}}{_THING}"
        rf"(?: goes)? ?(?:{_ELLIPSIS}|here){_CLOSE}",
        rf"{_COMMENT}{_OPEN}(?:the )?rest of (?:the )?{_THING}{_CLOSE}",
    )
)
_MAX_PLACEHOLDER_CHARS = 160


def refuse_placeholders(before: str, after: str) -> None:
    """Only new lines count, and only where something would be lost or a new file would have a hole."""
    old_lines = {line.strip() for line in before.split("\n")}
    new_lines = [line.strip() for line in after.split("\n")]
    if before and old_lines <= set(new_lines):
        return
    for number, line in enumerate(new_lines, 1):
        is_new = len(line) <= _MAX_PLACEHOLDER_CHARS and line not in old_lines
        if is_new and any(placeholder.match(line) for placeholder in _PLACEHOLDERS):
            raise WorkspaceError(
                f"Nothing was changed: line {number} ({showable(line)}) is a placeholder for code that was "
                "left out, which would be lost. Write the text in full, or change one part with apply_edit."
            )
    if after.count(REDACTED) > before.count(REDACTED) and _hidden(after) < _hidden(before):
        raise WorkspaceError(
            f"Nothing was changed: {REDACTED} stands for a value that is hidden from you, and writing it "
            "would replace that value. Change the lines around it with apply_edit."
        )


def _hidden(text: str) -> int:
    return Redactor().redact(text).count(REDACTED) - text.count(REDACTED)
