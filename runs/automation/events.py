"""Something that happened on a forge, in one shape for both forges, by webhook or by polling."""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, ConfigDict


class EventKind(StrEnum):
    # The first four are of issues and of pull requests alike.
    OPENED = "opened"
    LABELLED = "labelled"
    COMMENTED = "commented"
    # Closed, merged, reopened, edited, pushed to, or marked ready. Ask the forge how it stands now.
    CHANGED = "changed"
    # A review, or a comment on a line. Ask the forge for them.
    REVIEWED = "reviewed"
    # CI has reported on `commit`. Ask the forge for the results.
    CHECKED = "checked"


class ForgeEvent(BaseModel):
    """Every text is untrusted, and as it was when the event happened."""

    model_config = ConfigDict(frozen=True)

    kind: EventKind
    # Of the issue or pull request. 0 where the forge named only a commit.
    number: int = 0
    is_pull: bool = False
    sender: str = ""
    title: str = ""
    body: str = ""
    labels: tuple[str, ...] = ()
    comment: str = ""
    comment_id: int = 0
    commit: str = ""
    # The forge's own time.
    at: datetime | None = None
    # The label that was put on. Forgejo's webhooks do not say which.
    label: str = ""
    # Only from a poll.
    labelling_id: int = 0
    # The branch that was pushed to or checked, or a pull request's head. Empty if unknown or in a fork.
    branch: str = ""
    is_push: bool = False
    commit_message: str = ""
    # Only from a poll, which sees texts late: the title or body may have been edited since the event.
    may_be_edited: bool = False
    comment_is_edited: bool = False
