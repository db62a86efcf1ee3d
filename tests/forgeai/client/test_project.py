from pathlib import Path

import pytest

from forgeai.client.addresses import leads_to
from forgeai.client.checkout import Checkout
from forgeai.client.project import match, repository_named
from policy import UserError
from tests.support.repositories import commit_files, git, make_repository

GITHUB = "https://github.com/acme/calc"
FORGEJO = "https://code.example:3000/git/acme/calc"


def repository(number, source, name="acme/calc"):
    return {"id": number, "source": str(source), "name": name, "default_branch": "main"}


@pytest.mark.parametrize(
    ("remote", "source", "expected"),
    [
        ("https://github.com/acme/calc.git", GITHUB, True),
        ("https://ann:secret@GitHub.com:443/Acme/Calc/", GITHUB, True),
        ("git@github.com:acme/calc.git", GITHUB, True),
        ("github.com:/acme/calc", f"{GITHUB}.git", True),
        ("ssh://git@ssh.github.com:443/acme/calc.git", GITHUB, True),
        ("git://github.com/acme/calc", GITHUB, True),
        ("ssh://git@code.example:2222/acme/calc.git", FORGEJO, True),
        ("git@[::1]:acme/calc", "http://[::1]:3000/acme/calc", True),
        ("file:///srv/my%20calc/.git", "/srv/my calc", True),
        ("../calc", "/srv/calc", True),
        ("https://code.example:3001/git/acme/calc", FORGEJO, False),
        ("https://code.example:3000/acme/calc", FORGEJO, False),
        ("git@github.com:acme/calc2.git", GITHUB, False),
        ("git@github.com:other/acme/calc.git", GITHUB, False),
        ("https://github.com@evil.example/acme/calc", GITHUB, False),
        ("https://[broken/acme/calc", GITHUB, False),
        ("git@github.com:srv/calc", "/srv/calc", False),
    ],
)
def test_a_remote_is_known_in_any_spelling(remote, source, expected):
    assert leads_to(remote, source, "acme/calc", seen_from=Path("/srv/clone")) is expected


def test_a_worktree_belongs_to_its_repository(tmp_path):
    home = make_repository(tmp_path.resolve() / "calc", {"src/a.py": "a\n"})
    git(home, "worktree", "add", "-q", "-b", "topic", tmp_path / "topic")
    commit_files(tmp_path / "topic", {"b.py": "b\n"}, branch="topic")

    project = match(Checkout.around(tmp_path / "topic/src"), [repository(1, GITHUB), repository(2, home)])

    assert project.id == 2
    assert project.unseen_work() == (
        "The server works on main, and will not see your 1 commit. To include your work: pass --base topic."
    )
    assert project.unseen_work("topic") == ""


def test_a_clone_prefers_the_remote_that_it_follows_and_counts_what_is_not_pushed(tmp_path):
    home = make_repository(tmp_path.resolve() / "calc", {"a.py": "a\n"})
    clone = tmp_path / "clone"
    git(tmp_path, "clone", "-q", "--origin", "upstream", home, clone)
    git(clone, "remote", "add", "origin", "gh:acme/calc")
    git(clone, "config", "url.git@github.com:.insteadOf", "gh:")
    known, checkout = [repository(1, GITHUB), repository(2, home)], Checkout.around(clone)

    assert match(checkout, known[:1]).unseen_work().startswith("Your checkout has no origin/main")
    assert (match(checkout, known).id, match(checkout, known).unseen_work()) == (2, "")
    commit_files(clone, {"b.py": "b\n"})
    (clone / "c.py").touch()
    assert (
        match(checkout, known)
        .unseen_work()
        .endswith(
            "your 1 commit or your uncommitted changes in 1 path. To include your work: commit, then push."
        )
    )


def test_repo_takes_an_id_a_name_or_an_address_and_never_guesses():
    known = [repository(1, GITHUB), repository(2, FORGEJO), repository(3, "/srv/tool", "tool")]
    names = ("2", "Tool", "git@github.com:acme/calc")
    assert [repository_named(name, known, Path())["id"] for name in names] == [2, 3, 1]
    with pytest.raises(UserError, match=r"Several .* 1 \(acme/calc\), 2 \(acme/calc\)\."):
        repository_named("acme/calc", known, Path())
    with pytest.raises(UserError, match="No repository") as refusal:
        repository_named("https://ann:secret@example.com/a/b", known, Path())
    assert "secret" not in str(refusal.value)
