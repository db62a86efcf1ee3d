import os

import pytest

from policy import UserError
from sandbox.workspace import (
    GitStore,
    Remote,
    check_branch_name,
    default_branch,
    local_repository_paths,
    remote_head,
)
from tests.sandbox.workspace.helpers import propose
from tests.support.repositories import commit_files, git, make_repository

HOOKS = "pre-receive update post-receive post-update reference-transaction pre-push pre-auto-gc post-commit"
OTHER_USER = 54321
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files to another user")


@pytest.fixture
def source(tmp_path):
    return make_repository(tmp_path / "source", {"a": "1\n"})


@pytest.fixture
def remote(source):
    return Remote(str(source))


@pytest.fixture
def tripwire(tmp_path):
    """A program that leaves a mark if anything runs it. A folder of hooks that are all this program."""
    hooks = tmp_path / "hooks"
    hooks.mkdir()
    for name in HOOKS.split():
        (hooks / name).write_text(f"#!/bin/sh\necho $0 >> {tmp_path}/ran\n")
        (hooks / name).chmod(0o755)
    yield hooks / "update"
    assert not (tmp_path / "ran").exists(), (tmp_path / "ran").read_text()


def publish(store, remote, branch="forgeai/x"):
    commit = propose(store, store.fetch(remote, default_branch(remote)))
    store.push(remote, commit, branch)
    assert remote_head(remote, branch) == commit
    return commit


def give_away(repository):
    for path in (repository, *repository.rglob("*")):
        os.lchown(path, OTHER_USER, OTHER_USER)


@pytest.mark.parametrize("branch", ["master", "trunk", "release/next"])
def test_r1_the_default_branch_is_the_one_head_names(tmp_path, branch):
    source = make_repository(tmp_path / "source", {"a": ""}, branch=branch, bare=True)
    git(source, "branch", "main", branch)
    assert default_branch(Remote(str(source))) == branch


def test_r1_a_clone_prefers_origins_default_and_survives_a_detached_head(tmp_path):
    make_repository(tmp_path / "origin", {"a": ""}, branch="stable")
    git(tmp_path, "clone", "origin", "clone")
    clone = tmp_path / "clone"
    git(clone, "switch", "-c", "feature")
    assert default_branch(Remote(str(clone))) == "stable"
    git(clone, "branch", "-m", "stable", "aside")
    assert default_branch(Remote(str(clone))) == "feature"
    commit_files(clone, {"b": ""}, branch="feature")
    git(clone, "switch", "--detach")
    assert default_branch(Remote(str(clone))) == "feature"


def test_an_empty_repository_and_a_missing_branch_are_explained(tmp_path, store, remote):
    git(tmp_path, "init", "empty")
    with pytest.raises(UserError, match="first commit"):
        default_branch(Remote(str(tmp_path / "empty")))
    with pytest.raises(UserError, match="no branch named gone"):
        store.fetch(remote, "gone")
    assert remote_head(remote, "gone") is None


@pytest.mark.parametrize(
    "name",
    ["", "-x", "a..b", "a b", "a:b", "a*", "a\n", "a.lock", "a/", ".a", "HEAD", "@{-1}", "refs/tags/a"],
)
def test_a_bad_branch_name_is_refused(name):
    with pytest.raises(UserError, match="branch name"):
        check_branch_name(name)


def test_r3_the_repositorys_hooks_and_config_run_nothing(tmp_path, store, source, remote, tripwire):
    for name in HOOKS.split():
        (source / ".git/hooks" / name).symlink_to(tripwire)
    (source / ".git/objects/info/alternates").write_text(
        f"{make_repository(tmp_path / 'b', {})}/.git/objects"
    )
    (tmp_path / "included").write_text(
        f"[core]\nhooksPath = {tripwire.parent}\nfsmonitor = {tripwire}\nalternateRefsCommand = {tripwire}\n"
        f"[uploadpack]\npackObjectsHook = {tripwire}\n[receive]\nhideRefs = refs/heads\n[gc]\nauto = 1\n"
        f'[hook "x"]\ncommand = {tripwire}\nevent = pre-receive\n'
    )
    git(source, "config", "include.path", tmp_path / "included")
    publish(store, remote)


def test_r3_a_partial_clone_is_refused_and_its_promisor_never_called(tmp_path, store, source, tripwire):
    git(source, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--bare", "--filter=blob:none", source.as_uri(), "partial")
    git(tmp_path / "partial", "config", "remote.origin.uploadpack", tripwire)
    with pytest.raises(UserError, match="partial clone"):
        store.fetch(Remote(str(tmp_path / "partial")), "main")


def test_r3_the_hosts_config_does_not_apply(tmp_path, store, remote, tripwire, monkeypatch):
    expected = propose(store, store.fetch(remote, "main"), b"crlf\r\n")
    (tmp_path / ".gitconfig").write_text(
        f"[core]\nautocrlf = true\nhooksPath = {tripwire.parent}\n[commit]\ngpgsign = true\n"
        f"[gpg]\nprogram = {tripwire}\n[credential]\nhelper = {tripwire}\n[i18n]\ncommitEncoding = latin1\n"
    )
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / ".gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'core.hooksPath={tripwire.parent}'")
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path / "nowhere"))
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    other = GitStore(tmp_path / "other.git")
    assert propose(other, other.fetch(remote, "main"), b"crlf\r\n") == expected
    other.push(remote, expected, "forgeai/x")


