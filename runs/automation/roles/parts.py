"""Makes a product manager's issues fit to be filed, and tells those that exist already."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from runs.automation.proposals.texts import normalised_title
from runs.automation.roles.choosing import as_title_of_a_change
from runs.core.role_output import Part
from runs.forges.records import Issue
from runs.pipeline.inert import code_block, inert, one_line
from runs.repos.automation.roles import Roles

MAX_TITLE = 200
MAX_BODY = 8_000
FILLERS = frozenset(("a", "an", "the"))
# Only ForgeAI writes the lines that link issues.
LINKS = (
    (re.compile(r"depends?[\s_-]*(?:up)?on\b", re.IGNORECASE), "relies on"),
    (re.compile(r"blocked[\s_-]*by\b", re.IGNORECASE), "held up by"),
    (re.compile(r"part[\s_-]*of(?=[\W_]{0,9}\d)", re.IGNORECASE), "within"),
)


def without_links(text: str) -> str:
    # Inert first, since that takes out the invisible characters that could hide a phrase.
    text = inert(text)
    for phrase, stand_in in LINKS:
        text = phrase.sub(stand_in, text)
    return text


def filed_title(roles: Roles, title: str) -> str:
    line = without_links(one_line(title, MAX_TITLE))
    return as_title_of_a_change(roles, line) or "Untitled part"


def filed_body(part: Part) -> str:
    """In a block, where it can neither link anywhere nor swallow the lines that follow."""
    return code_block(without_links(part.body), MAX_BODY)


def gist(title: str) -> str:
    """The same for titles that differ only in case, punctuation or articles."""
    words = normalised_title(without_links(title)).split()
    return " ".join(word for word in words if word not in FILLERS) or title


def parts_of(
    submitted: Sequence[Mapping[str, Any]], roles: Roles, issues: Sequence[Issue], whole: str
) -> list[Part]:
    """A title that comes twice is one part. `issues` are open, and `whole` is the title of what is split."""
    by_gist = {gist(issue.title): issue.number for issue in issues}
    numbers = {issue.number for issue in issues}
    parts: dict[str, Part] = {}
    positions: list[int] = []
    for each in submitted:
        title = filed_title(roles, each["title"])
        if gist(title) == gist(whole):
            # Or the whole would stand in for its part, and the other parts would wait for it.
            title = f"{title[: MAX_TITLE - 10]} (part {len(positions) + 1})"
        named = each.get("existing_issue")
        part = Part(
            title=title,
            body=each["body"],
            depends_on=sorted({positions[earlier - 1] for earlier in each["depends_on"]}),
            existing_issue=by_gist.get(gist(title), named if named in numbers else None),
        )
        parts.setdefault(gist(title), part)
        positions.append(list(parts).index(gist(title)) + 1)
    return list(parts.values())
