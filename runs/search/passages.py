"""Cuts a file into passages along its definitions, by indentation alone: no parser meets untrusted code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import accumulate, pairwise

# About what a small embedding model reads.
MAX_CHARS = 1200
# A shorter definition joins its neighbour, having too little to be found by.
MIN_CHARS = 160
MAX_LINE_CHARS = 400
MAX_DEPTH = 4
MAX_NAME_CHARS = 120
MOST_HEADER_LINES = 20

PROSE_ENDINGS = (".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc")

_HEADING = re.compile(r"#{1,6} +(\S.*)")
_UNDERLINE = re.compile(r"={3,}|-{3,}|~{3,}")
_CLOSER = re.compile(r"[)\]}]|(?:end|else|elif|except|finally|rescue)\b")
_PREAMBLE = re.compile(r"#|//|/\*|\*|@|\[|--|template\b")
_KEYWORD_NAME = re.compile(
    r"\b(?:def|class|fn|func|function|struct|enum|trait|impl|interface|type|module|mod|namespace|object|fun)"
    r"\b(?:<[^>]*>)?[ *]+(?:\([^)]*\) *)?(?:class +)?([A-Za-z_$][\w$]*)"
)
_BOUND_NAME = re.compile(r"(?:export +)?(?:const|let|var) +([\w$]+)[^=]*= *(?:async\b|function\b|\(|\w+ *=>)")
_CALLABLE_NAME = re.compile(r"[^=(.]*?(?<![\w$])([A-Za-z_$~][\w$]*) *\(")
_RUST_VISIBILITY = re.compile(r"^pub\([\w: ]*\) *")
_STATEMENT = re.compile(r"(?:if|for|while|switch|match|return|with|try|catch|do|case|raise|throw|assert)\b")


class Style(StrEnum):
    CODE = "code"
    PROSE = "prose"


@dataclass(frozen=True, slots=True)
class Passage:
    """`lines[start:end]`, and the definition or heading that it is, or is part of."""

    start: int
    end: int
    name: str = ""
    is_definition: bool = False


def style_of(path: str) -> Style:
    return Style.PROSE if path.lower().endswith(PROSE_ENDINGS) else Style.CODE


def passages_of(lines: list[str], style: Style) -> list[Passage]:
    outline = Outline(lines)
    pieces = outline.sections() if style == Style.PROSE else outline.units(0, len(lines), 0, "", 0)
    return [trimmed for passage in outline.joined(pieces) if (trimmed := outline.trimmed(passage))]


class Outline:
    def __init__(self, lines: list[str]) -> None:
        self.texts = [line[:MAX_LINE_CHARS].strip() for line in lines]
        self.indents = [len(line) - len(line.lstrip(" \t")) for line in lines]
        self.offsets = [0, *accumulate(len(text) + 1 for text in self.texts)]

    def size(self, start: int, end: int) -> int:
        return self.offsets[end] - self.offsets[start]

    def units(self, start: int, end: int, level: int, outer: str, depth: int) -> Iterator[Passage]:
        """What begins at one level of indentation, each with the comments above it. A long one is opened."""
        for first, last in pairwise([start, *self.boundaries(start, end, level), end]):
            own, body = self.header(first, last)
            name = ".".join(filter(None, [outer, own]))[-MAX_NAME_CHARS:]
            inner = (self.indents[at] for at in range(body, last) if self.is_code_below(at, level))
            if self.size(first, last) <= MAX_CHARS:
                yield Passage(first, last, name, bool(own))
            elif depth < MAX_DEPTH and (inner_level := next(inner, None)) is not None:
                yield from self.windows(Passage(first, body, name, bool(own)))
                yield from self.units(body, last, inner_level, name, depth + 1)
            else:
                yield from self.windows(Passage(first, last, name, bool(own)))

    def is_code_below(self, at: int, level: int) -> bool:
        return self.indents[at] > level and bool(self.texts[at]) and not self.texts[at].startswith("*")

    def boundaries(self, start: int, end: int, level: int) -> Iterator[int]:
        for at in range(start + 1, end):
            text, above = self.texts[at], self.texts[at - 1]
            if not text or self.indents[at] != level or text.startswith("{") or _CLOSER.match(text):
                continue
            if not above or self.is_code_below(at - 1, level) or above.startswith("}"):
                yield at

    def header(self, start: int, end: int) -> tuple[str, int]:
        """The name that these lines define, if any, and the line on which its body begins."""
        code = (at for at in range(start, end) if self.texts[at] and not _PREAMBLE.match(self.texts[at]))
        if (first := next(code, None)) is None:
            return "", end
        for at in range(first, min(first + MOST_HEADER_LINES, end)):
            if self.texts[at].endswith(("{", ":")):
                text = " ".join(self.texts[first : at + 1])[:MAX_LINE_CHARS]
                return defined_name(text), at + 1
            if self.texts[at].endswith(";") or (at > first and not self.texts[at]):
                break
        found = _KEYWORD_NAME.match(self.texts[first]) or _BOUND_NAME.match(self.texts[first])
        return found[1] if found else "", first + 1

    def sections(self) -> Iterator[Passage]:
        start, name, is_fenced = 0, "", False
        for at, text in enumerate(self.texts):
            is_fenced ^= text.startswith("```")
            if not is_fenced and (title := self.title_at(at)):
                yield from self.windows(Passage(start, at, name, True))
                start, name = at, title[:MAX_NAME_CHARS]
        yield from self.windows(Passage(start, len(self.texts), name, True))

    def title_at(self, at: int) -> str:
        if heading := _HEADING.match(self.texts[at]):
            return heading[1]
        is_underlined = at + 1 < len(self.texts) and _UNDERLINE.fullmatch(self.texts[at + 1])
        return self.texts[at] if is_underlined else ""

    def windows(self, whole: Passage) -> Iterator[Passage]:
        """Cut at a blank line, where there is one in a window's second half."""
        start, blank = whole.start, 0
        for at in range(whole.start, whole.end):
            if self.size(start, at + 1) > MAX_CHARS:
                cut = blank if blank > start and self.size(start, blank) > MAX_CHARS / 2 else at
                yield replace(whole, start=start, end=cut)
                start = cut
            if not self.texts[at]:
                blank = at
        if start < whole.end:
            yield replace(whole, start=start)

    def joined(self, pieces: Iterator[Passage]) -> Iterator[Passage]:
        held: Passage | None = None
        for piece in pieces:
            if held and self.belong_together(held, piece):
                is_larger = self.size(piece.start, piece.end) > self.size(held.start, held.end)
                named = piece if piece.is_definition and (is_larger or not held.is_definition) else held
                held = replace(named, start=held.start, end=piece.end)
                continue
            if held:
                yield held
            held = piece
        if held:
            yield held

    def belong_together(self, first: Passage, second: Passage) -> bool:
        if self.size(first.start, second.end) > MAX_CHARS:
            return False
        goes_on = not second.is_definition and second.name == first.name
        return goes_on or self.size(first.start, first.end) < MIN_CHARS

    def trimmed(self, passage: Passage) -> Passage | None:
        filled = [at for at in range(passage.start, passage.end) if self.texts[at]]
        return replace(passage, start=filled[0], end=filled[-1] + 1) if filled else None


def defined_name(header: str) -> str:
    header = _RUST_VISIBILITY.sub("", header)
    if _STATEMENT.match(header):
        return ""
    found = _BOUND_NAME.match(header) or _KEYWORD_NAME.search(header.partition("(")[0])
    if not found and header.endswith("{"):
        # Go's methods name their receiver first.
        found = _KEYWORD_NAME.match(header) or _CALLABLE_NAME.match(header)
    return found[1] if found else ""