def test_r4_uncommitted_work_is_neither_taken_nor_touched(store, source, remote):
    (source / "a").write_text("staged\n")
    git(source, "add", "a")
    (source / "a").write_text("unstaged\n")
    before = {path: path.read_bytes() for path in source.rglob("*") if path.is_file()}
    commit = publish(store, remote)
    assert {path: path.read_bytes() for path in before} == before
    assert git(source, "show", f"{commit}:a") == "1"
    assert git(source, "fsck", "--strict", "--no-dangling") == ""


@as_root
def test_r4_another_users_repository_connects_and_stays_theirs(store, source, remote):
    give_away(source)
    umask = os.umask(0o077)
    try:
        publish(store, remote, "forgeai/deep/x")
    finally:
        os.umask(umask)
    assert {path.lstat().st_uid for path in source.rglob("*")} == {OTHER_USER}


@as_root
def test_r4_only_what_the_push_made_is_handed_over(tmp_path, store, source, remote):
    give_away(source)
    kept = tmp_path / "roots-own"
    kept.write_text("")
    (source / ".git/objects/pack/hard").hardlink_to(kept)
    (source / ".git/objects/pack/soft").symlink_to(tmp_path / "store.git/config")
    publish(store, remote)
    assert (kept.stat().st_uid, (tmp_path / "store.git/config").stat().st_uid) == (0, 0)


def test_a_push_never_writes_through_a_link(tmp_path, store, source, remote):
    (tmp_path / "outside").mkdir()
    (source / ".git/refs/heads/forgeai").symlink_to(tmp_path / "outside")
    with pytest.raises(UserError, match="symlink"):
        publish(store, remote)
    assert list((tmp_path / "outside").iterdir()) == []


def test_a_push_creates_one_ref_and_never_moves_one(store, source, remote):
    git(source, "tag", "-a", "-m", "Release", "v1")
    base = store.fetch(remote, "main")
    git(source, "tag", "-d", "v1")
    commit = propose(store, base)
    store.push(remote, commit, "forgeai/x")
    store.push(remote, commit, "forgeai/x")
    for branch, other in (("main", commit), ("forgeai/x", propose(store, commit, b"next"))):
        with pytest.raises(UserError, match="already exists"):
            store.push(remote, other, branch)
    with pytest.raises(UserError, match="refused the branch"):
        store.push(remote, commit, "main/below")
    assert git(source, "show-ref") == f"{commit} refs/heads/forgeai/x\n{base} refs/heads/main"


def test_a_shallow_clone_and_a_linked_work_tree_serve_as_sources(tmp_path, source):
    commit_files(source, {"a": "2\n"})
    git(tmp_path, "clone", "--depth=1", source.as_uri(), "shallow")
    git(tmp_path, "clone", "--shared", source, "borrowing")
    git(source, "worktree", "add", "-b", "side", tmp_path / "linked")
    for name in ("shallow", "borrowing", "linked"):
        commit = publish(GitStore(tmp_path / f"{name}-store"), Remote(str(tmp_path / name)))
        assert git(tmp_path / name, "show", f"{commit}:a") == "2"
    assert default_branch(Remote(str(tmp_path / "linked"))) == "side"


def test_a_base_commit_is_found_after_its_branch_has_gone(store, source, remote):
    base = git(source, "rev-parse", "main")
    commit_files(source, {"a": "2\n"})
    git(source, "branch", "-m", "renamed")
    store.fetch_commit(remote, base, "main")
    assert list(store.entries(store.tree_of(base))) == ["a"]
    with pytest.raises(UserError, match="no longer has"):
        store.fetch_commit(remote, "1" * 40, "renamed")


def test_every_place_that_git_would_read_is_named(tmp_path, source):
    tmp_path, source = tmp_path.resolve(), source.resolve()
    assert local_repository_paths(source) == [source, source / ".git"]
    git(source, "worktree", "add", "--detach", tmp_path / "linked")
    assert source / ".git" in local_repository_paths(tmp_path / "linked")
    (tmp_path / "pointing").mkdir()
    (tmp_path / "pointing/.git").symlink_to(source / ".git")
    assert source / ".git" in local_repository_paths(tmp_path / "pointing")
    git(tmp_path, "clone", "--shared", source, "first")
    git(tmp_path, "clone", "--shared", "first", "second")
    assert source / ".git/objects" in local_repository_paths(tmp_path / "second")
    for number, place in enumerate(("objects/pack/a.pack", "refs/heads/link", "packed-refs")):
        (source / ".git" / place).symlink_to(tmp_path / f"outside{number}")
        assert tmp_path / f"outside{number}" in local_repository_paths(source)


def test_only_the_top_of_a_repository_counts(tmp_path, source):
    (source / "sub").mkdir()
    for path in (source / "sub", source / "a", tmp_path / "absent", tmp_path / "a\0b"):
        with pytest.raises(UserError):
            local_repository_paths(path)
    os.mkfifo(source / ".git/objects/info/alternates")
    with pytest.raises(UserError, match="plain file"):
        local_repository_paths(source)


def test_a_sha256_repository_is_refused_with_the_reason(tmp_path):
    git(tmp_path, "init", "--object-format=sha256", "new")
    with pytest.raises(UserError, match="SHA-256"):
        default_branch(Remote(str(tmp_path / "new")))
