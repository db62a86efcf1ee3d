"""What has been said of one of our pull requests that calls for a change. All of it is untrusted."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from runs.automation.triggers.forge_text import as_seen, mentions
from runs.core.models import Thread
from runs.core.pull_threads import published_runs
from runs.forges.hosted import HostedForge
from runs.forges.marker import has_marker
from runs.forges.records import LONG_AGO, Comment, Review
from runs.options import current_options

LONGEST_REMARK = 6_000


@dataclass(frozen=True)
class Remark:
    # What `Thread.pull_feedback_used` knows it by.
    key: str
    # Empty for CI.
    author: str
    text: str


def unused_comments(thread: Thread, forge: HostedForge) -> list[Remark]:
    """By anybody, oldest first."""
    used, since = set(thread.pull_feedback_used), thread.pull_heard_since or LONG_AGO
    said = sorted(calls_for_change(thread.pull_number or 0, forge), key=lambda each: each[0])
    return [
        Remark(key, written.author, cut(f"{written.author} {did}:\n{as_seen(written.body) or '(no text)'}"))
        for at, key, did, written in said
        if key not in used and at >= since and written.author and not has_marker(written.body)
    ]


def calls_for_change(
    number: int, forge: HostedForge
) -> Iterator[tuple[datetime, str, str, Comment | Review]]:
    def names_us(text: str) -> bool:
        return mentions(text, ["forgeai", forge.directory.own_login.removesuffix("[bot]")])

    # Reviews first: one that comes between the two calls is then left whole for the next look.
    reviews = {review.id: review for review in forge.pulls.reviews(number)}
    lines = forge.pulls.line_comments(number)
    with_lines = {comment.review_id for comment in lines}
    for review in reviews.values():
        is_meant = review.body.strip() and (review.id in with_lines or names_us(review.body))
        if review.verdict == "changes_requested":
            yield review.at, f"review/{review.id}", "requested changes", review
        elif review.verdict == "commented" and is_meant:
            yield review.at, f"review/{review.id}", "wrote in a review", review
    for comment in lines:
        own = reviews.get(comment.review_id) or later_request(comment, reviews)
        if own and (own.verdict != "approved" or names_us(comment.body)):
            place = f"{comment.path}, line {comment.line}" if comment.line else comment.path
            yield max(comment.created_at, own.at), f"line/{comment.id}", f"commented on {place}", comment
    for comment in forge.issues.comments(number):
        if names_us(comment.body):
            yield comment.created_at, f"comment/{comment.id}", "commented", comment


def later_request(comment: Comment, reviews: dict[int, Review]) -> Review | None:
    """On Forgejo a person's second request for changes dismisses their first, whose comments still stand."""
    later = (
        each for each in reviews.values() if each.id > comment.review_id and each.author == comment.author
    )
    return next((each for each in later if each.verdict == "changes_requested"), None)


def unused_failure(thread: Thread) -> Remark | None:
    key = f"commit/{thread.pull_head}"
    failed = [check for check in thread.pull_checks if check["state"] == "failed"]
    if not failed or key in thread.pull_feedback_used:
        return None
    # For a moment after our push, the forge may still name the head before it.
    if published_runs(thread).filter(revision__parent=thread.pull_head).exists():
        return None
    names = ", ".join(check["name"] for check in failed)
    summaries = [f"{check['name']}: {check['summary']}" for check in failed if check["summary"]]
    return Remark(key, "", cut("\n".join([f"CI failed on {thread.pull_head[:12]}: {names}", *summaries])))


def cut(text: str) -> str:
    # Redact, then cut: half a secret would match no pattern.
    text = current_options().redactor.redact(text)
    return text if len(text) <= LONGEST_REMARK else f"{text[:LONGEST_REMARK]} [cut]"
