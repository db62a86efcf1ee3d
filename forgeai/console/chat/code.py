"""Files, snippets and diffs as a chat shows them, with the review's colours."""

from dataclasses import dataclass
from itertools import islice

from django.utils.safestring import SafeString

from forgeai.console.review.colouring import lexer_for
from forgeai.console.review.files import HIDDEN_NOTE
from forgeai.console.review.hunks import hunk_markup
from forgeai.console.review.rows import LONGEST_LINE, rows
from forgeai.console.visible import has_hidden
from runs.chat.browsing.places import Place
from runs.reviews.patches import FilePatch, decoded, encoded, parse_patch


@dataclass(frozen=True)
class ShownDiff:
    patch: FilePatch
    html: SafeString
    lines_left: int

    @property
    def notes(self) -> list[str]:
        text = decoded(self.patch.body.replace(b"\r\n", b"\n"))
        return [*self.patch.notes, *[HIDDEN_NOTE] * has_hidden(self.patch.path + text)]


def coloured_lines(lines: list[str], path: str, deadline: float) -> list[str]:
    return hunk_markup(lines, ["context"] * len(lines), lexer_for(path), deadline) if lines else []


def source_lines(place: Place, deadline: float) -> SafeString:
    codes = coloured_lines([line[:LONGEST_LINE] for line in place.lines], place.path, deadline)
    html = []
    for number, (line, code) in enumerate(zip(place.lines, codes, strict=True), place.first_line):
        left = len(line) - LONGEST_LINE
        cut = f' <span class="cut">{left:,} more characters are not shown</span>' if left > 0 else ""
        html.append(
            f'<div class="line" data-line="{number}"><span class="no">{number}</span>'
            f'<span class="code">{code}{cut}</span></div>'
        )
    return SafeString("".join(html))


def shown_diffs(patch: str, deadline: float, *, room: int, uncut_url: str = "") -> list[ShownDiff]:
    """Every file is named, and all together show at most `room` lines."""
    shown = []
    for file in parse_patch(encoded(patch)):
        lines = list(islice(file.lines(), room))
        room -= len(lines)
        drawn = rows(lines, file.path, deadline, context_url="", uncut_url=uncut_url)
        html = SafeString("".join(piece for piece in drawn if isinstance(piece, str)))
        shown.append(ShownDiff(file, html, file.line_count - len(lines)))
    return shown
