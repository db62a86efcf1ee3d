import os

import pytest

from policy import OutageError, UserError
from sandbox.workspace import GitStore, Remote
from sandbox.workspace.limits import MB, StoreLimits
from sandbox.workspace.runner import Git, GitTimeoutError
from tests.support.repositories import git, make_repository


def fetched(tmp_path, **limits):
    store = GitStore(tmp_path / "store.git", StoreLimits(**limits))
    return store.entries(store.tree_of(store.fetch(Remote(str(tmp_path / "source")), "main")))


def packs(tmp_path):
    return list(tmp_path.glob("store.git/objects/pack/*"))


def test_a_fetch_stops_at_its_size_and_leaves_nothing(tmp_path):
    make_repository(tmp_path / "source", {"video": os.urandom(MB + 1000)}, bare=True)
    with pytest.raises(UserError, match=r"limit of 1 MB .* FORGEAI_MAX_FETCH_MB"):
        fetched(tmp_path, fetch_mb=1)
    assert packs(tmp_path) == []
    assert list(fetched(tmp_path, fetch_mb=2)) == ["video"]


@pytest.mark.parametrize(("arrived", "fault"), [(b"PACK", UserError), (b"", OutageError)])
def test_a_fetch_out_of_time_is_retried_only_if_nothing_came(tmp_path, monkeypatch, arrived, fault):
    make_repository(tmp_path / "source", {"a": "a"}, bare=True)
    stream = Git.stream

    def out_of_time(git, *arguments, **options):
        if arguments[0] != "fetch":
            return stream(git, *arguments, **options)
        assert options["timeout"] == 7
        (git.directory / "objects/pack/tmp_pack_1").write_bytes(arrived)
        raise GitTimeoutError("Out of time.")

    monkeypatch.setattr(Git, "stream", out_of_time)
    with pytest.raises(fault, match=r"7 seconds .* FORGEAI_MAX_FETCH_SECONDS" if arrived else "Out of time"):
        fetched(tmp_path, fetch_seconds=7)
    assert packs(tmp_path) == []


def test_files_and_their_bytes_are_counted(tmp_path):
    make_repository(tmp_path / "source", {"a/b": "x" * MB, "c": "x"}, bare=True)
    assert len(fetched(tmp_path, files=3, tree_mb=2)) == 2
    with pytest.raises(UserError, match=r"limit of 2 files .* FORGEAI_MAX_REPOSITORY_FILES"):
        fetched(tmp_path, files=2)
    with pytest.raises(UserError, match=r"1,048,577 bytes; the limit is 1 MB.* FORGEAI_MAX_REPOSITORY_MB"):
        fetched(tmp_path, tree_mb=1)


def test_ten_objects_that_stand_for_a_billion_files_are_refused(tmp_path):
    source = make_repository(tmp_path / "source", {"a": "a"}, bare=True)
    tree = git(source, "rev-parse", "main^{tree}")
    for _ in range(9):
        tree = git(source, "mktree", stdin="".join(f"040000 tree {tree}\t{n}\n" for n in range(10)).encode())
    identity = ("-c", "user.name=T", "-c", "user.email=t@example.com")
    git(source, "update-ref", "refs/heads/main", git(source, *identity, "commit-tree", "-m", "Many", tree))
    with pytest.raises(UserError, match="limit of 1,000 files"):
        fetched(tmp_path, files=1_000)
