"""Reads a repository's pull requests, with their files, reviews and checks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import quote

from runs.forges.api import Api
from runs.forges.records import Check, Comment, Pull, PullFile, Review, number_at, text_at

PASSED = ("success", "neutral", "skipped", "warning")
FAILED = ("failure", "error", "timed_out", "startup_failure")


class Pulls(ABC):
    def __init__(self, api: Api, repository_path: str) -> None:
        self.api = api
        self.repository_path = repository_path
        self.path = f"{repository_path}/pulls"

    def find(self, number: int) -> Pull | None:
        answer = self.api.call("GET", f"{self.path}/{number}", allow={404})
        if answer.status == 404:
            # A repository that is hidden from the token answers alike.
            self.api.call("GET", self.repository_path)
            return None
        return Pull.parse(answer.data)

    def listed(self, state: Literal["open", "closed", "all"] = "open") -> Iterator[Pull]:
        """Newest first."""
        return map(Pull.parse, self.api.items(self.path, {"state": state}))

    def files(self, number: int) -> list[PullFile]:
        """GitHub lists at most 3,000."""
        return [PullFile.parse(each) for each in self.api.items(f"{self.path}/{number}/files")]

    def reviews(self, number: int) -> list[Review]:
        """Those that have been submitted, oldest first."""
        found = map(Review.parse, self.api.items(f"{self.path}/{number}/reviews"))
        return [review for review in found if review]

    @abstractmethod
    def line_comments(self, number: int) -> list[Comment]:
        """Oldest first."""

    @abstractmethod
    def checks(self, commit: str) -> list[Check]:
        """The latest of each name. Empty where no CI has reported, which is neither pending nor passed."""

    def _of_commit(self, commit: str, what: str) -> str:
        return f"{self.repository_path}/commits/{quote(commit, safe='')}/{what}"


class GitHubPulls(Pulls):
    def line_comments(self, number: int) -> list[Comment]:
        return [Comment.parse(each) for each in self.api.items(f"{self.path}/{number}/comments")]

    def checks(self, commit: str) -> list[Check]:
        # A token may lack the right to either, and a fine-grained one cannot be given that to check runs.
        statuses = self.api.items(self._of_commit(commit, "status"), under="statuses", allow={403})
        runs = self.api.items(self._of_commit(commit, "check-runs"), under="check_runs", allow={403})
        return [*(status_check(each, "state") for each in statuses), *map(run_check, runs)]


class ForgejoPulls(Pulls):
    def line_comments(self, number: int) -> list[Comment]:
        # Dismissed ones too: a person's next verdict dismisses their last, and its comments stay.
        reviews = f"{self.path}/{number}/reviews"
        commented = (each for each in self.api.items(reviews) if number_at(each, "comments_count"))
        submitted = (each for each in commented if text_at(each, "state") != "PENDING")
        paths = (f"{reviews}/{number_at(each, 'id')}/comments" for each in submitted)
        comments = [Comment.parse(each) for path in paths for each in self.api.items(path)]
        return sorted(comments, key=lambda comment: comment.id)

    def checks(self, commit: str) -> list[Check]:
        history = self.api.items(self._of_commit(commit, "statuses"))
        in_order = sorted(history, key=lambda status: number_at(status, "id"))
        return list({text_at(each, "context"): status_check(each, "status") for each in in_order}.values())


def check_state(word: str) -> Literal["pending", "passed", "failed", "cancelled"]:
    """An unknown word counts as pending, which lets nothing be merged and starts nothing."""
    if word in ("cancelled", "stale"):
        return "cancelled"
    return "passed" if word in PASSED else "failed" if word in FAILED else "pending"


def status_check(status: Any, state_field: str) -> Check:
    state = check_state(text_at(status, state_field))
    summary, url = text_at(status, "description"), text_at(status, "target_url")
    return Check(text_at(status, "context"), state, summary, url)


def run_check(run: Any) -> Check:
    state = check_state(text_at(run, "conclusion"))
    parts = (text_at(run, "output", part) for part in ("title", "summary", "text"))
    return Check(text_at(run, "name"), state, "\n".join(filter(None, parts)), text_at(run, "html_url"))
