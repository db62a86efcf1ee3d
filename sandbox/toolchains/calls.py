"""Shell text that is one plain call of a program, so that options can be added to it."""

import re
from collections.abc import Collection
from dataclasses import dataclass

_QUOTED = r"""'[^']*'|"(?:[^"\\`$]|\\.|\$(?!\())*+"|\\."""
_WORD = re.compile(rf"""(?:{_QUOTED}|[^\s'"\\;&|<>`()#])++""")
_VARIABLE = re.compile(r"[A-Za-z_]\w*=")


@dataclass(frozen=True)
class Call:
    """Words keep their quotes, so the shell still expands them as their author meant."""

    variables: tuple[str, ...]
    words: tuple[str, ...]

    def starts_with(self, *words: str) -> bool:
        return self.words[: len(words)] == words

    def text(self, *words: str) -> str:
        """These words in place of its own."""
        return " ".join((*self.variables, *words))


def plain_call(command: str) -> Call | None:
    """None for a longer script, whose exit code need not be its test runner's."""
    if _WORD.sub("", command).strip(" \t"):
        return None
    words = _WORD.findall(command)
    count = next((place for place, word in enumerate(words) if not _VARIABLE.match(word)), len(words))
    return Call(tuple(words[:count]), tuple(words[count:])) if words[count:] else None


def split_options(
    words: Collection[str], *, flags: Collection[str] = (), valued: Collection[str] = ()
) -> tuple[list[str], list[str]]:
    """The named options with their values, and all other words."""
    named: list[str] = []
    others: list[str] = []
    takes_value = False
    for word in words:
        is_named = takes_value or word.partition("=")[0] in (*flags, *valued)
        (named if is_named else others).append(word)
        takes_value = not takes_value and word in valued
    return named, others


def names_program(command: str, programs: str) -> bool:
    """`programs` is a regular expression."""
    return bool(re.search(rf"(?<![\w/.=-])(?:{programs})(?![\w/.=-])", command))


def escape_pattern(text: str) -> str:
    """For Go's and JavaScript's regular expressions, which do not take all of Python's escapes."""
    return re.sub(r"[\\.+*?()|[\]{}^$]", r"\\\g<0>", text)
