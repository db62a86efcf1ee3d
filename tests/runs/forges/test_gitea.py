import pytest

from policy.errors import UserError
from runs.forges import PullRequest, RepositoryFacts, accounts_from, check_account
from runs.forges.forgejo import rule_covers
from tests.runs.forges.connecting import BRANCH, connect, publish, with_pushed_branch

pytestmark = pytest.mark.gitea


def test_p1_there_is_one_draft_for_a_branch_whatever_became_of_it(gitea, monkeypatch):
    forge = with_pushed_branch(gitea, "drafts")
    expected = PullRequest(1, f"{gitea.url}/acme/drafts/pulls/1")
    assert publish(forge) == publish(forge) == expected
    [pull] = gitea.pulls("drafts")
    assert (pull["draft"], pull["title"], pull["body"], pull["html_url"]) == (
        True,
        "WIP: Fix",
        "Why",
        expected.url,
    )
    assert (pull["head"]["ref"], pull["base"]["ref"]) == (BRANCH, "trunk")

    # Another worker opens it between this one's search and its request.
    searches = iter([lambda branch: iter(()), forge.pulls_of])
    with monkeypatch.context() as patch:
        patch.setattr(forge, "pulls_of", lambda branch: next(searches)(branch))
        assert publish(forge) == expected

    for name in ("second", "third"):
        gitea.push("drafts", name, {name: name}, parent="trunk")
        publish(forge, branch=name)
    gitea.api("PATCH", "/repos/acme/drafts/pulls/1", state="closed")
    gitea.api("DELETE", f"/repos/acme/drafts/branches/{BRANCH.replace('#', '%23')}")
    assert publish(forge) == expected
    assert len(gitea.pulls("drafts")) == 3


def test_r1_it_reports_the_default_branch_rights_and_protection(gitea):
    forge = with_pushed_branch(gitea, "rights")
    assert forge.describe() == RepositoryFacts("trunk", can_push=True)
    for rule in ("trunk", "release/*"):
        gitea.api("POST", "/repos/acme/rights/branch_protections", rule_name=rule)
    assert [forge.is_protected(name) for name in ("trunk", BRANCH, "release/new")] == [True, False, False]

    gitea.api("PUT", f"/repos/acme/rights/collaborators/{gitea.login}", permission="admin")
    assert [forge.is_protected(name) for name in ("release/new", "forgeai/new")] == [True, False]

    gitea.api("PUT", f"/repos/acme/rights/collaborators/{gitea.login}", permission="read")
    assert not forge.describe().can_push


def test_a_wrong_token_or_repository_names_the_variable(gitea):
    assert check_account(*accounts_from(gitea.environment())) == gitea.login
    with pytest.raises(UserError, match=r"expired.*FORGEAI_FORGEJO_TOKEN"):
        check_account(*accounts_from({**gitea.environment(), "FORGEAI_FORGEJO_TOKEN": "0" * 40}))
    with pytest.raises(UserError, match=r"no such repository.*FORGEAI_FORGEJO_TOKEN"):
        connect(f"{gitea.url}/acme/missing", gitea.environment()).describe()


@pytest.mark.parametrize(
    ("rule", "covered"),
    [
        *[(rule, True) for rule in ("**", "forgeai/*", "{main,forgeai}/?.[0-9]", "ForgeAI/a.1", "*/[!b]*")],
        *[(rule, False) for rule in ("*", "forgeai", "forgeai/a?", "forgeai/...", "{forgeai", "[")],
    ],
)
def test_a_rules_pattern_is_matched_as_a_glob(rule, covered):
    assert rule_covers(rule, "forgeai/a.1") == covered
