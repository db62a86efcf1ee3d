"""The pure parts of speaking to a waiting container."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policy import Policy
from sandbox.ignoring import Litter
from sandbox.surveys import read_survey
from sandbox.turns import Parts
from sandbox.workspace import FileEdit, tarring
from tests.support.repositories import Symlink, git, make_repository, snapshot_of, store_of


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([b"\0", b"m", b"\n", b"x", b"\0m\n"])), st.integers(1, 7))
def test_parts_are_the_same_however_the_stream_is_cut(pieces, step):
    stream = b"".join(pieces)
    expected = stream.split(b"\0m\n")
    found = [bytearray() for _ in expected]
    parts = Parts("m", [part.extend for part in found])
    for start in range(0, len(stream), step):
        parts.feed(stream[start : start + step])
    parts.flush()
    assert found == expected and parts.ended == len(expected) - 1 and not parts.surplus


@pytest.mark.parametrize("data", [b"noise", b"//failed\n", b"//81a4 1 x ./a", b"//81a4 -1 x ./a\n"])
def test_a_survey_that_is_out_of_order_is_not_read(data):
    assert read_survey(data) is None


def test_the_length_of_a_tar_is_known_before_it_is_made(tmp_path):
    lengths = (1, 99, 100, 101, 511, 512, 513)
    files = {f"{'d/' * (n // 2)}{'f' * (n % 2 + 1)}"[:n].rstrip("/") + "é": "x" * n for n in lengths}
    files |= {"n" * n: "" for n in (99, 100, 101)} | {f"link{n}": Symlink("t" * n) for n in lengths}
    snapshot = snapshot_of(tmp_path, files | {"nul": Symlink("a\0" + "b" * 200)})
    for paths in ([], snapshot.files, *([path] for path in snapshot.files)):
        assert snapshot.tar_bytes(paths) == sum(map(len, snapshot.tar(paths, mtime=1)))


def test_r6_ignored_files_are_those_that_git_ignores(tmp_path):
    files = {
        ".gitignore": "*.log\n!a.log\nout/\n/top\ndocs/**/x\n[\n\\\n",
        "sub/.gitignore": "*\n!*/\n!*.py\n",
    }
    paths = ["a.log", "b.log", "out", "c/out/a.log", "top", "c/top", "docs/a/x", "sub/d/e.py", "sub/d/e"]
    by_git = git(make_repository(tmp_path / "real", files), "check-ignore", *paths).split("\n")
    assert list(filter(Litter(snapshot_of(tmp_path, files)).covers, paths)) == by_git


def test_a_pattern_that_would_take_for_ever_is_passed_over(tmp_path):
    litter = Litter(snapshot_of(tmp_path, {".gitignore": "*a" * 30 + "b\n*.log\n"}))
    assert not litter.covers("a" * 250) and litter.covers("a.log")


@pytest.mark.parametrize("room", [10**9, 1])
def test_a_tar_from_the_spool_is_the_one_that_git_gives(tmp_path, monkeypatch, room):
    files = {f"d/{'n' * number}": "x" * number**2 for number in range(1, 200)}
    store, tree = store_of(tmp_path, files | {"link": Symlink("t" * 200), "huge": "x" * 3_000_000})
    edited = store.apply(tree, [FileEdit("d/nn", "100755", b"new"), FileEdit("d/nnnn", "", None)])

    def tars():
        pairs = ((tree, 1_700_000_001), (edited, 1_799_999_999), (tree, 7))
        return [b"".join(store.snapshot(one, Policy()).tar(mtime=mtime)) for one, mtime in pairs]

    monkeypatch.setattr(tarring, "SPOOL_BYTES", room)
    spooled = tars()
    monkeypatch.setattr(tarring, "FEWEST_SPOOLED", 10**9)
    assert spooled == tars()
