"""Makes untrusted text safe to draw: nothing in it can steer a terminal, and nothing is invisible."""

import re
import unicodedata

from runs.core.hidden_text import NOT_PLAIN, is_hidden

EMOJI_STYLE = "\ufe0f"
ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
# Emoji, Persian and Indic scripts are spelt with these. After ASCII, they only hide.
JOINER = re.compile("((?<=[^\\x00-\\x7f\u200c\u200d])[\u200c\u200d])")


def visible(text: object) -> str:
    return NOT_PLAIN.sub(_spelt_out, str(text))


def prose(text: str) -> str:
    """For a reply, which is only read. What is applied or run needs `visible`."""
    parts = JOINER.split(ODD_SPACE.sub(" ", text.replace("\r", "")))
    return "".join(part if index % 2 else visible(part) for index, part in enumerate(parts))


def one_line(text: object) -> str:
    return visible(text).replace("\n", "<U+000A>").replace("\t", " ")


def shortened(text: object, width: int) -> str:
    line = one_line(re.sub(r"[ \t\r\n]+", " ", str(text)).strip())
    return line if len(line) <= width else f"{line[: width - 3]}..."


def indented(text: object, margin: str = "  ") -> str:
    """With a margin, a model's lines cannot pass for this program's."""
    return "\n".join(margin + line for line in str(text).replace("\r\n", "\n").rstrip("\n").split("\n"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _spelt_out(match: re.Match[str]) -> str:
    shown, previous = [], " "
    for character in match[0]:
        styles_an_emoji = character == EMOJI_STYLE and unicodedata.category(previous) == "So"
        is_drawn = styles_an_emoji or not is_hidden(character)
        shown.append(character if is_drawn else _name_of(character))
        previous = character
    return "".join(shown)


def _name_of(character: str) -> str:
    code = ord(character)
    # How Python keeps a byte that is not UTF-8.
    return f"<0x{code - 0xDC00:02X}>" if 0xDC80 <= code <= 0xDCFF else f"<U+{code:04X}>"
