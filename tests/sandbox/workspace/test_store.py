import io
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from policy import OutageError, Policy, UserError
from sandbox.workspace import FILE_MODE, FileEdit, GitStore, Remote, Workspace, WorkspaceError, storage
from sandbox.workspace.runner import Git, GitTimeoutError, OutputLimitError
from tests.sandbox.workspace.helpers import propose
from tests.support.repositories import (
    Executable,
    Submodule,
    Symlink,
    commit_files,
    git,
    make_repository,
    snapshot_of,
    store_of,
)

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12\n"


def unpack(snapshot, paths=None):
    with tarfile.open(fileobj=io.BytesIO(b"".join(snapshot.tar(paths, mtime=1234)))) as archive:
        assert {member.mtime for member in archive} <= {1234}
        return {m.name: m.linkname if m.issym() else (m.mode, archive.extractfile(m).read()) for m in archive}


def raw_tree(store, *entries):
    data = b"".join(f"{mode} {name}\0".encode() + bytes.fromhex(target) for mode, name, target in entries)
    return git(store.path, "hash-object", "-w", "-t", "tree", "--literally", "--stdin", stdin=data)


names = st.lists(st.sampled_from(["a", "a.b", "a0", "é"]), min_size=1, max_size=3).map("/".join)


@settings(
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(names, st.binary(max_size=40)), max_size=6))
def test_edits_give_the_tree_that_git_itself_would_write(store, writes):
    tree = empty = raw_tree(store)
    files, history = {}, []
    for path, content in writes:
        in_the_way = [
            other for other in files if path.startswith(f"{other}/") or other.startswith(f"{path}/")
        ]
        edits = [FileEdit(path, FILE_MODE, content), *(FileEdit(p, FILE_MODE, None) for p in in_the_way)]
        files = {p: c for p, c in files.items() if p not in in_the_way} | {path: content}
        tree = store.apply(tree, edits)
        history += edits
    entries = store.entries(tree)
    assert {path: store.read_blob(entry.blob) for path, entry in entries.items()} == files
    assert GitStore(store.path).listing(tree) == store.listing(tree)
    assert store.apply(empty, history) == tree
    git(store.path, "read-tree", "--empty")
    index = "".join(f"{entry.mode} {entry.blob}\t{entry.path}\n" for entry in entries.values())
    git(store.path, "update-index", "--index-info", stdin=index.encode())
    assert git(store.path, "write-tree") == tree


@pytest.mark.parametrize("path", ["dir", "file/x", "file/x/y", "../x", "a//b", ".GIT/config", "", "a\0"])
def test_an_impossible_path_is_refused(tmp_path, path):
    store, tree = store_of(tmp_path, {"dir/a": "", "file": ""})
    with pytest.raises(WorkspaceError):
        store.apply(tree, [FileEdit(path, FILE_MODE, b"x")])


def test_only_full_ids_reach_git(store):
    assert not store.has_commit("--help")
    for call in (store.tree_of, store.entries, store.read_blob, store.nearest_tag):
        with pytest.raises(WorkspaceError, match="not a git object id"):
            call("--output=x")
        with pytest.raises(WorkspaceError, match="Fetch the repository again"):
            call("1" * 40)


def test_f7_a_diff_applies_and_attributes_hide_nothing(tmp_path, store):
    files = {".gitattributes": "* -diff\n", "old": "same\n" * 9, "crlf": "a\r\n", "image": b"\0\1"}
    source = make_repository(tmp_path / "source", files)
    old = store.tree_of(store.fetch(Remote(str(source)), "main"))
    contents = {"old": None, "-é *:.txt": b"same\n" * 9, "crlf": b"visible\r\n", "image": b"\0\2\xff"}
    new = store.apply(old, [FileEdit(path, "100755", content) for path, content in contents.items()])
    patch = store.diff(old, new)
    assert b"+visible" in patch and b"-same" in patch
    git(source, "apply", "--cached", stdin=patch)
    assert git(source, "write-tree") == new
    changes = [(change.path, bool(change.old), bool(change.new)) for change in store.changes(old, new)]
    assert changes == [("-é *:.txt", 0, 1), ("crlf", 1, 1), ("image", 1, 1), ("old", 1, 0)]


def test_r2_a_snapshot_holds_every_readable_file_as_stored(tmp_path):
    files = {
        ".gitattributes": "ignored export-ignore\nsubst export-subst\n*.txt eol=crlf\nbig filter=lfs\n",
        "ignored": "kept\n",
        "subst": "$Format:%H$\n",
        "a.txt": "lf\n",
        "big": POINTER,
        "-é *:/" + "long" * 50: "",
        "caf\udce9\n": "x" * 700_000,
    }
    extras = {"run": Executable("#!"), "Link": Symlink(".env"), "lib": Submodule(), "\udcff/.env": "S"}
    snapshot = snapshot_of(tmp_path, files | extras)
    expected = {path: (0o644, text.encode()) for path, text in files.items()}
    assert unpack(snapshot) == expected | {"run": (0o755, b"#!"), "Link": ".env"}
    assert list(unpack(snapshot))[-1] == "Link"
    assert (snapshot.submodules, snapshot.lfs_pointers()) == (("lib",), ("big",))
    assert snapshot.withheld == ("\\xff/.env",)


