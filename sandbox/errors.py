"""The sandbox's faults that callers tell apart."""

from policy.errors import OutageError, UserError


class SandboxUnavailableError(OutageError):
    """Docker does not answer. Nothing runs elsewhere in its place."""


class IndexUnavailableError(OutageError):
    """An install failed while a package index was away. `output` is as an InstallError's."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class InstallError(UserError):
    """The base's dependencies did not install. `output` is the install's log, bounded and redacted."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output
