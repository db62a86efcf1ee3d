"""Finds the tasks of a Markdown plan as a forge would show them, and moves their marks. No Django."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.token import Token

from policy import UserError
from sandbox.workspace.text import TextFile, decode, showable

MAX_FILE_BYTES = 128 * 1024
MAX_LINES = 5_000
MAX_TASKS = 200
MAX_TASK_CHARS = 8_000
MAX_NOTES = 10

LINE = re.compile(r"[^\r\n]*+(?:\r{0,2}\n|\r)|[^\r\n]+")
# Word processors and chat programs put these where a plain space was typed.
ODD_SPACE = re.compile("[\u00a0\u2000-\u200b\u202f\u205f\u2060\u3000\ufeff]")
TASK = re.compile(r"[ \t]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)*+\[([ xX~!])\](?:[ \t]++(.*))?")
# What somebody may have meant as a task. A link is none, nor is a footnote's number.
LOOKALIKE = re.compile(
    r"[\s>]*+(?:(?:[-*+#\u2022\u2013\u2014\u25e6\u00b7]|\d{1,9}[.)]|[a-zA-Z][.)])\s*+)*+[*_\\]{0,2}"
    r"(?:\[\s*+(?:[xX]|[^\w\s\]])?\s*+\\?\](?![(\[])|[\u2610-\u2612])"
)
# Colour codes, controls and marks of direction: before a bullet, they hide a task from Markdown.
UNSEEN = re.compile(r"\x1b\[[0-9;]*+m|[\x00-\x08\x0b-\x1f\xad\u200c-\u200f\u202a-\u202e\u2061-\u2069\ufffd]")
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
BLOCKS = MarkdownIt("commonmark").disable("inline")


class Mark(StrEnum):
    OPEN = "open"
    DOING = "doing"
    DONE = "done"
    FAILED = "failed"

    @property
    def box(self) -> str:
        return f"[{CHARACTERS[self]}]"


CHARACTERS = {Mark.OPEN: " ", Mark.DOING: "~", Mark.DONE: "x", Mark.FAILED: "!"}
MARKS = {character: mark for mark, character in CHARACTERS.items()}


@dataclass(frozen=True)
class Task:
    # From 1. It names the task within its file.
    line: int
    column: int
    # The lines of the tasks that it stands under, outermost first.
    parents: tuple[int, ...]
    mark: Mark
    title: str
    details: str
    heading: str


@dataclass(frozen=True)
class PlanFile:
    source: TextFile
    tasks: tuple[Task, ...]
    # What looks like a task and is none.
    notes: tuple[str, ...]
    # To be read, without its comments.
    text: str

    def marked(self, marks: Mapping[int, Mark]) -> bytes:
        """The file with these marks, by line, and every other byte as it was."""
        lines = LINE.findall(self.source.raw)
        for task in self.tasks:
            if (mark := marks.get(task.line, task.mark)) != task.mark:
                line = lines[task.line - 1]
                lines[task.line - 1] = line[: task.column] + CHARACTERS[mark] + line[task.column + 1 :]
        errors = "surrogateescape" if self.source.encoding == "utf-8" else "strict"
        return self.source.mark + "".join(lines).encode(self.source.encoding, errors)


def read_plan(content: bytes) -> PlanFile:
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"It is over {MAX_FILE_BYTES // 1024} KB. Split it into several plans.")
    if (source := decode(content)) is None:
        raise UserError("It is not text. Save it as Markdown, in UTF-8.")
    lines = [ODD_SPACE.sub(" ", showable(line.rstrip("\r\n"))) for line in LINE.findall(source.raw)]
    if len(lines) > MAX_LINES:
        raise UserError(f"It has over {MAX_LINES:,} lines. Split it into several plans.")
    tokens = BLOCKS.parse("\n".join(lines))
    shown = _without_comments(lines, tokens)
    tasks = _tasks(lines, shown, tokens)
    notes = [*_notes(lines, shown, tokens, tasks)][:MAX_NOTES]
    if source.encoding == "latin-1" or showable(source.raw) != source.raw:
        notes.append("It is not plain UTF-8, so some letters may be misread. Its bytes are kept as they are.")
    if not tasks:
        raise UserError(" ".join(["It has no task. Write each as a line such as `- [ ] Add it`.", *notes]))
    return PlanFile(source, tuple(tasks), tuple(notes), "\n".join(shown).strip())


def _span(token: Token) -> range:
    return range(*token.map) if token.map else range(0)


def _without_comments(lines: list[str], tokens: Sequence[Token]) -> list[str]:
    shown = list(lines)
    for span in (_span(token) for token in tokens if token.type == "html_block"):
        text = "\n".join(lines[span.start : span.stop])
        shown[span.start : span.stop] = COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text).split(
            "\n"
        )
    return shown


def _items(lines: list[str], tokens: Sequence[Token]) -> Iterator[tuple[range, re.Match[str], str]]:
    """Each list item that starts with a box: its lines, its first line and the heading above it."""
    heading = ""
    for token, following in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0:
            heading = following.content
        elif token.type == "list_item_open" and following.type in ("paragraph_open", "heading_open"):
            start = _span(following).start
            if found := TASK.fullmatch(lines[start].rstrip()):
                yield range(start, _span(token).stop), found, heading


def _tasks(lines: list[str], shown: list[str], tokens: Sequence[Token]) -> list[Task]:
    items = list(_items(lines, tokens))
    if len(items) > MAX_TASKS:
        raise UserError(
            f"It has {len(items):,} tasks; the limit is {MAX_TASKS}. Split it into several plans."
        )
    # An inner item comes later, and so takes its lines from the outer one.
    owners = {at: span.start for span, _, _ in items for at in span}
    tasks = []
    for span, found, heading in items:
        title = found[2] or ""
        details = dedent("\n".join(shown[at].rstrip() for at in span[1:] if owners[at] == span.start)).strip()
        if not title:
            title, _, details = details.partition("\n")
        if not title:
            raise UserError(
                f"Line {span.start + 1} has a box and no task. Write the task, or remove the line."
            )
        if len(title) + len(details) > MAX_TASK_CHARS:
            raise UserError(
                f"The task on line {span.start + 1} is over {MAX_TASK_CHARS:,} characters. Split it."
            )
        parents = tuple(other.start + 1 for other, _, _ in items if span.start in other[1:])
        mark = MARKS[found[1].lower()]
        tasks.append(Task(span.start + 1, found.start(1), parents, mark, title, details, heading[:200]))
    return tasks


def _notes(lines: list[str], shown: list[str], tokens: Sequence[Token], tasks: list[Task]) -> Iterator[str]:
    """Refuses a line that would be passed over although it was surely meant as a task."""
    places = {"code_block": "indented as code", "html_block": "in an HTML block", "blockquote_open": "quoted"}
    reasons = {at: places[token.type] for token in tokens if token.type in places for at in _span(token)}
    passed = {task.line - 1 for task in tasks}
    for token in tokens:
        span = _span(token)
        if token.type == "fence":
            passed.update(span)
            if len(span) < 2 or not lines[span[-1]].lstrip(" \t>").startswith(token.markup):
                yield f"The code fence on line {span.start + 1} is not closed, so nothing in it is a task."
        elif token.type == "html_block" and token.content.rfind("<!--") > token.content.rfind("-->"):
            yield f"A comment from line {span.start + 1} on is not closed, so nothing in it is a task."
    for at, line in enumerate(shown):
        if at in passed or not LOOKALIKE.match(UNSEEN.sub("", line)):
            continue
        if at not in reasons:
            raise UserError(
                f"Line {at + 1} looks like a task, but Markdown does not read it as one. Write a bullet, "
                "a space, one of [ ], [~], [x] and [!], a space and the task. Indent it 2 to 4 spaces more "
                "than the item that it belongs to, and put an empty line between a paragraph and a list. "
                "Remove any colour code or hidden character."
            )
        yield f"Line {at + 1} looks like a task, but is {reasons[at]}, so it is not run."
