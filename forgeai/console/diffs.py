"""A patch's files as highlighted rows, a bounded number to a page."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from pathlib import PurePosixPath

from django.utils.safestring import SafeString
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from forgeai.console.patches import FilePatch, Line
from forgeai.console.visible import visible

LINES_A_FILE = 2_000
LINES_A_PAGE = 12_000
# A lexer can be made slow by what it reads. Past these, text goes without colours.
LONGEST_COLOURED_LINE = 500
COLOURING_SECONDS = 2.0

LANGUAGES = {
    **{name: name for name in ("c", "cpp", "css", "go", "html", "ini", "java", "js", "json", "jsx", "php")},
    **{name: name for name in ("py", "rb", "rs", "sh", "sql", "swift", "toml", "ts", "tsx", "xml", "yaml")},
    "pyi": "py",
    "h": "c",
    "cc": "cpp",
    "hpp": "cpp",
    "cs": "csharp",
    "kt": "kotlin",
    "mjs": "js",
    "yml": "yaml",
    "cfg": "ini",
    "bash": "sh",
}
STYLES = (
    (Comment, "comment"),
    (String, "string"),
    (Number, "number"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Name.Function, "name"),
    (Name.Class, "name"),
    (Name.Tag, "name"),
    (Name.Decorator, "name"),
    (Name.Builtin, "number"),
)
SIGNS = {"added": "+", "removed": "-"}


@dataclass(frozen=True)
class ShownFile:
    number: int
    patch: FilePatch
    rows: SafeString
    # The position of the first line that is not shown.
    end: int

    @property
    def lines_left(self) -> int:
        return self.patch.line_count - self.end


def show_files(files: Sequence[FilePatch]) -> list[ShownFile]:
    deadline = time.monotonic() + COLOURING_SECONDS
    shown, room = [], LINES_A_PAGE
    for number, patch in enumerate(files, 1):
        shown.append(show_file(patch, number, count=min(LINES_A_FILE, room), deadline=deadline))
        room -= shown[-1].end
    return shown


def show_file(
    patch: FilePatch, number: int, *, start: int = 0, count: int = LINES_A_FILE, deadline: float | None = None
) -> ShownFile:
    lines = list(islice(patch.lines(), start, start + count))
    language = LANGUAGES.get(PurePosixPath(patch.path).suffix[1:].lower())
    lexer = get_lexer_by_name(language) if language else None
    deadline = deadline or time.monotonic() + COLOURING_SECONDS
    rows: list[str] = []
    for _, group in groupby(lines, key=lambda line: line.kind == "hunk"):
        hunk = list(group)
        markup = [str(visible(line.text.removesuffix("\r"))) for line in hunk]
        for side in ("removed", "added") if lexer else ():
            places = [place for place, line in enumerate(hunk) if line.kind in (side, "context")]
            texts = [hunk[place].text.removesuffix("\r") for place in places]
            for place, html in zip(places, coloured(texts, lexer, deadline), strict=False):
                markup[place] = html
        rows += map(row, hunk, markup)
    return ShownFile(number, patch, SafeString("".join(rows)), start + len(lines))


def row(line: Line, html: str) -> str:
    """Built here, as a template would take most of a large page's time."""
    ending = '<span class="cr" title="Carriage return">CR</span>' if line.text.endswith("\r") else ""
    return (
        f'<tr class="{line.kind}"><td class="no">{line.old or ""}</td><td class="no">{line.new or ""}</td>'
        f'<td class="sign">{SIGNS.get(line.kind, "")}</td><td class="code">{html}{ending}</td></tr>\n'
    )


def coloured(texts: list[str], lexer: Lexer | None, deadline: float) -> list[str]:
    """Empty unless the lexer gives back exactly the text that it was given."""
    if lexer is None or not texts or max(map(len, texts)) > LONGEST_COLOURED_LINE:
        return []
    source = "\n".join(texts) + "\n"
    seen, lines = [], [""]
    for _, token, text in lexer.get_tokens_unprocessed(source):
        if time.monotonic() > deadline:
            return []
        seen.append(text)
        style = style_of(token)
        for position, piece in enumerate(text.split("\n")):
            if position:
                lines.append("")
            lines[-1] += (
                f'<span class="{style}">{visible(piece)}</span>' if style and piece else visible(piece)
            )
    return lines if "".join(seen) == source else []


@cache
def style_of(token: tuple[str, ...]) -> str:
    return next((name for kind, name in STYLES if token[: len(kind)] == kind), "")
