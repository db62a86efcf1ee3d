"""A model's Markdown as HTML in which nothing acts, loads or hides."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape, unescape
from urllib.parse import urlsplit

from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

from forgeai.console.chat.code import coloured_lines
from forgeai.console.visible import visible, visible_line

# Past these a text is shown as it was written: parsing it could take seconds.
MAX_CHARS = 100_000
MAX_BRACKETS = 3_000
MAX_CELLS = 10_000
# A reply's headings rank below the page's own.
TAGS = {f"h{level}": f"h{min(level + 2, 6)}" for level in range(1, 7)} | {"s": "del"}
SUFFIXES = {
    "python": "py",
    "javascript": "js",
    "typescript": "ts",
    "rust": "rs",
    "ruby": "rb",
    "shell": "sh",
    "csharp": "cs",
    "kotlin": "kt",
    "c++": "cpp",
}
PLACE = re.compile(
    r"(?P<path>[\w.-]{1,200}(?:/[\w.-]{1,200}){0,20}\.[A-Za-z]\w{0,9}):(?P<first>[1-9][0-9]{0,6})(?:[-\u2013](?P<last>[1-9][0-9]{0,6}))?"
)
TAG, ADDRESS, LETTER = re.compile("<[^>]*>"), re.compile('<a href="([^"]*)"'), re.compile("[A-Za-z]")
# This only asks for the emoji's colours, and models write it often.
EMOJI_FORM = re.compile("(?<=[\u2190-\u2bff\U0001f000-\U0001faff])\ufe0f")

# A link's definition draws nothing, so it would hide text.
parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")


def markdown(text: str, deadline: float) -> SafeString:
    """Only the parser is the library's: each tag and attribute is written here."""
    if is_cheap(text) and time.thread_time() < deadline:
        html = "".join(pieces(parser.parse(text), deadline))
        # Markdown drops a link's title, a row's extra cells and what is nested too deeply.
        if letters_in(text) <= letters_in(unescape(TAG.sub("", html) + "".join(ADDRESS.findall(html)))):
            return SafeString(html)
    return SafeString(f'<p class="text">{visible(text)}</p>')


def is_cheap(text: str) -> bool:
    lines = text.splitlines()
    # A table's short rows are filled up to its widest.
    cells = len(lines) * max((line.count("|") for line in lines), default=0)
    return len(text) <= MAX_CHARS and text.count("[") <= MAX_BRACKETS and cells <= MAX_CELLS


def letters_in(text: str) -> Counter[str]:
    return Counter(LETTER.findall(unescape(text)))


def pieces(tokens: Sequence[Token], deadline: float) -> Iterator[str]:
    address = ""
    for token in tokens:
        tag = TAGS.get(token.tag, token.tag)
        match token.type:
            case "inline":
                yield from pieces(token.children or (), deadline)
            case "fence" | "code_block":
                yield code_block(token, deadline)
            case "code_inline":
                yield inline_code(token.content)
            case "softbreak" | "hardbreak":
                yield "<br>"
            case "hr":
                yield "<hr>"
            case "image":
                yield f"[Image: {visible(token.content)}] {visible(token.attrs['src'])}"
            case "link_open":
                address = str(token.attrs["href"])
                if host_of(address):
                    yield f'<a href="{escape(address)}" target="_blank" rel="noopener noreferrer nofollow">'
            case "link_close":
                # The words are the model's, so where they lead is said beside them.
                host = host_of(address)
                yield f'{"</a>" if host else ""} <span class="muted">({visible(host or address)})</span>'
            case "ordered_list_open":
                yield f'<ol start="{int(token.attrs.get("start", 1))}">'
            case "table_open":
                yield '<div class="grid" tabindex="0" role="group" aria-label="Table"><table>'
            case "table_close":
                yield "</table></div>"
            case _ if token.nesting:
                yield "" if token.hidden else f"<{'/' * (token.nesting < 0)}{tag}>"
            case _:
                yield visible(EMOJI_FORM.sub("", token.content))


def host_of(address: str) -> str:
    """Empty for all but a web address."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.scheme in ("http", "https") and "@" not in parts.netloc else ""


def inline_code(text: str) -> str:
    code = f"<code>{visible(text)}</code>"
    if not (place := PLACE.fullmatch(text)):
        return code
    lines = f"{place['first']}-{place['last'] or place['first']}"
    target = f'data-open="{escape(place["path"])}" data-lines="{lines}"'
    return f'<button type="button" class="place" {target}>{code}</button>'


def code_block(token: Token, deadline: float) -> str:
    language = token.info.strip().partition(" ")[0].lower()
    name = f"code.{SUFFIXES.get(language, language)}"
    code = "\n".join(coloured_lines(token.content.removesuffix("\n").split("\n"), name, deadline))
    return (
        f'<div class="snippet diff"><div><span>{visible_line(token.info.strip())}</span>'
        f'<button type="button" class="quiet" data-copy>Copy</button></div><pre>{code}</pre></div>'
    )
