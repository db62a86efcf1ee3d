"""A repository as git trees in a bare store: fetched, read, edited and pushed, but never checked out."""

from sandbox.workspace.entries import (
    EXECUTABLE_MODE,
    FILE_MODE,
    SUBMODULE_MODE,
    SYMLINK_MODE,
    FileChange,
    FileEdit,
    Remote,
    TreeEntry,
)
from sandbox.workspace.errors import DeniedError, WorkspaceError
from sandbox.workspace.local import local_repository_paths
from sandbox.workspace.remotes import check_branch_name, default_branch, remote_head
from sandbox.workspace.snapshot import Snapshot
from sandbox.workspace.store import GitStore
from sandbox.workspace.workspace import EditResult, Workspace

__all__ = [
    "EXECUTABLE_MODE",
    "FILE_MODE",
    "SUBMODULE_MODE",
    "SYMLINK_MODE",
    "DeniedError",
    "EditResult",
    "FileChange",
    "FileEdit",
    "GitStore",
    "Remote",
    "Snapshot",
    "TreeEntry",
    "Workspace",
    "WorkspaceError",
    "check_branch_name",
    "default_branch",
    "local_repository_paths",
    "remote_head",
]
