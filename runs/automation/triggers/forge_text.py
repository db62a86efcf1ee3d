"""What a reader sees of a forge's Markdown, and which of it is the writer's own word."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from runs.core.hidden_text import hidden_in

MARKDOWN = MarkdownIt("commonmark")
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
    for token in tokens:
        if token.map and holds_comment(token):
            at, end = starts[token.map[0]], starts[token.map[1]]
            while (at := text.find("<!--", at, end)) >= 0:
                closed = text.find("-->", at + 2)
                hidden.append((at, closed + 3 if closed >= 0 else len(text)))
                at = hidden[-1][1]
    kept, at = [], 0
    for first, end in sorted(hidden):
        kept.append(text[at:first])
        at = max(at, end)
    seen = "".join(kept) + text[at:]
    return seen.translate({ord(each): None for each in hidden_in(seen) if each not in HARMLESS}).strip()


def holds_comment(token: Token) -> bool:
    parts = (token, *(token.children or ()))
    return any(part.type in ("html_block", "html_inline") and "<!--" in part.content for part in parts)


def unused_definitions(tokens: list[Token], notes: dict[str, Any]) -> list[list[int]]:
    """`[//]: # (words)` is the other way to hide words."""
    parts = (part for token in tokens for part in token.children or ())
    used = {part.attrGet("href") or part.attrGet("src") for part in parts}
    unused = (each for each in notes.get("references", {}).values() if each["href"] not in used)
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
