"""Reads a webhook's payload. Its shape says what happened, since no signature covers the event header."""

from typing import Any

from runs.automation.events import EventKind, ForgeEvent
from runs.forges.api import dig
from runs.forges.records import LONG_AGO, Issue, Pull, list_at, number_at, text_at, time_at

KINDS = {
    "opened": EventKind.OPENED,
    "labeled": EventKind.LABELLED,
    # Forgejo's word for a label put on or taken off.
    "label_updated": EventKind.LABELLED,
}
PUSHES = ("synchronize", "synchronized")
HEADS = "refs/heads/"


def event_of(payload: Any) -> ForgeEvent | None:
    """None for what no handler needs to hear of."""
    facts = of_subject(payload) or of_check(payload) or of_push(payload)
    if facts is None:
        return None
    return ForgeEvent.model_validate({"sender": text_at(payload, "sender", "login"), **facts})


def of_subject(payload: Any) -> dict[str, Any] | None:
    action, pull = text_at(payload, "action"), dig(payload, "pull_request")
    issue = Issue.parse(dig(payload, "issue") or pull)
    if not issue.number:
        return None
    facts: dict[str, Any] = {
        "kind": KINDS.get(action, EventKind.CHANGED),
        "number": issue.number,
        "is_pull": issue.is_pull or bool(pull),
        "title": issue.title,
        "body": issue.body,
        "labels": issue.labels,
        "label": text_at(payload, "label", "name"),
        "at": issue.updated_at if issue.updated_at > LONG_AGO else None,
        "is_push": action in PUSHES,
    }
    if pull:
        head = Pull.parse(pull)
        facts |= {"commit": head.head_commit, "branch": "" if head.from_fork else head.branch}
    if comment := dig(payload, "comment"):
        if action != "created":
            return None
        kind = EventKind.COMMENTED if dig(payload, "issue") else EventKind.REVIEWED
        said = {"comment": text_at(comment, "body"), "comment_id": number_at(comment, "id")}
        return facts | said | {"kind": kind, "at": time_at(comment, "created_at")}
    if review := dig(payload, "review"):
        words = text_at(review, "body") or text_at(review, "content")
        return facts | {"kind": EventKind.REVIEWED, "comment": words}
    return facts


def of_check(payload: Any) -> dict[str, Any] | None:
    check = dig(payload, "check_suite") or dig(payload, "check_run") or dig(payload, "workflow_run")
    commit = text_at(check, "head_sha") or (text_at(payload, "state") and text_at(payload, "sha"))
    if not commit:
        return None
    number = next((number_at(pull, "number") for pull in list_at(check, "pull_requests")), 0)
    about = {"number": number, "is_pull": bool(number), "branch": text_at(check, "head_branch")}
    return {"kind": EventKind.CHECKED, "commit": commit, **about}


def of_push(payload: Any) -> dict[str, Any] | None:
    ref, commit = text_at(payload, "ref"), text_at(payload, "after")
    if not (ref.startswith(HEADS) and commit):
        return None
    about = {"branch": ref.removeprefix(HEADS), "commit_message": text_at(payload, "head_commit", "message")}
    return {"kind": EventKind.CHANGED, "is_push": True, "commit": commit, **about}
