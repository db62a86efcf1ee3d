"""Makes outside text harmless on a forge: it mentions nobody, closes nothing, links nowhere, hides nothing.

A code block alone is not enough, since a squash merge turns a pull request's body into a commit message.
So the characters that a forge acts on are swapped for visible look-alikes too.
"""

import re
import textwrap
import unicodedata

SWAPS = (
    (re.compile(r"@(?=\S)"), "\N{FULLWIDTH COMMERCIAL AT}"),
    (re.compile(r"#(?=\d)"), "\N{FULLWIDTH NUMBER SIGN}"),
    (re.compile(r"!(?=[\d\[])"), "\N{FULLWIDTH EXCLAMATION MARK}"),
    (re.compile(r"(?<=\bGH)-(?=\d)", re.IGNORECASE), "\N{NON-BREAKING HYPHEN}"),
    (re.compile(r"<(?=[A-Za-z/!?])"), "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}"),
    (re.compile(r"://"), "[:]//"),
    (re.compile(r"(?<=\bwww)\.", re.IGNORECASE), "[.]"),
    # These would keep the repository's CI from running on the commit.
    (
        re.compile(
            r"[\[*]{1,3}((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)[\]*]{1,3}", re.IGNORECASE
        ),
        r"(\1)",
    ),
    # And these would pass for trailers.
    (re.compile(r"^([ \t]*(?:[\w-]+-by|skip-checks|forgeai-[\w-]+)):", re.IGNORECASE | re.MULTILINE), r"\1,"),
)
VERDICT = re.compile(
    r"(?<![a-z])verdict[\W_]{0,8}(?:is[\W_]{1,4})?(?=proven|passing|failing|unverified)", re.IGNORECASE
)
TRAILER = re.compile(r"^([A-Za-z0-9-]+|BREAKING CHANGE)[ \t]*:(?=[ \t]*[^\s:])", re.MULTILINE)
# Git looks for trailers above such a line, and `git am` ends the message there.
DIVIDER = re.compile(r"^(?=---|diff -|# -+ >8)", re.MULTILINE)
INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
WIDTH = 100


def inert(text: str) -> str:
    text = "".join(char for char in text if char in "\n\t" or unicodedata.category(char) not in INVISIBLE)
    for pattern, replacement in SWAPS:
        text = pattern.sub(replacement, text)
    return text


def one_line(text: str, limit: int) -> str:
    line = inert(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "\N{HORIZONTAL ELLIPSIS}"


def wrapped(text: str, width: int, limit: int) -> str:
    lines = [
        textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)
        for line in text.split("\n")
    ]
    # Wrapping comes first, since it can move a word to the start of a line.
    whole = inert("\n".join(lines)).strip()
    return whole if len(whole) <= limit else f"{whole[:limit]} [cut]"


def without_verdict(text: str) -> str:
    """For inert text that stands in no code block, where nothing says whose words they are."""
    return VERDICT.sub("claimed to be ", text)


def without_trailers(text: str) -> str:
    return DIVIDER.sub(" ", TRAILER.sub(r"\1,", text))


def code_span(text: str, limit: int = 200) -> str:
    return "`" + (one_line(text, limit).replace("`", "'") or " ") + "`"


def code_block(text: str, limit: int) -> str:
    content = re.sub("`{3,}", "``", wrapped(text, WIDTH, limit))
    return f"```text\n{content}\n```"
