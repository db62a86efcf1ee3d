import pytest

from sandbox.workspace import FILE_MODE, FileEdit, GitStore, WorkspaceError
from sandbox.workspace.objects import id_of
from sandbox.workspace.recent import LARGEST, MOST_BYTES, Recent

EMPTY_TREE = id_of("tree", b"")


def test_what_was_used_longest_ago_makes_room():
    recent, count = Recent(), MOST_BYTES // LARGEST
    for number in range(count):
        recent.keep(number, bytes(LARGEST))
        assert recent.get(0)
    recent.keep("large", bytes(LARGEST + 1))
    assert (recent.get(1), recent.get("large"), len(recent.get(count - 1))) == (None, None, LARGEST)


def test_one_repository_is_never_answered_from_what_another_holds(tmp_path):
    ours, theirs = GitStore(tmp_path / "ours.git"), GitStore(tmp_path / "theirs.git")
    tree = theirs.apply(EMPTY_TREE, [FileEdit("plan.txt", FILE_MODE, b"confidential")])
    reader = GitStore(theirs.path)
    blob = reader.entries(tree)["plan.txt"].blob
    assert reader.read_blob(blob) == b"confidential"
    with pytest.raises(WorkspaceError):
        ours.read_blob(blob)
    with pytest.raises(WorkspaceError):
        ours.entries(tree)
