"""A repository's issues, with their comments, labels and reactions. A pull request is an issue too."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, Literal
from urllib.parse import quote

from runs.forges.api import dig
from runs.forges.directory import Directory
from runs.forges.marker import key_of, marked
from runs.forges.records import Comment, Issue, Labelling, number_at, text_at, time_at

# All that GitHub takes, and all that Forgejo does by default.
REACTIONS = ("+1", "-1", "laugh", "hooray", "confused", "heart", "rocket", "eyes")
LABEL_COLOUR = "#8b949e"


class Issues(ABC):
    """Each write is safe to repeat. Texts go out as given, so make outside text inert first."""

    def __init__(self, directory: Directory) -> None:
        self.directory = directory
        self.api = directory.api
        self.path = f"{directory.path}/issues"

    def find(self, number: int) -> Issue | None:
        answer = self.api.call("GET", f"{self.path}/{number}", allow={301, 404, 410})
        if answer.status == 404:
            # A repository that is hidden from the token answers alike.
            self.api.call("GET", self.directory.path)
        return Issue.parse(answer.data) if answer.status == 200 and self._is_here(answer.data) else None

    def _is_here(self, issue: Any) -> bool:
        return True

    def listed(
        self, state: Literal["open", "closed", "all"] = "open", *, changed_since: datetime | None = None
    ) -> Iterator[Issue]:
        """Newest first, pull requests among them."""
        query: dict[str, str] = {"state": state}
        if changed_since:
            query["since"] = changed_since.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return map(Issue.parse, self.api.items(self.path, query))

    def comments(self, number: int) -> list[Comment]:
        """Oldest first."""
        return [Comment.parse(each) for each in self.api.items(f"{self.path}/{number}/comments")]

    def create(self, title: str, body: str, *, key: str, first_tried: datetime | None = None) -> Issue:
        """Our issue with this key, made if there is none. `first_tried` shortens the search for it."""
        for issue in self.listed("all", changed_since=first_tried):
            if key_of(issue.body) == key and self.directory.is_us(issue.author):
                return issue
        fields = {"title": title, "body": marked(body, key)}
        return Issue.parse(self.api.call("POST", self.path, body=fields).data)

    def put_comment(self, number: int, body: str, *, key: str) -> Comment:
        """Our one comment with this key: edited in place if it is there, and written if not."""
        body = marked(body, key)
        for comment in self.comments(number):
            if key_of(comment.body) == key and self.directory.is_us(comment.author):
                if comment.body.split() == body.split():
                    return comment
                method, path = "PATCH", f"{self.path}/comments/{comment.id}"
                break
        else:
            method, path = "POST", f"{self.path}/{number}/comments"
        return Comment.parse(self.api.call(method, path, body={"body": body}).data)

    def react(self, number: int, reaction: str, *, comment_id: int = 0) -> bool:
        """False where the forge does not allow that reaction."""
        subject = f"comments/{comment_id}" if comment_id else number
        path, refusals = f"{self.path}/{subject}/reactions", {403, 404, 422}
        return self.api.call("POST", path, body={"content": reaction}, allow=refusals).status < 300

    @abstractmethod
    def labellings(self, number: int) -> list[Labelling]:
        """Oldest first, those of labels that have been taken off since too."""

    @abstractmethod
    def add_labels(self, number: int, names: Sequence[str]) -> None:
        """Makes any that the repository lacks."""

    @abstractmethod
    def remove_label(self, number: int, name: str) -> None: ...


class GitHubIssues(Issues):
    def _is_here(self, issue: Any) -> bool:
        """PyGithub follows a transferred issue to its new repository, which may be a private one."""
        home = "/".join(text_at(issue, "html_url").lower().split("/")[-4:-2])
        if f"/repos/{home}" == self.directory.path.lower():
            return True
        # Or the whole repository has been renamed.
        return home == text_at(self.api.call("GET", self.directory.path).data, "full_name").lower()

    def labellings(self, number: int) -> list[Labelling]:
        events = self.api.items(f"{self.path}/{number}/events")
        return [labelling(event, "actor") for event in events if dig(event, "event") == "labeled"]

    def add_labels(self, number: int, names: Sequence[str]) -> None:
        self.api.call("POST", f"{self.path}/{number}/labels", body={"labels": list(names)})

    def remove_label(self, number: int, name: str) -> None:
        self.api.call("DELETE", f"{self.path}/{number}/labels/{quote(name, safe='')}", allow={404})


class ForgejoIssues(Issues):
    def labellings(self, number: int) -> list[Labelling]:
        events = self.api.items(f"{self.path}/{number}/timeline")
        # The body is "1" for a label put on, and empty for one taken off.
        added = (event for event in events if (dig(event, "type"), dig(event, "body")) == ("label", "1"))
        return [labelling(event, "user") for event in added]

    def add_labels(self, number: int, names: Sequence[str]) -> None:
        # A name that the repository lacks would be dropped without a word.
        labels = f"{self.directory.path}/labels"
        ids = self._label_ids(labels)
        for name in names:
            if name.lower() not in ids:
                made = self.api.call("POST", labels, body={"name": name, "color": LABEL_COLOUR})
                ids[name.lower()] = self.api.field(made.data, "id", int)
        wanted = [ids[name.lower()] for name in names]
        self.api.call("POST", f"{self.path}/{number}/labels", body={"labels": wanted})

    def remove_label(self, number: int, name: str) -> None:
        labels = f"{self.path}/{number}/labels"
        if label := self._label_ids(labels).get(name.lower()):
            self.api.call("DELETE", f"{labels}/{label}", allow={404})

    def _label_ids(self, path: str) -> dict[str, int]:
        return {text_at(label, "name").lower(): number_at(label, "id") for label in self.api.items(path)}


def labelling(event: Any, who: str) -> Labelling:
    label, by = text_at(event, "label", "name"), text_at(event, who, "login")
    return Labelling(number_at(event, "id"), label, by, time_at(event, "created_at"))
