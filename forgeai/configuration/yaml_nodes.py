"""Parses YAML into nodes. Every scalar stays the text that was written: YAML's guesses are never made."""

import re
import unicodedata
from pathlib import Path
from typing import Any

import yaml

from forgeai.configuration.errors import ConfigError
from forgeai.configuration.texts import UnreadableError, read_text

MOST_KB = 64
MOST_DEPTH = 10
# Controls, and what YAML would take for a line break although editors show none.
UNWELCOME = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
ODD_SPACE = re.compile(r"^[ \w]+:[^\S \t\n]", re.MULTILINE)
ODD_INDENT = re.compile(r"^ *([^\S \n])(?=[^\S\n]*[^\s#])", re.MULTILINE)


def place_of(mark: Any) -> str:
    return f"{mark.name}:{mark.line + 1}:{mark.column + 1}"


def place_in(name: str, text: str, at: int) -> str:
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    return f"{name}:{line}:{column}"


def name_of(character: str) -> str:
    return (
        "a tab" if character == "\t" else f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
    )


class Loader(yaml.BaseLoader):
    """An alias is one more reference to its node, so no file grows by being parsed."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if getattr(event, "tag", None):
            raise ConfigError(
                f"{place_of(event.start_mark)}: tags are not read. Quote a value that starts with '!'."
            )
        if self.depth > MOST_DEPTH:
            raise ConfigError(f"{place_of(event.start_mark)}: no setting is nested this deeply.")
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        if isinstance(event, yaml.ScalarEvent) and event.anchor and not event.value:
            raise ConfigError(
                f"{place_of(event.start_mark)}: put quotes around a value that starts with '&'."
            )
        if isinstance(event, yaml.ScalarEvent) and not event.value and not event.style:
            self.refuse_comment_as_value(event.end_mark)
        return node

    def refuse_comment_as_value(self, mark: Any) -> None:
        if found := re.match(r" +(?=#[^\s#])", mark.buffer[mark.pointer :]):
            raise ConfigError(
                f"{mark.name}:{mark.line + 1}:{mark.column + found.end() + 1}: a value that starts with '#' "
                "needs quotes. If it is a comment, put a space after the '#'."
            )


def parse(path: Path) -> yaml.Node | None:
    """None for a file with nothing but comments."""
    try:
        text = re.sub(r"\r+\n?", "\n", read_text(path, MOST_KB))
    except UnreadableError as error:
        raise ConfigError(f"FORGEAI_CONFIG: {path} {error}.") from None
    for pattern, remedy in (
        (UNWELCOME, "remove it"),
        (ODD_INDENT, "indent with plain spaces"),
        (ODD_SPACE, "use a plain space"),
    ):
        if found := pattern.search(text):
            at = found.end() - 1
            raise ConfigError(f"{place_in(str(path), text, at)}: here is {name_of(text[at])}; {remedy}.")
    # PyYAML refuses a tab at the end of a line, which YAML allows.
    text = "\n".join(line.rstrip(" \t") for line in text.split("\n"))
    loader = Loader(text)
    loader.name = str(path)
    try:
        return loader.get_single_node()
    except yaml.MarkedYAMLError as error:
        raise ConfigError(explained(error, text)) from None
    except (ValueError, OverflowError):
        raise ConfigError(f"{place_of(loader.get_mark())}: this escape names no character.") from None


def explained(error: yaml.MarkedYAMLError, text: str) -> str:
    """In our own words, since PyYAML's quote the file."""
    mark: Any = error.problem_mark
    line = text.split("\n")[mark.line]
    said = f"{error.context} {error.problem}"
    if "single document" in said:
        advice = "a second document starts here. Remove the '---' and join the two."
    elif "alias" in said or "anchor" in said:
        advice = "this anchor or alias is not usable. Put quotes around a value that starts with '*' or '&'."
    elif "escape" in said:
        advice = "a backslash is an escape between double quotes. Use single quotes."
    elif "quoted scalar" in said:
        mark, advice = error.context_mark, "this quote is not closed."
    elif "simple key" in said:
        mark, advice = error.context_mark, "write `key: value`, with a space after the colon."
    elif line.startswith("```"):
        advice = "this is a Markdown fence. Remove both lines with backticks."
    elif text[mark.index : mark.index + 1] == "\t":
        advice = "here is a tab; use a space."
    elif "flow" in said:
        mark, advice = error.context_mark, "close this bracket, and put quotes around each ${VARIABLE} in it."
    else:
        advice = (
            "this is not valid YAML. Check the indentation and the colons here and in the line above, "
            "and put quotes around a value with punctuation."
        )
    return f"{place_of(mark)}: {advice}"
