"""Puts our sections under a template's headings.

The template is untrusted. Its headings and empty boxes stand as single lines, and all else in it is quoted:
whatever a quotation leaves open ends with it, and nothing in one passes for our evidence.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from markdown_it import MarkdownIt

from runs.pipeline.inert import inert

# The first that a heading matches says what it asks for.
TOPICS = (
    ("", r"\b(types?|kinds?|checklist|breaking|screenshots?|release notes?)\b"),
    ("evidence", r"\b(test(s|ed|ing)?|evidence|verif\w+|validat\w+|qa)\b"),
    ("summary", r"\b(summary|description|describe|overview)\b"),
    ("issue", r"\b(issues?|tickets?|related|closes|fixes|references?)\b"),
    ("summary", r"\b(what|changes?|purpose|about)\b"),
)
OUR_WORDS = re.compile(r"verdict|forgeai|(approved|requested) by|flag:", re.IGNORECASE)
FRONT_MATTER = re.compile(r"\A---+ *\n(?=\w+:).*?\n---+ *(\n|\Z)", re.DOTALL)
UNSEEN = re.compile(r"<!--.*?-->|</?(details|summary|br|p|b|sub|sup)( open| ?/)?>", re.DOTALL | re.IGNORECASE)
BOLD_LINE = re.compile(r"\*\*([^*]+)\*\*:?")
BOX = re.compile(r"[ \t]{0,8}(?:[-*+]|\d{1,3}[.)]) {1,3}\[ \] ")
# Outside a code block, a forge reads entities, escapes and emphasis before it looks for references.
SWAPS = (
    (re.compile(r"&(?!nbsp;)(?=#?\w+;)"), "&amp;"),
    (re.compile(r"#(?=[*_~`\[\\])"), "\N{FULLWIDTH NUMBER SIGN}"),
    (re.compile(r"\b(issues|pulls?)/(?=\d)", re.IGNORECASE), "\\1\N{DIVISION SLASH}"),
    (re.compile(r"\[[xX]\]"), "[ ]"),
    # A link to the contributors' guide should still work.
    (re.compile(r"https\[:\]//(?=[\w./?=#+~-]+(?:[\s)>,]|$))"), "https://"),
)


@dataclass
class Part:
    heading: str = ""
    lines: list[str] = field(default_factory=list)


def fill_template(template: str, answers: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The template's blocks with the answers among them, and the answers for which it has no heading."""
    blocks, left = [], dict(answers)
    for part in parts_of(harmless(template)):
        blocks += [part.heading, *quoted(part.lines), left.pop(topic_of(part.heading), "")]
    return list(filter(None, blocks)), left


def harmless(template: str) -> str:
    text = UNSEEN.sub("", FRONT_MATTER.sub("", re.sub(r"\r\n?", "\n", template)))
    # Twice, since a hidden character may stand between a backslash and what it escapes.
    text = inert(re.sub(r"\\+(?=[-:/.])", "", inert(text)))
    for pattern, replacement in SWAPS:
        text = pattern.sub(replacement, text)
    return text


def topic_of(heading: str) -> str:
    return next((topic for topic, words in TOPICS if re.search(words, heading, re.IGNORECASE)), "")


def parts_of(text: str) -> list[Part]:
    lines, parts, done = text.split("\n"), [Part()], 0
    for start, end, heading in headings_of(text):
        parts[-1].lines = lines[done:start]
        parts.append(Part(heading))
        done = end
    parts[-1].lines = lines[done:]
    return parts


def headings_of(text: str) -> Iterator[tuple[int, int, str]]:
    """Each one's lines, and itself on one line. A bold line serves as a heading too."""
    tokens = MarkdownIt().disable("inline").parse(text)
    for opening, inline in pairwise(tokens):
        words = " ".join(inline.content.split())
        if opening.level or not opening.map or OUR_WORDS.search(words):
            continue
        if opening.type == "heading_open":
            yield opening.map[0], opening.map[1], f"{'#' * int(opening.tag[1])} {words}"
        elif opening.type == "paragraph_open" and (bold := BOLD_LINE.fullmatch(words)):
            yield opening.map[0], opening.map[1], f"### {bold[1]}"


def quoted(lines: list[str]) -> Iterator[str]:
    # An item that runs on over several lines becomes one.
    joined: list[str] = []
    for line in lines:
        if joined and BOX.match(joined[-1]) and re.match(r" +[^\W\d]", line):
            joined[-1] += f" {line.strip()}"
        else:
            joined.append(line.rstrip())
    for are_boxes, group in groupby(joined, key=lambda line: bool(BOX.match(line))):
        if text := "\n".join(group).strip("\n"):
            yield text.lstrip() if are_boxes else "\n".join(f"> {line}".rstrip() for line in text.split("\n"))
