import pytest

from sandbox.workspace import FileEdit
from sandbox.workspace.merging import ASIDE, dividers_in, has_markers, merge_trees
from tests.support.repositories import Executable, Symlink, store_of

LINES = "".join(f"line {number}\n" for number in range(20))
TOP, END = LINES.replace("line 0", "top"), LINES.replace("line 19", "end")
BOTH = TOP.replace("line 19", "end")
OLD = {"a": LINES, "picture": "\0old", "uv.lock": "1\n", ".gitattributes": "* merge=union\n", "empty": ""}


@pytest.fixture(scope="module")
def merge(tmp_path_factory):
    store, old = store_of(tmp_path_factory.mktemp("merging"), OLD)

    def edit(path, value):
        if isinstance(value, Executable | Symlink):
            [text] = vars(value).values()
            return FileEdit(path, "120000" if isinstance(value, Symlink) else "100755", text.encode())
        return FileEdit(path, "100644", None if value is None else value.encode())

    def value_of(entry):
        kind = {"100755": Executable, "120000": Symlink}.get(entry.mode, str)
        return kind(store.read_blob(entry.blob).decode())

    def merge(ours, theirs):
        """What the result changes on the new base, and the conflicts."""
        change, base = (store.apply(old, [edit(*each) for each in side.items()]) for side in (ours, theirs))
        merged = merge_trees(store, old, change, base, may_write=lambda path: path != "protected")
        changes = {each.path: each.new and value_of(each.new) for each in store.changes(base, merged.tree)}
        return changes, merged.conflicts

    return merge


@pytest.mark.parametrize(
    ("ours", "theirs", "left"),
    [
        ({"a": TOP, "picture": None, "b": "b"}, {"c": "c"}, {"a": TOP, "picture": None, "b": "b"}),
        ({"a": TOP}, {"a": END}, {"a": BOTH}),
        ({"a": TOP, "picture": None, "b": "b"}, {"a": BOTH, "picture": None, "b": "b"}, {}),
        ({"a": TOP}, {"a": None, "moved": END}, {"moved": BOTH}),
        ({"a": None, "moved": TOP}, {"a": END}, {"a": None, "moved": BOTH}),
        ({"a": None, "moved": TOP}, {"a": None, "moved": END}, {"moved": BOTH}),
        ({"a": TOP}, {"a": Executable(LINES)}, {"a": Executable(TOP)}),
        ({"a": None, "a/b": "b"}, {"c": "c"}, {"a": None, "a/b": "b"}),
    ],
)
def test_what_merges(merge, ours, theirs, left):
    assert merge(ours, theirs) == (left, ())


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        ({"picture": "\0ours"}, {"picture": "\0theirs"}, "binary"),
        ({"a": TOP}, {"a": None}, "has deleted"),
        # All empty files are alike, such as two packages' __init__.py.
        ({"empty": "code"}, {"empty": None, "unrelated": ""}, "has deleted"),
        ({"b": Executable("b")}, {"b": "b"}, "mode"),
        ({"a": TOP}, {"a": Symlink("picture")}, "link"),
        ({"a": Executable(LINES)}, {"a": Symlink("picture")}, "link"),
        ({"b": "b"}, {"b/c": "c"}, "folder"),
        ({"b/c": "c"}, {"b": "b"}, "folder"),
        ({"a": TOP}, {"a": None, "protected": END}, "may not be changed"),
        ({"a": None, "b": TOP}, {"a": None, "c": END}, "to c instead"),
        ({"a": None, "b": TOP}, {"a": END, "b": "b"}, "added a file"),
    ],
)
def test_what_cannot_be_marked_leaves_the_base_whole_and_loses_nothing(merge, ours, theirs, words):
    changes, [conflict] = merge(ours, theirs)
    assert changes == {ASIDE + path: value for path, value in ours.items() if value}
    assert words in conflict.what


@pytest.mark.parametrize(
    ("ours", "theirs"), [({"a": None}, {"a": END}), ({"uv.lock": "2\n"}, {"uv.lock": "3\n"})]
)
def test_the_bases_edit_outlasts_a_deletion_and_a_lock_file(merge, ours, theirs):
    changes, conflicts = merge(ours, theirs)
    assert (changes, [conflict.path for conflict in conflicts]) == ({}, list(ours))


def test_lines_are_marked_whatever_the_attributes_say(merge):
    changes, [conflict] = merge({"a": f"Heading\n=======\n{LINES}ours\n"}, {"a": f"{LINES}theirs\n"})
    assert changes["a"].endswith("<<<<<<< the new base\ntheirs\n=======\nours\n>>>>>>> your change\n")
    assert has_markers(changes["a"].encode())
    assert (conflict.own_dividers, dividers_in(changes["a"].encode())) == (1, 2)
