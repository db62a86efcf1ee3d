"""How large a repository and a change may be. Each is a field of Options too, and so reloads."""

from typing import Any

from pydantic import BaseModel, Field

from sandbox.workspace.limits import StoreLimits

USUAL = StoreLimits()


class LimitVariables(BaseModel):
    max_repository_files: int = Field(default=USUAL.files, ge=1, le=5_000_000)
    max_repository_mb: int = Field(default=USUAL.tree_mb, ge=1, le=1_048_576)
    max_fetch_mb: int = Field(default=USUAL.fetch_mb, ge=1, le=1_048_576)
    max_fetch_seconds: int = Field(default=USUAL.fetch_seconds, ge=1, le=86_400)
    max_change_files: int = Field(default=100, ge=1, le=1_000)
    # A diff holds the old text and the new, and git's output has a limit of its own.
    max_change_mb: int = Field(default=4, ge=1, le=24)

    @property
    def size_limits(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in LimitVariables.model_fields}
