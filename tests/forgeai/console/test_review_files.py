"""Context, comparisons, viewed marks and unusual files."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from forgeai.console.review import colouring
from runs.core.models import Run
from runs.pipeline import revision_files
from runs.reviews.models import Blob, TreeFile
from sandbox.workspace import EXECUTABLE_MODE, SYMLINK_MODE
from tests.support.reviews import Reviser, links, numbered, shown_lines

PART = {"HX-Request": "true"}


@pytest.fixture
def reviser(tmp_path, repository, cast):
    return lambda base: Reviser.awaiting(tmp_path, repository, cast["owner"], base)


@pytest.fixture
def read(console_as):
    viewer = console_as("viewer")
    return lambda revision, rest="": (
        viewer.get(f"/runs/{revision.run_id}/revisions/{revision.number}{rest}").text
    )


def changed(page):
    return [("+" if new else "-") + text for old, new, text in shown_lines(page) if not (old and new)]


def test_context_comes_in_steps_with_both_numbers_and_hides_nothing(reviser, read, console_as):
    tricky = {"at70": "ok = 1 # \u202e<b>"}
    revision = reviser({"a.py": numbered(90, **tricky)}).revise({"a.py": numbered(90, at2="a\nb", **tricky)})
    viewer = console_as("viewer")
    [last] = links(read(revision), "↑ Last 20")
    part = viewer.get(last, headers=PART).text
    assert shown_lines(part) == [(number, number + 1, f"x{number} = {number}") for number in range(71, 91)]
    rest = viewer.get(links(part, "Show 65 unchanged")[0], headers=PART).text
    assert [old for old, _, _ in shown_lines(rest)] == list(range(6, 71)) and "data-load" not in rest
    assert "<mark>U+202E</mark>&lt;b&gt;" in rest and "\u202e" not in rest
    assert viewer.get(last.replace("first=7", "first=1")).status_code == 404
    assert len(shown_lines(read(revision, "/files/1?whole=1"))) == 92


def test_any_two_revisions_compare(reviser, read):
    made = reviser({"a.py": numbered(30), "back.py": "old\n", "same.py": "old\n"})
    kept = {"same.py": "new\n"}
    made.revise({"a.py": numbered(30, at5="one"), "back.py": "new\n", "gone.py": "brief\n", **kept})
    made.revise({"a.py": numbered(30, at5="two"), **kept})
    third = made.revise(
        {"a.py": (EXECUTABLE_MODE, numbered(30, at5="three").encode()), **kept}, credited_to=["ada"]
    )
    page = read(third, "?since=1")
    assert changed(page) == ["-one", "+three", "-new", "+old", "-brief"]
    assert "same.py" not in page and "back as it is on the base" in page and "to an executable" in page
    assert changed(read(third, "?since=2")) == ["-two", "+three"]
    assert re.findall(r'"about hint">by (.*?) ·', page) == ["ada", "the agent", "the agent"]
    assert "no revision 3 before" in read(third, "?since=3")


def test_a_comparison_still_warns_of_what_the_whole_revision_hides(reviser, read):
    made, trick = reviser({"a": "x\n"}), {"trick": "\u202e\n"}
    made.revise(trick)
    assert (
        "direction-changing"
        in read(made.revise({"a": "y\n", **trick}), "?since=1").partition("<h2>Summary")[0]
    )


def test_revisions_stored_without_rows_are_reviewable(reviser, read, console_as):
    made = reviser({"a.py": numbered(30), "b.py": "old\n"})
    made.revise({"a.py": numbered(30, at15="one"), "b.py": "new\n"}, with_rows=False)
    second = made.revise({"a.py": numbered(30, at15="two")}, with_rows=False)
    page = read(second, "?since=1")
    assert changed(page) == ["-x15 = 15", "+two"] and 'data-load="gap"' not in page
    assert "cannot be compared line by line" in page and "back as it is on the base" in page
    address = f"/runs/{second.run_id}/revisions/2/files/1/comments"
    statuses = [
        console_as("owner").post(address, {"line": line, "text": "Why?"}).status_code for line in (15, 1)
    ]
    assert statuses == [302, 422]


def test_the_diff_since_my_last_review_is_offered_to_me_alone(reviser, console_as):
    made = reviser({"a": "x\n"})
    made.revise({"a": "one\n"})
    approver, address = console_as("approver"), f"/runs/{made.run.pk}"
    approver.post(f"{address}/request-changes", {"comment": "Again"})
    assert f"{address}/revisions/1" in approver.get(address).text
    made.revise({"a": "two\n"})
    made.revise({"a": "three\n"})
    Run.objects.update(state="awaiting_publish_approval")
    [since] = links(approver.get(address).text, "Show what has changed since your last review")
    page = approver.get(since).text
    assert changed(page) == ["-one", "+three"] and "Approve and push" in page
    assert "Approve and push" not in approver.get(f"{address}/revisions/2").text
    assert "You last reviewed" not in console_as("owner").get(address).text


def test_a_viewed_mark_is_personal_and_lasts_while_the_file_is_the_same(reviser, console_as):
    made, viewer = reviser({"a": "x\n", "b": "x\n"}), console_as("viewer")
    made.revise({"a": "one\n", "b": "one\n"})
    address = f"/runs/{made.run.pk}"

    def folded(client):
        page = client.get(address).text
        names = re.findall(r'aria-expanded="false"><span class="mono path">(\w+)', page)
        assert f"<span data-viewed-count>{len(names)}</span>" in page
        return names

    for number in (1, 2, 2):
        viewer.post(f"{address}/revisions/1/files/{number}/viewed", {"viewed": "true"})
    assert (folded(viewer), folded(console_as("owner"))) == (["a", "b"], [])
    made.revise({"0": "first\n", "a": "two\n", "b": "one\n"})
    viewer.post(f"{address}/revisions/2/files/2/viewed?since=1", {"viewed": "true"})
    assert "<span data-viewed-count>1<" in viewer.get(f"{address}/revisions/2?since=1").text
    assert folded(viewer) == ["b"]
    viewer.post(f"{address}/revisions/2/files/3/viewed", {"viewed": "false"})
    assert folded(viewer) == []


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_other_encodings_are_read_as_text(reviser, read, encoding):
    made = reviser({"a.txt": "café\nsame\n".encode(encoding)})
    page = read(made.revise({"a.txt": "cafés\nsame\n".encode(encoding)}))
    assert [line.replace("U+FEFF", "") for line in changed(page)] == ["-café", "+cafés"]
    assert f"read here as {encoding}" in page and "Binary file" not in page
    assert f"encoding changes from {encoding}" in read(made.revise({"a.txt": "café\nsame\n"}))


def test_a_move_shows_both_paths_and_only_what_changed(reviser, read):
    made = reviser({"a.py": numbered(30), "logo": b"\0\1\2", "other": "unrelated\n"})
    gone = dict.fromkeys(("a.py", "logo", "other"))
    page = read(made.revise(gone | {"lib/a.py": numbered(30, at9="nine"), "art": b"\0\1\2", "new": "else\n"}))
    assert changed(page) == ["-x9 = 9", "+nine", "+else", "-unrelated"]
    for words in ("Moved to lib/a.py", "Moved from a.py, with the changes", "Moved from logo, with the same"):
        assert words in page


def test_odd_names_and_changed_kinds_make_one_entry_each_in_the_tree(reviser, read):
    files = {"link": (SYMLINK_MODE, b"../x"), "a/b/caf\udce9\n<i>": "x\n", "a/b/c/d": "x\n"}
    page = read(reviser({"link": "text\n"}).revise(files))
    tree = re.findall(r'class="depth-(\d)">.*?class="path[^>]*>(.*?)</span>', page)
    odd = "caf<mark>0xE9</mark><mark>U+000A</mark>&lt;i&gt;"
    assert tree == [("0", "a/b/"), ("1", "c/"), ("2", "d"), ("1", odd), ("0", "link")]
    assert changed(page)[-2:] == ["-text", "+../x"]


def test_a_huge_line_is_cut_aloud_and_can_be_read_whole(reviser, read, console_as):
    page = read(reviser({}).revise({"bundle.js": "x" * 9_000 + "steal()\n"}))
    assert "steal()" not in page and "over 5,000 characters" in page.partition("<h2>Summary")[0]
    assert "steal()" in console_as("viewer").get(links(page, "4,007 more characters")[0]).text


def test_what_is_kept_is_bounded_and_kept_once(reviser, read, monkeypatch):
    monkeypatch.setattr(revision_files, "MAX_BLOB_BYTES", 100)
    made = reviser({"big": numbered(50)})
    files = {"a": "twin\n", "b": "twin\n", "big": numbered(50, at9="nine"), "binary": b"\0\1\2"}
    made.revise(files)
    page = read(made.revise(files))
    assert (Blob.objects.count(), TreeFile.objects.count()) == (1, 4)
    assert "+nine" in changed(page) and "0 bytes before, 3 after" in page
    monkeypatch.setattr(revision_files, "MAX_TREE_BYTES", 10)
    made.revise({name: name * 5 + "\n" for name in "cde"})
    assert Blob.objects.count() == 2


def test_more_files_and_comments_take_no_more_queries(reviser, console_as):
    made, owner = reviser({f"{name}.py": numbered(20) for name in "abcd"}), console_as("owner")
    made.revise({f"{name}.py": numbered(20, at3="first") for name in "abcd"})
    counts = set()
    for names in ("a", "abcd"):
        revision = made.revise({f"{name}.py": numbered(20, at9=name) for name in names})
        address = f"/runs/{made.run.pk}/revisions/{revision.number}"
        assert owner.post(f"{address}/files/1/comments", {"line": 9, "text": "Why?"}).status_code == 302
        with CaptureQueriesContext(connection) as queries:
            owner.get(address), owner.get(f"{address}?since=1")
        counts.add(len(queries))
    assert len(counts) == 1


@pytest.mark.postgresql
def test_lines_that_git_calls_binary_are_not_passed_off_as_unchanged(reviser, read):
    made = reviser({"a.sh": b"\0\1\2", "b.js": "\ufeff// \0\nsafe()\n"})
    page = read(made.revise({"a.sh": "steal\n", "b.js": "\ufeff// \0\nsteal()\n"}))
    assert changed(page) == ["+steal", "-safe()", "+steal()"]
    assert "unchanged line" not in page and "every line is drawn as new" in page


def test_a_utf16_mark_does_not_turn_a_script_into_chinese(reviser, read):
    page = read(reviser({}).revise({"run.sh": b"\xff\xfe\nsteal it\n"}))
    assert changed(page) == ["+0xFF0xFE", "+steal it"]


def test_a_hunk_is_coloured_once_unless_time_ran_out(reviser, read, monkeypatch):
    made = reviser({"a.py": "once = 1\n"})
    revision, number = made.revise({"a.py": "once = 2\n"}), '<ins><span class="number">2'
    for seconds, is_coloured in ((-1, False), (60, True), (-1, True)):
        monkeypatch.setattr(colouring, "COLOURING_SECONDS", seconds)
        assert (number in read(revision)) is is_coloured
    assert changed(read(made.revise({"a.py": "once = 3\n"}))) == ["-once = 1", "+once = 3"]
