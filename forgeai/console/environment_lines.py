"""Environment values as NAME=value lines. Nothing is expanded, and no value goes past its line."""

import re
from collections.abc import Mapping

from pydantic import ValidationError

from forgeai.console.visible import has_hidden
from policy import UserError
from sandbox import ProjectSettings

_LINE_END = re.compile(r"\r\n?|\n")
_ASSIGNMENT = re.compile(r"(?:export\s+)?([A-Za-z_][A-Za-z0-9_]*)\s*=(.*)")
_QUOTED = re.compile(r"""(?:'([^']*)'|"((?:[^"\\]|\\.)*)")(?:\s+#.*)?""")
_COMMENT = re.compile(r"\s#.*")
_SECOND_ASSIGNMENT = re.compile(r"\s[A-Z_][A-Z0-9_]*=")
_NEEDS_NO_QUOTES = re.compile(r"[\w./:=,+@%-]*", re.ASCII)
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()} | {"\\$": "$"}
_CURLY_QUOTES = ("\u2018", "\u2019", "\u201c", "\u201d", "\u201e")
MAX_VALUES = 100


def parse_environment(text: str) -> dict[str, str]:
    values: dict[str, str] = {}
    set_on: dict[str, int] = {}
    for number, raw in enumerate(_LINE_END.split(text.removeprefix("\ufeff")), start=1):
        line = raw.strip()
        if not line or line.startswith("#"):
            continue
        try:
            name, value = parse_line(line)
            if name in values:
                raise ValueError(f"{name} is already set on line {set_on[name]}. Remove one of them")
            if len(values) == MAX_VALUES:
                raise ValueError(f"at most {MAX_VALUES} values can be set")
        except ValueError as fault:
            raise UserError(f"Environment values, line {number}: {fault}.") from None
        values[name], set_on[name] = value, number
    return values


def parse_line(line: str) -> tuple[str, str]:
    assignment = _ASSIGNMENT.fullmatch(line)
    if assignment is None:
        raise ValueError("write NAME=value, with a name of letters, digits and _ that starts with no digit")
    name, value = assignment[1], unquoted(assignment[2])
    try:
        ProjectSettings(environment={name: value})
    except ValidationError as error:
        raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    return name, value


def unquoted(text: str) -> str:
    bare = text.strip()
    if bare.startswith(_CURLY_QUOTES):
        raise ValueError("the value is in curly quotes. Use straight ones, or none")
    if not bare.startswith(("'", '"')):
        value = _COMMENT.sub("", text).strip()
        if _SECOND_ASSIGNMENT.search(value):
            raise ValueError("this looks like two values. Give each its own line, or put the value in quotes")
        if has_hidden(value):
            raise ValueError("the value holds a no-break space or a hidden character. Retype it, or quote it")
        return value
    quoted = _QUOTED.fullmatch(bare)
    if quoted is None:
        raise ValueError("close the quote on this line, with nothing after it but a comment")
    if quoted[1] is not None:
        return quoted[1]
    return re.sub(r"\\.", lambda escape: _UNESCAPES.get(escape[0], escape[0]), quoted[2])


def format_environment(values: Mapping[str, str]) -> str:
    """The lines that parse to these values."""
    escapes = {ord(character): escape for character, escape in _ESCAPES.items()}
    return "\n".join(
        f"{name}={value}" if _NEEDS_NO_QUOTES.fullmatch(value) else f'{name}="{value.translate(escapes)}"'
        for name, value in values.items()
    )
