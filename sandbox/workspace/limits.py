"""How large a repository may be."""

from dataclasses import dataclass

from policy import UserError

MB = 1024 * 1024


@dataclass(frozen=True, slots=True)
class StoreLimits:
    # Of one tree. Folders count as files: a few git objects can stand for billions of either.
    files: int = 500_000
    tree_mb: int = 10_240
    fetch_mb: int = 10_240
    fetch_seconds: int = 900

    def too_many_files(self) -> UserError:
        return UserError(
            f"The repository is over the limit of {self.files:,} files and folders. Use a smaller one, or "
            "ask an admin to raise FORGEAI_MAX_REPOSITORY_FILES."
        )

    def tree_too_large(self, size: int) -> UserError:
        return UserError(
            f"The repository's files hold {size:,} bytes; the limit is {self.tree_mb:,} MB. Move large files "
            "to Git LFS, or ask an admin to raise FORGEAI_MAX_REPOSITORY_MB."
        )

    def fetch_too_large(self) -> UserError:
        return UserError(
            f"The repository's history is over the limit of {self.fetch_mb:,} MB for one fetch. Connect a "
            "shallow clone, or ask an admin to raise FORGEAI_MAX_FETCH_MB."
        )

    def fetch_too_slow(self) -> UserError:
        return UserError(
            f"The repository was still arriving at the limit of {self.fetch_seconds:,} seconds for one "
            "fetch. Connect a shallow clone, or ask an admin to raise FORGEAI_MAX_FETCH_SECONDS."
        )
