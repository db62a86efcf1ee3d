"""Splits a Markdown file into its front matter and its body. Every value stays the text that was written."""

import re
from collections.abc import Iterator

import yaml

from policy import UserError

MAX_FRONT_MATTER_CHARS = 4_000
OPENING = re.compile(r"\s*^---[^\S\n]*\n", re.MULTILINE)
CLOSING = re.compile(r"^(?:---|\.\.\.)[^\S\n]*$", re.MULTILINE)
# YAML takes some of these for a line break, although editors show none.
UNWELCOME = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]")
ODD_SPACE = re.compile(r"[^\S\n]")

Value = str | list[str]


def split_front_matter(text: str) -> tuple[dict[str, Value], str]:
    """The keys in lower case, and the body."""
    if not (opening := OPENING.match(text)):
        raise UserError("It has no front matter. Start it with a line `---`, the keys, and another `---`.")
    if not (closing := CLOSING.search(text, opening.end())):
        raise UserError("Its front matter is not closed. Put a line `---` between the keys and the prompt.")
    if closing.start() > MAX_FRONT_MATTER_CHARS:
        raise UserError(f"Its front matter is over {MAX_FRONT_MATTER_CHARS:,} characters. Shorten it.")
    # Blank lines stand in for the opening, so that YAML counts lines as an editor does.
    source = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
    if found := UNWELCOME.search(source):
        line = source.count("\n", 0, found.start()) + 1
        raise UserError(f"Line {line} holds the control character U+{ord(found[0]):04X}. Remove it.")
    try:
        events = yaml.parse(ODD_SPACE.sub(" ", source), Loader=yaml.BaseLoader)
        return _mapping(events), text[closing.end() :]
    except yaml.MarkedYAMLError as error:
        is_unclosed = re.search("flow|quoted|simple key", error.context or "")
        mark = error.context_mark if is_unclosed else error.problem_mark
        raise UserError(
            f"Line {mark.line + 1 if mark else 1} is not valid YAML. Write `key: value`, close each quote "
            "and bracket, and put single quotes around a value that holds a colon or starts with punctuation."
        ) from None
    except (ValueError, OverflowError):
        raise UserError("A backslash in its front matter names no character. Use single quotes.") from None


def _mapping(events: Iterator[yaml.Event]) -> dict[str, Value]:
    """Built from events, so that no tag or alias is ever followed and nothing nests."""
    values: dict[str, Value] = {}
    first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
    if first is None:
        return values
    if not isinstance(first, yaml.MappingStartEvent):
        raise UserError(f"Line {_line(first)}: write `key: value`, with a space after the colon.")
    while not isinstance(event := next(events), yaml.MappingEndEvent):
        key = _text(event).casefold()
        if key in values:
            raise UserError(f"Line {_line(event)} gives a key for the second time. Keep one of the two.")
        values[key] = _value(events)
    if extra := next((event for event in events if isinstance(event, yaml.NodeEvent)), None):
        raise UserError(f"Line {_line(extra)} starts a second YAML document. Put `---` alone on its line.")
    return values


def _value(events: Iterator[yaml.Event]) -> Value:
    if not isinstance(event := next(events), yaml.SequenceStartEvent) or event.tag:
        return _text(event)
    items = []
    while not isinstance(event := next(events), yaml.SequenceEndEvent):
        items.append(_text(event))
    return items


def _text(event: yaml.Event) -> str:
    if not isinstance(event, yaml.ScalarEvent) or event.tag or event.anchor:
        raise UserError(
            f"Line {_line(event)}: a value is text or a list of names. Tags, aliases and nested keys are not "
            "read; put quotes around a value that starts with punctuation."
        )
    if UNWELCOME.search(event.value):
        raise UserError(f"Line {_line(event)}: a backslash names a control character. Use single quotes.")
    return event.value.strip()


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
