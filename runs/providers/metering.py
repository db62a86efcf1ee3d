"""Lets a caller pay for each attempt at a call, and tells it which failures a provider may bill."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from policy.errors import OutageError, UserError
from runs.providers.conversation import ModelRequest, Reply

Send = Callable[[ModelRequest], Reply]
# Makes one attempt by calling `Send`, perhaps with a lower limit on output.
Meter = Callable[[ModelRequest, Send], Reply]
# Entered on the caller's thread for as long as an attempt waits for a place among the provider's calls.
Queueing = Callable[[], AbstractContextManager[object]]
# Gets all the text so far on the caller's thread, and "" as each attempt starts.
OnText = Callable[[str], None]


def unmetered(request: ModelRequest, send: Send) -> Reply:
    return send(request)


@dataclass
class Progress:
    """How far one attempt has come."""

    # None while it waits for a place.
    sent_at: float | None = None
    # The provider took the request on.
    accepted: bool = False
    has_events: bool = False
    said: list[str] = field(default_factory=list)

    def mark(self, error: Exception) -> None:
        refused = isinstance(error, UserError | OutageError) and not self.accepted
        if self.sent_at is not None and not refused:
            vars(error)["billable_seconds"] = time.monotonic() - self.sent_at


def billable_seconds(error: Exception) -> float | None:
    """How long the provider may have worked on a failed attempt. None if it refused or never got it."""
    return getattr(error, "billable_seconds", None)
