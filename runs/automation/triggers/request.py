"""What somebody asked for on an issue or a pull request."""

from dataclasses import dataclass


@dataclass(frozen=True)
class WorkRequest:
    """Every text is untrusted, and as it was when the person asked."""

    number: int
    title: str
    body: str = ""
    labels: tuple[str, ...] = ()
    is_pull: bool = False
    # The comment that asked. Empty where a label or the console did.
    comment: str = ""
    # A login on the forge. Empty where the console or ForgeAI itself asked.
    requested_by: str = ""
    # Of a pull request. Empty leaves it to the worker.
    head_commit: str = ""
    # Its author asked, in the text with which they opened it.
    by_opening: bool = False

    @property
    def subject(self) -> str:
        return f"{'pull request' if self.is_pull else 'issue'} #{self.number}"
