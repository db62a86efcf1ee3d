"""The lines of a Markdown text that are its writer's own word, without their markup, in linear time."""

import html
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

# Blocks alone: the library's inline rules and link definitions take quadratic time on some texts.
BLOCKS = MarkdownIt("commonmark").disable(["inline", "reference"])
MARK = re.compile(r"`+|~~|<!--|<(/?)(?:blockquote|code|pre|del|s)\b[^<>]*>", re.IGNORECASE)
LONE_NUMBER = re.compile(r"[\w./-]*#\d+")
DEFINITION = re.compile(r"\s*\[[^\]]*\]:\s*(?:#|<>)(?:\s|$)")
LINK = re.compile(r"\[([^\[\]]*)\]\(([^\s()\[\]]*)[^()\[\]]{0,200}\)")
LINK_TO_ISSUE = re.compile(r"/(?:issues|pulls?|merge_requests)/\d")
BREAK = re.compile(r"<(br|li|p|tr)\b[^<>]*>", re.IGNORECASE)
DECORATION = re.compile(r"</?[a-z]\w*(?:[\s/][^<>]*)?>|[*\\]|(?<!\w)_+|(?<=[^\W_])_+(?!\w)", re.IGNORECASE)
BULLET = re.compile(r"\s*(?:[-+*•‣◦·]|\d{1,3}[.)])\s+|\s*[-•](?=#)")
TASK_BOX = re.compile(r"^\[[ xX]?\] ?")


@dataclass(frozen=True)
class Line:
    text: str
    # How many lists it lies in.
    depth: int
    begins_item: bool


def plain_lines(text: str) -> Iterator[Line]:
    """Leaves out code, quotes, hidden comments and what is struck through."""
    own_words, depth, quoted, begins_item = OwnWords(), 0, 0, False
    for token in BLOCKS.parse(text):
        if token.type.startswith("blockquote_"):
            quoted += token.nesting
        elif token.type.startswith("list_item_"):
            depth, begins_item = depth + token.nesting, token.nesting > 0
        elif token.type in ("inline", "html_block") and not quoted:
            words = own_words.of(token.content, is_html=token.type == "html_block")
            words = BREAK.sub(lambda tag: "\n- " if tag[1].lower() == "li" else "\n", words)
            for raw in ordinary(words).split("\n"):
                bullet = BULLET.match(raw)
                plain = DECORATION.sub("", LINK.sub(meaning_of_link, raw[bullet.end() if bullet else 0 :]))
                if (plain := TASK_BOX.sub("", " ".join(plain.split()))) and not DEFINITION.match(raw):
                    yield Line(plain, depth + bool(bullet), begins_item or bool(bullet))
                    begins_item = False


class OwnWords:
    """An HTML quote or comment can reach over several blocks."""

    def __init__(self) -> None:
        self.quoted, self.in_comment = 0, False

    def of(self, text: str, *, is_html: bool) -> str:
        if self.in_comment:
            _, closed, text = text.partition("-->")
            self.in_comment = not closed
        marks, last_close = list(MARK.finditer(text)), text.rfind("-->")
        partners, kept, at = partners_of(marks), [], 0
        for mark in marks:
            if mark.start() < at:
                continue
            kept.append("" if self.quoted else text[at : mark.start()])
            at = mark.end()
            if mark[0] == "<!--":
                if last_close >= at - 2:
                    at = text.find("-->", at - 2) + 3
                elif is_html:
                    at, self.in_comment = len(text), True
            elif mark[0].startswith("<"):
                self.quoted = max(0, self.quoted + (-1 if mark[1] else 1))
            elif partner := partners.get(mark.start()):
                inside, at = text[at : partner.start()], partner.end()
                if mark[0] != "~~" and not self.quoted:
                    kept.append(inside if LONE_NUMBER.fullmatch(inside) else "code")
        return "".join(kept) + ("" if self.quoted else text[at:])


def partners_of(marks: list[re.Match[str]]) -> dict[int, re.Match[str]]:
    """By where a mark starts: the next one like it."""
    partners: dict[int, re.Match[str]] = {}
    latest: dict[str, int] = {}
    for mark in marks:
        if mark[0] in latest:
            partners[latest[mark[0]]] = mark
        latest[mark[0]] = mark.start()
    return partners


def ordinary(text: str) -> str:
    """One character at a time, since normalising a run of accents is quadratic."""
    text = html.unescape(re.sub(r"&#\d{8,}", " ", text))
    swaps = {"Cf": "", "Pd": "-"}
    table = {
        ord(each): swaps.get(unicodedata.category(each), unicodedata.normalize("NFKC", each))
        for each in set(text)
    }
    return text.translate(table | {ord("、"): ",", ord("。"): ". ", ord("\u2019"): "'"})


def meaning_of_link(link: re.Match[str]) -> str:
    return f" {link[2]} " if LINK_TO_ISSUE.search(link[2]) else link[1]
