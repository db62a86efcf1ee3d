"""How work on a tree can be refused."""

from policy import Decision, UserError


class WorkspaceError(UserError):
    """The request does not fit the tree: no such file, no match, a clash of names, a size limit."""


class DeniedError(UserError):
    """The policy refuses the request."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return f"Denied by the rule {self.decision.rule}: {self.decision.reason}"
