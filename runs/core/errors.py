"""Refusals that the ways in tell apart. A plain UserError is bad input."""

from policy import UserError


class NotFoundError(UserError):
    """Also raised for what exists but is not the actor's to see."""


class ForbiddenError(UserError):
    pass


class ConflictError(UserError):
    """The run is no longer as the actor saw it."""
