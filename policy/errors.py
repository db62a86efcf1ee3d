"""Errors say whose fault they are. Any other exception is ours."""

# Ends a remedy that names a setting which reloads.
TO_APPLY = (
    "A change in the configuration file or a secret file applies by itself; in a variable, after a restart."
)


class UserError(Exception):
    """Something a person must put right. The message names the cause and the remedy."""


class OutageError(Exception):
    """An outside service is away or overloaded; the same call may work later."""

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class StoppedError(Exception):
    """The caller asked for the work to stop: a cancel, a lost lease or a shutdown."""