def test_r2_pointers_and_gitlinks_survive_an_edit(tmp_path):
    store, tree = store_of(tmp_path, {"big": POINTER, "lib": Submodule(), "a": "1"})
    new = store.apply(tree, [FileEdit("a", FILE_MODE, b"2")])
    assert git(store.path, "diff-tree", "--name-only", tree, new) == "a"


def test_f8_a_snapshot_gives_out_no_secret_but_a_fixture(tmp_path):
    files = {".env": "S", "a.pem": "fixture", "link": Symlink(".env"), ".env.example": "E"}
    snapshot = snapshot_of(tmp_path, files, Policy(frozenset({"a.pem"})))
    assert [snapshot.read(path) for path in (*files, "absent")] == [None, b"fixture", None, b"E", None]
    assert unpack(snapshot, [".env", "a.pem", "absent"]) == {"a.pem": (0o644, b"fixture")}
    assert unpack(snapshot, []) == {}


def test_hostile_names_are_withheld(store):
    blob = git(store.path, "hash-object", "-w", "--stdin", stdin=b"needle")
    inner = raw_tree(store, ("100644", "config", blob))
    tree = raw_tree(store, *(("40000", name, inner) for name in (".", "..", ".Git", ".git", "ok")))
    snapshot = store.snapshot(tree, Policy())
    assert list(unpack(snapshot)) == ["ok/config"]
    assert len(snapshot.withheld) == 4
    assert Workspace(store, tree, Policy()).grep("needle") == "ok/config:1:needle"


def test_a_name_that_would_lead_through_a_link_is_refused(store):
    blob = git(store.path, "hash-object", "-w", "--stdin", stdin=b"elsewhere")
    inner = raw_tree(store, ("100644", "x", blob))
    for twin in (("40000", "a", inner), ("100644", "a", blob), ("100644", "a/x", blob)):
        with pytest.raises(WorkspaceError, match="malformed"):
            store.snapshot(raw_tree(store, ("120000", "a", blob), twin), Policy())


def test_the_nearest_tag_is_one_that_could_be_a_version(tmp_path, store):
    source = make_repository(tmp_path / "source", {"a": "1"})
    remote = Remote(str(source))
    assert store.nearest_tag(store.fetch(remote, "main")) is None
    git(source, "tag", "-a", "-m", "Release", "v1.2-rc-1")
    commit_files(source, {"a": "2"})
    git(source, "tag", "latest")
    assert store.nearest_tag(propose(store, store.fetch(remote, "main"))) == ("v1.2-rc-1", 2)


def test_workers_can_make_and_use_one_store_at_once(tmp_path):
    remote = Remote(str(make_repository(tmp_path / "source", {"a": "1"})))

    def work(_):
        store = GitStore(tmp_path / "shared" / "store.git")
        return propose(store, store.fetch(remote, "main"))

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(work, range(6)))) == 1


def test_fetches_take_turns(tmp_path, store, monkeypatch):
    monkeypatch.setattr(storage, "TRANSFER_SECONDS", 0.1)
    remote = Remote(str(make_repository(tmp_path / "source", {"a": "1"})))
    with storage.fetch_turn(store.path), pytest.raises(OutageError, match="Another fetch"):
        store.fetch(remote, "main")
    assert store.has_commit(store.fetch(remote, "main"))


def test_a_fetch_goes_on_after_a_killed_one_and_loses_no_runs_tree(tmp_path, store, monkeypatch):
    monkeypatch.setattr(storage, "MAX_PACKS", 1)
    source = make_repository(tmp_path / "source", {"a": "1"})
    proposed = propose(store, store.fetch(Remote(str(source)), "main"))
    next(store.path.glob("refs/fetched/*")).with_suffix(".lock").touch()
    moved = commit_files(source, {"a": "2"})
    assert store.fetch(Remote(str(source)), "main") == moved
    assert len(list(store.path.glob("objects/pack/*.pack"))) == 1
    assert GitStore(store.path).snapshot(proposed, Policy()).read("new/file.txt") == b"changed\n"


def test_a_store_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "taken").write_text("")
    with pytest.raises(UserError, match="cannot be made"):
        GitStore(tmp_path / "taken")


def test_git_is_stopped_at_its_limits():
    git = Git(config={"alias.hang": "!sleep 30", "alias.flood": "!head -c 1000000 /dev/zero"})
    with pytest.raises(GitTimeoutError):
        git.run("hang", timeout=0.2)
    with pytest.raises(OutputLimitError):
        git.run("flood", limit=1000)


def test_git_inherits_nothing(monkeypatch):
    monkeypatch.setenv("FORGEAI_EXAMPLE_KEY", "value")
    seen = Git(config={"alias.environment": "!env"}).text("environment")
    assert "GIT_CONFIG_NOSYSTEM=1" in seen
    assert "FORGEAI_EXAMPLE_KEY" not in seen
