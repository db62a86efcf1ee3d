"""What a forge says of issues and pull requests, in one shape for GitHub and Forgejo, API and webhook.

Every text here is untrusted. A field that is missing or of the wrong type reads as empty.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, Self

from runs.forges.api import dig

LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)
LARGEST_NUMBER = 2**63 - 1
# No database stores these.
UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
REVIEW_VERDICTS: dict[str, Literal["approved", "changes_requested", "commented"]] = {
    "approved": "approved",
    "changes_requested": "changes_requested",
    "request_changes": "changes_requested",
    "commented": "commented",
    "comment": "commented",
}


def text_at(data: Any, *names: str) -> str:
    value = dig(data, *names)
    return UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", value) if isinstance(value, str) else ""


def number_at(data: Any, *names: str) -> int:
    value = dig(data, *names)
    return value if type(value) is int and 0 <= value <= LARGEST_NUMBER else 0


def list_at(data: Any, *names: str) -> list[Any]:
    value = dig(data, *names)
    return value if isinstance(value, list) else []


def time_at(data: Any, *names: str) -> datetime:
    try:
        return datetime.fromisoformat(text_at(data, *names)).astimezone(UTC)
    except (ValueError, OverflowError):
        return LONG_AGO


def label_names(data: Any) -> tuple[str, ...]:
    return tuple(text_at(label, "name") for label in list_at(data, "labels"))


@dataclass(frozen=True)
class Issue:
    number: int
    title: str
    body: str
    author: str
    is_open: bool
    is_pull: bool
    labels: tuple[str, ...]
    created_at: datetime
    updated_at: datetime

    @classmethod
    def parse(cls, data: Any) -> Self:
        return cls(
            number=number_at(data, "number"),
            title=text_at(data, "title"),
            body=text_at(data, "body"),
            author=text_at(data, "user", "login"),
            is_open=dig(data, "state") != "closed",
            is_pull=dig(data, "pull_request") is not None,
            labels=label_names(data),
            created_at=time_at(data, "created_at"),
            updated_at=time_at(data, "updated_at"),
        )


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    body: str
    created_at: datetime
    updated_at: datetime
    # These three only on a line of a pull request.
    path: str = ""
    line: int = 0
    review_id: int = 0

    @classmethod
    def parse(cls, data: Any) -> Self:
        # GitHub's `position` counts a diff's lines, and Forgejo's is the line in the file.
        is_github = isinstance(data, dict) and "author_association" in data
        lines = ("line", "original_line") if is_github else ("position", "original_position")
        return cls(
            id=number_at(data, "id"),
            author=text_at(data, "user", "login"),
            body=text_at(data, "body"),
            created_at=time_at(data, "created_at"),
            updated_at=time_at(data, "updated_at"),
            path=text_at(data, "path"),
            line=number_at(data, lines[0]) or number_at(data, lines[1]),
            review_id=number_at(data, "pull_request_review_id"),
        )


@dataclass(frozen=True)
class Labelling:
    """Somebody put a label on an issue."""

    id: int
    label: str
    by: str
    at: datetime


@dataclass(frozen=True)
class Pull:
    number: int
    title: str
    body: str
    author: str
    state: Literal["open", "merged", "closed"]
    is_draft: bool
    branch: str
    head_commit: str
    base: str
    from_fork: bool
    labels: tuple[str, ...]
    updated_at: datetime
    # A commit of the base from before the merge.
    base_commit: str = ""

    @classmethod
    def parse(cls, data: Any) -> Self:
        is_merged = dig(data, "merged") is True or bool(dig(data, "merged_at"))
        branch = text_at(data, "head", "ref")
        return cls(
            number=number_at(data, "number"),
            title=text_at(data, "title"),
            body=text_at(data, "body"),
            author=text_at(data, "user", "login"),
            state="merged" if is_merged else "closed" if dig(data, "state") == "closed" else "open",
            is_draft=dig(data, "draft") is True,
            # Once Forgejo's branch is deleted, only the label still has its name.
            branch=text_at(data, "head", "label") if branch.startswith("refs/pull/") else branch,
            head_commit=text_at(data, "head", "sha"),
            base=text_at(data, "base", "ref"),
            base_commit=text_at(data, "merge_base") or text_at(data, "base", "sha"),
            from_fork=number_at(data, "head", "repo", "id") != number_at(data, "base", "repo", "id"),
            labels=label_names(data),
            updated_at=time_at(data, "updated_at"),
        )


@dataclass(frozen=True)
class PullFile:
    path: str
    # Only of a file that was renamed.
    old_path: str
    status: str
    additions: int
    deletions: int

    @classmethod
    def parse(cls, data: Any) -> Self:
        texts = (text_at(data, name) for name in ("filename", "previous_filename", "status"))
        path, old_path, status = texts
        return cls(path, old_path, status, number_at(data, "additions"), number_at(data, "deletions"))


@dataclass(frozen=True)
class Review:
    id: int
    author: str
    verdict: Literal["approved", "changes_requested", "commented"]
    body: str
    commit: str
    at: datetime

    @classmethod
    def parse(cls, data: Any) -> Self | None:
        """None for what is no review yet, or no more: pending, only asked for, or dismissed."""
        verdict = REVIEW_VERDICTS.get(text_at(data, "state").lower())
        if verdict is None or dig(data, "dismissed") is True:
            return None
        author, body = text_at(data, "user", "login"), text_at(data, "body")
        at = time_at(data, "submitted_at")
        return cls(number_at(data, "id"), author, verdict, body, text_at(data, "commit_id"), at)


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["pending", "passed", "failed", "cancelled"]
    summary: str
    # As the CI gave it. It may be of any scheme, and is never fetched.
    url: str
