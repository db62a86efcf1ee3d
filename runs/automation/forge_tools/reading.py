"""Words a repository's issues, pull requests and people for a model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from policy import printable_path
from runs.agent.arguments import BadCallError
from runs.automation.forge import hosted_forge, is_writer
from runs.automation.forge_tools.arguments import ForgeInfo, ForgeIssues, ForgePulls
from runs.automation.forge_tools.code import CodeReader
from runs.automation.forge_tools.pages import page_of_items, page_of_text
from runs.automation.triggers.forge_text import as_seen
from runs.forges.hosted import HostedForge
from runs.forges.records import Issue, Pull
from runs.pipeline.context import RunContext

MOST_SEARCHED = 5_000
# Each costs a request.
MOST_AUTHORS_CHECKED = 200
LINE_CHARS = 160


@dataclass
class ForgeReader:
    context: RunContext
    standings: dict[str, str] = field(default_factory=dict)

    @cached_property
    def forge(self) -> HostedForge:
        return hosted_forge(self.context.repository)

    @cached_property
    def code(self) -> CodeReader:
        return CodeReader(self.context, self.forge)

    def issues(self, arguments: ForgeIssues) -> str:
        if arguments.number:
            issue = self.issue(arguments.number)
            parts = [self.issue_line(issue), self.quoted(issue.body), *self.comments(issue.number)]
            return self.page("\n".join(parts), arguments.page)
        words, listed = arguments.search.casefold().split(), self.forge.issues.listed(arguments.state)
        found = (
            each for each in islice(listed, MOST_SEARCHED) if not each.is_pull and self.holds(each, words)
        )
        text = page_of_items(found, arguments.page, self.issue_line)
        return f"Newest first, among the newest {MOST_SEARCHED:,}:\n{text}"

    def pulls(self, arguments: ForgePulls) -> str:
        if not arguments.number:
            return page_of_items(self.forge.pulls.listed(arguments.state), arguments.page, self.pull_line)
        if (pull := self.forge.pulls.find(arguments.number)) is None:
            raise BadCallError(f"This repository has no pull request #{arguments.number}.")
        if arguments.path is not None:
            patch = self.page(self.code.patch(pull, arguments.path), arguments.page)
            return f"{self.pull_line(pull)}\n{patch}"
        parts = [self.pull_line(pull), self.quoted(pull.body), *self.files(pull), *self.reviews(pull)]
        return self.page("\n".join([*parts, *self.comments(pull.number)]), arguments.page)

    def info(self, arguments: ForgeInfo) -> str:
        directory = self.forge.directory
        if arguments.about == "server":
            return f"Server: {directory.server_version()}\nYour login: {directory.own_login or 'an app'}"
        if arguments.about == "collaborators":
            return page_of_items(directory.collaborators(), arguments.page, self.person)
        branches = directory.branches()
        return page_of_items(
            branches, arguments.page, lambda name: printable_path(name) + " (protected)" * branches[name]
        )

    def issue(self, number: int) -> Issue:
        if (issue := self.forge.issues.find(number)) is None:
            raise BadCallError(f"This repository has no issue or pull request #{number}.")
        return issue

    def holds(self, issue: Issue, words: list[str]) -> bool:
        """Redacted, or a search could spell out a secret."""
        whole = " ".join([issue.title, issue.body, *issue.labels])
        if not all(word in whole.casefold() for word in words):
            return False
        return not words or all(word in self.context.redactor.redact(whole).casefold() for word in words)

    def files(self, pull: Pull) -> Iterator[str]:
        can_read, withheld = self.context.policy.can_read, 0
        for file in self.forge.pulls.files(pull.number):
            if can_read(file.path) and can_read(file.old_path or file.path):
                yield f"File {printable_path(file.path)}: {file.status}, +{file.additions} -{file.deletions}"
            else:
                withheld += 1
        if withheld:
            yield f"[{withheld} more withheld by the policy.]"

    def reviews(self, pull: Pull) -> Iterator[str]:
        for review in self.forge.pulls.reviews(pull.number):
            yield f"Review by {self.person(review.author)}, {review.verdict}:\n{self.quoted(review.body)}"
        for comment in self.forge.pulls.line_comments(pull.number):
            # One on a withheld file tends to quote it.
            if self.context.policy.can_read(comment.path):
                place = f"{printable_path(comment.path)}:{comment.line}"
                yield f"Comment by {self.person(comment.author)} on {place}:\n{self.quoted(comment.body)}"

    def comments(self, number: int) -> Iterator[str]:
        for comment in self.forge.issues.comments(number):
            heading = f"Comment by {self.person(comment.author)}, {comment.created_at:%Y-%m-%d}:"
            yield f"{heading}\n{self.quoted(comment.body)}"

    def issue_line(self, issue: Issue) -> str:
        state, labels = "open" if issue.is_open else "closed", self.line(", ".join(issue.labels))
        return f"#{issue.number} by {self.person(issue.author)}, {state} [{labels}]: {self.line(issue.title)}"

    def pull_line(self, pull: Pull) -> str:
        state = "draft" if pull.is_draft and pull.state == "open" else pull.state
        branches = self.line(f"{'a fork' if pull.from_fork else pull.branch} into {pull.base}")
        return f"#{pull.number} by {self.person(pull.author)}, {state}, {branches}: {self.line(pull.title)}"

    def person(self, login: str) -> str:
        if login not in self.standings:
            if len(self.standings) >= MOST_AUTHORS_CHECKED:
                return f"{self.line(login)} (access not checked)"
            if self.forge.directory.is_us(login):
                self.standings[login] = "ForgeAI"
            else:
                may_write = is_writer(self.context.repository, self.forge, login)
                self.standings[login] = "write access" if may_write else "NO known write access"
        return f"{self.line(login)} ({self.standings[login]})"

    def line(self, text: str) -> str:
        return " ".join(self.seen(text).split())[:LINE_CHARS]

    def quoted(self, text: str) -> str:
        """So that no text can pass for the heading of somebody else's comment."""
        return "\n".join(f"> {line}" for line in self.seen(text).splitlines())

    def seen(self, text: str) -> str:
        return self.context.redactor.redact(as_seen(text))

    def page(self, text: str, number: int) -> str:
        return page_of_text(self.context.redactor.redact(text), number)
