"""What a reader sees of a forge's Markdown, and which of it is the writer's own word."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.token import Token

from runs.core.hidden_text import hidden_in

# Links play no part here, and a text of brackets would take seconds with them.
MARKDOWN = MarkdownIt("commonmark").disable(["link", "image"])
LABEL = re.compile(r"\[([^\[\]]+)\]")
# Spaces of other widths, and what joins the letters of some scripts.
HARMLESS = "\u00a0\u2009\u202f\u3000\u200c\u200d"
QUOTING_TAG = re.compile(r"<(/?)(?:blockquote|code|pre)\b", re.IGNORECASE)


def as_seen(text: str) -> str:
    """Without HTML comments, unused link definitions and invisible characters. Code keeps its comments."""
    text = re.sub(r"\r\n?", "\n", text)
    notes: dict[str, Any] = {}
    tokens = MARKDOWN.parse(text, notes)
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    hidden = [(starts[first], starts[end]) for first, end in unused_definitions(tokens, notes)]
    # Only these lines are spared, so that what is nested too deeply for the parser hides nothing.
    literal = {line for token in tokens if token.map and is_literal(token) for line in range(*token.map)}
    at = 0
    while (at := text.find("<!--", at)) >= 0:
        if bisect_right(starts, at) - 1 in literal:
            at += 1
        else:
            closed = text.find("-->", at + 2)
            hidden.append((at, closed + 3 if closed >= 0 else len(text)))
            at = hidden[-1][1]
    kept, at = [], 0
    for first, end in sorted(hidden):
        kept.append(text[at:first])
        at = max(at, end)
    seen = "".join(kept) + text[at:]
    return seen.translate({ord(each): None for each in hidden_in(seen) if each not in HARMLESS}).strip()


def is_literal(token: Token) -> bool:
    """Whether a reader sees any `<!--` in it as it stands."""
    if token.type != "inline":
        return token.type in ("fence", "code_block")
    return not any(part.type == "html_inline" and "<!--" in part.content for part in token.children or ())


def unused_definitions(tokens: list[Token], notes: dict[str, Any]) -> list[list[int]]:
    """`[//]: # (words)` is the other way to hide words."""
    labels = (label for token in tokens if token.type == "inline" for label in LABEL.findall(token.content))
    used = set(map(normalizeReference, labels))
    unused = (each for label, each in notes.get("references", {}).items() if label not in used)
    return [each["map"] for each in (*unused, *notes.get("duplicate_refs", ()))]


def mentions(text: str, logins: Iterable[str]) -> bool:
    """Outside quotes, code and hidden comments."""
    names = "|".join(re.escape(login) for login in logins if login)
    mention = re.compile(rf"(?<![\w/@.-])@(?:{names})(?![\w/-]|\.\w)", re.IGNORECASE)
    return bool(mention.search(text) and mention.search(own_words(text)))


def own_words(text: str) -> str:
    words, depth = [], 0
    for token in MARKDOWN.parse(text):
        for part in (token, *(token.children or ())):
            if part.type.startswith("blockquote_"):
                depth += part.nesting
            elif part.type.startswith("html_"):
                depth = max(0, depth + sum(-1 if end else 1 for end in QUOTING_TAG.findall(part.content)))
            elif part.type == "text" and depth <= 0:
                words.append(part.content)
    return " ".join(words)
