"""`${NAME}`, `${NAME:-default}` and `$${`, within one scalar. What is put in is not looked at again."""

import re
from collections.abc import Callable

REFERENCE = re.compile(
    r"\$\$\{|\$\{(?:(?P<name>[A-Za-z_][A-Za-z0-9_]*)(?::-(?P<default>(?:(?!\$\{)[^}])*))?\})?"
)
LITERAL = "$${"


def references(text: str) -> list[str]:
    """The names of the variables in it. Raises ValueError where one is written wrongly."""
    found = [match for match in REFERENCE.finditer(text) if match[0] != LITERAL]
    if not all(match["name"] for match in found):
        raise ValueError("write ${NAME} or ${NAME:-default}, not nested; $${ stands for a literal ${")
    if re.fullmatch(r"\$[A-Z_][A-Z0-9_]*", text):
        raise ValueError("write a variable with braces, as ${NAME}")
    return [match["name"] for match in found]


def substitute(text: str, look_up: Callable[[str], str | None]) -> str:
    def value_of(match: re.Match[str]) -> str:
        if match[0] == LITERAL:
            return "${"
        name, value = match["name"], look_up(match["name"])
        if not value and match["default"] is None:
            raise ValueError(f"${{{name}}} is unset or empty. Set it, or write ${{{name}:-}} to do without")
        return value or match["default"]

    return REFERENCE.sub(value_of, text)
