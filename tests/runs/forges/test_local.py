import os

import pytest

from policy.errors import UserError
from runs.forges import Location, RepositoryFacts, locate, open_forge
from tests.support.forge_git import git


def make_repository(path):
    git("init", "--quiet", "--initial-branch=develop", path)
    git("commit", "--quiet", "--allow-empty", "--message", "Start", cwd=path)
    return path


@pytest.fixture
def root(tmp_path):
    return make_repository(tmp_path.resolve() / "repos" / "my app").parent


@pytest.fixture
def private(root):
    """Its path begins with the root's."""
    return make_repository(root.with_name("repos-private"))


def refusal(source, root):
    with pytest.raises(UserError, match="FORGEAI_LOCAL_REPO_ROOTS") as raised:
        locate(str(source), [], [root])
    return str(raised.value)


def test_a_path_is_taken_in_its_usual_forms(root, monkeypatch):
    monkeypatch.setenv("HOME", str(root))
    app = root / "my app"
    (root / "link").symlink_to(app)
    root.with_name("linked-root").symlink_to(root)
    sources = [f" {app}/ ", app.as_uri(), "~/my app", f"{app}/.git", f"{root}/link", f"{app}/../my app"]
    found = {locate(source, [], [root.with_name("linked-root")]) for source in sources}
    assert found == {Location("local", str(app), "my app")}


def test_r1_a_local_repository_gets_a_branch_and_no_pull_request(root):
    forge = open_forge(locate(str(root / "my app"), [], [root]), [], [root])
    assert (forge.remote().url, forge.remote().authorization) == (str(root / "my app"), "")
    assert forge.describe() == RepositoryFacts("develop", can_push=True)
    assert (forge.is_protected("develop"), forge.is_protected("forgeai/x")) == (True, False)
    assert forge.ensure_draft(branch="forgeai/x", base="develop", title="Fix", body="") is None


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_r4_a_read_only_repository_connects_but_takes_no_push(root):
    (root / "my app/.git/refs").chmod(0o555)
    assert not open_forge(locate(str(root / "my app"), [], [root]), [], [root]).describe().can_push


def test_no_roots_means_no_local_repositories(root):
    with pytest.raises(UserError, match="switched off"):
        locate(str(root / "my app"), [], [])


def test_paths_outside_get_one_answer_whether_or_not_they_exist(root, private):
    (root / "out").symlink_to(private)
    (root / "nowhere").symlink_to(private / "missing")
    sources = [private, private / "missing", root / "out", root / "nowhere", f"{root}/../{private.name}"]
    sources += [
        private.as_uri(),
        f"{root.as_uri()}/%2e%2e/{private.name}",
        f"{root.as_uri()}/%00",
        "~no-such-user/x",
    ]
    assert len({refusal(source, root) for source in sources}) == 1


def test_git_data_outside_is_refused_whether_or_not_it_exists(root, private):
    git("clone", "--quiet", "--shared", private, root / "alternates")
    git("worktree", "add", "--quiet", "--detach", root / "worktree", cwd=private)
    for name in ("link", "dangling"):
        (root / name).mkdir()
    (root / "link/.git").symlink_to(private / ".git")
    (root / "dangling/.git").write_text(f"gitdir: {private}/missing\n")
    assert len({refusal(root / name, root) for name in ("alternates", "worktree", "link", "dangling")}) == 1


@pytest.mark.parametrize("name", ["missing", "loop", "x" * 300])
def test_a_folder_that_is_no_repository_is_refused(root, name):
    (root / "loop").symlink_to(root / "loop")
    with pytest.raises(UserError, match="repository"):
        locate(str(root / name), [], [root])


def test_a_folder_swapped_for_a_link_after_connecting_is_not_opened(root, private):
    app = root / "my app"
    location = locate(str(app), [], [root])
    app.rename(root / "other")
    for target, remedy in ((private, "outside"), (root / "other", "Connect it again")):
        app.unlink(missing_ok=True)
        app.symlink_to(target)
        with pytest.raises(UserError, match=remedy):
            open_forge(location, [], [root])
