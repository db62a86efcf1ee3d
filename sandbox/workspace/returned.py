"""Takes files that come back from a container into a tree, each only if the policy allows it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from policy import Access, Decision, Policy, printable_path
from sandbox.workspace.entries import EXECUTABLE_MODE, FILE_MODE, FileEdit
from sandbox.workspace.errors import DeniedError, WorkspaceError
from sandbox.workspace.store import GitStore
from sandbox.workspace.view import TreeView, refusal, refuse_link


@dataclass(frozen=True)
class Returned:
    tree: str
    accepted: tuple[FileEdit, ...]
    refused: tuple[tuple[str, Decision], ...]


def take_back(store: GitStore, tree: str, policy: Policy, edits: Sequence[FileEdit]) -> Returned:
    accepted: list[FileEdit] = []
    refused: list[tuple[str, Decision]] = []
    # Deletions first, since a file may have given way to a folder. One at a time, so that two cannot clash.
    for edit in sorted(edits, key=lambda edit: edit.content is not None):
        try:
            checked = _checked(TreeView(store.listing(tree), policy), edit)
            changed_tree = store.apply(tree, [checked])
        except DeniedError as error:
            refused.append((printable_path(edit.path[:300]), error.decision))
        except WorkspaceError as error:
            refused.append((printable_path(edit.path[:300]), refusal("invalid-path", str(error)).decision))
        else:
            if changed_tree != tree:
                accepted.append(checked)
            tree = changed_tree
    return Returned(tree, tuple(accepted), tuple(refused))


def _checked(view: TreeView, edit: FileEdit) -> FileEdit:
    path = view.resolve(edit.path, Access.WRITE)
    if entry := view.files.get(path):
        refuse_link(entry)
    if edit.content is None:
        return FileEdit(path, view.existing_file(path).mode, None)
    if edit.mode not in (FILE_MODE, EXECUTABLE_MODE):
        raise refusal("symlink", f"{path} is not a regular file, so it was left in the container.")
    view.require_room_for_file(path)
    return replace(edit, path=path)
