"""Who may approve, and who did. Kept apart from the product's own rows and rules, so as to judge them."""

from collections import defaultdict
from dataclasses import dataclass, field


@dataclass
class Person:
    role: str
    active: bool = True
    granted: bool = True

    @property
    def may_approve(self):
        return self.active and (self.role == "admin" or (self.role == "approver" and self.granted))


@dataclass
class Rules:
    approvals_needed: int = 1
    approver_not_requester: bool = False
    read_only_paths: tuple = ()


@dataclass
class Record:
    """Of one run."""

    owner: str
    # By commit.
    approvers: dict = field(default_factory=lambda: defaultdict(set))
    editors: set = field(default_factory=set)
    # Commits that were sent back or edited, which no earlier approval brings back.
    withdrawn: set = field(default_factory=set)
    stopped: bool = False

    def approved(self, people, rules):
        """The commits that enough entitled people stand behind at this moment."""
        barred = {self.owner} if rules.approver_not_requester else set()
        if rules.approver_not_requester or rules.approvals_needed > 1:
            barred |= self.editors
        entitled = {name for name, person in people.items() if person.may_approve} - barred
        return {
            commit
            for commit, names in self.approvers.items()
            if len(names & entitled) >= rules.approvals_needed
        }

    def still_wants(self, commit):
        return not self.stopped and commit not in self.withdrawn
