"""Untrusted text as HTML in which nothing acts and nothing hides."""

import re
import unicodedata
from html import escape

from django.utils.safestring import SafeString

_NOT_PLAIN = re.compile(r"[^\t\n -~]+")
_HIDDEN_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp", "Zs"}
# Unicode calls these letters, marks or symbols, but they draw nothing.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U000e0100-\U000e01ef]"
)
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")


def is_hidden(character: str) -> bool:
    return unicodedata.category(character) in _HIDDEN_CATEGORIES or bool(_BLANK.match(character))


def has_hidden(text: str) -> bool:
    return any(is_hidden(character) for run in _NOT_PLAIN.findall(text) for character in set(run))


def visible(text: object) -> SafeString:
    return SafeString(_NOT_PLAIN.sub(_marked, escape(str(text))))


def visible_line(text: object) -> SafeString:
    """For a name, in which a tab or a line break is itself a trick."""
    return SafeString(visible(text).replace("\t", _mark("\t")).replace("\n", _mark("\n")))


def terminal(text: object) -> SafeString:
    """A program's output without its colours. Text that it would have overwritten stays."""
    return visible(re.sub("\r\n?", "\n", _TERMINAL_CODES.sub("", str(text))))


def _marked(run: re.Match[str]) -> str:
    return "".join(_mark(character) if is_hidden(character) else character for character in run[0])


def _mark(character: str) -> str:
    code = ord(character)
    name = f"0x{code & 0xFF:02X}" if 0xDC80 <= code <= 0xDCFF else f"U+{code:04X}"
    return f"<mark>{name}</mark>"
