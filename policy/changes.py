"""Decides a whole change: the last check before a diff may be shown for approval."""

from collections.abc import Sequence
from dataclasses import dataclass

from policy.access import Policy
from policy.decisions import Access, Decision, deny
from policy.paths import normalize_path

_SUBMODULE_MODE = "160000"
_WRITABLE_MODES = (None, "100644", "100755", "120000")


@dataclass(frozen=True, slots=True)
class ChangedPath:
    """A missing mode means added or deleted. The size is that of the new content."""

    path: str
    old_mode: str | None
    new_mode: str | None
    size: int


def check_changes(
    policy: Policy, changes: Sequence[ChangedPath], *, max_files: int = 100, max_bytes: int = 4 * 1024 * 1024
) -> list[Decision]:
    """The denials. None means that the change may go on."""
    denials = [denial for change in changes if (denial := _refusal(policy, change))]
    if len(changes) > max_files:
        reason = f"The change touches {len(changes)} files; the limit is {max_files}. "
        reason += "Split the task, or ask an admin to raise FORGEAI_MAX_CHANGE_FILES."
        denials.append(deny("too-many-files", reason))
    if (size := sum(max(change.size, 0) for change in changes)) > max_bytes:
        reason = f"The changed files hold {size:,} bytes; the limit is {max_bytes:,}. "
        reason += "Leave large files out, or ask an admin to raise FORGEAI_MAX_CHANGE_MB."
        denials.append(deny("change-too-large", reason))
    return denials


def _refusal(policy: Policy, change: ChangedPath) -> Decision | None:
    path = change.path
    if not (decision := policy.check_path(path, Access.WRITE)).allowed:
        return decision
    if normalize_path(path) != path:
        return deny("invalid-path", f"{path} has an empty name, '.' or '..' in it. Use a plain path.")
    if _SUBMODULE_MODE in (change.old_mode, change.new_mode):
        return deny("submodule", f"{path} is a submodule. Leave it as it is; a person can update it.")
    if change.new_mode not in _WRITABLE_MODES:
        return deny("file-mode", f"{path} has an unknown mode. Make it a plain or an executable file.")
    return None
