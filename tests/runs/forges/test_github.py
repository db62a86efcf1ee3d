import pytest

from policy.errors import OutageError, UserError
from runs.forges import PullRequest, RepositoryFacts, accounts_from, check_account
from tests.runs.forges.connecting import BRANCH, connect, publish, with_pushed_branch
from tests.support.forge_git import list_refs


@pytest.fixture
def forge(github):
    return with_pushed_branch(github, "app")


@pytest.fixture
def repository(github, forge):
    return github.repository("app")


def posts(github):
    return sum(request.method == "POST" and request.path.endswith("/pulls") for request in github.requests)


def test_r1_it_reports_the_default_branch_and_the_right_to_push(forge, repository):
    assert forge.describe() == RepositoryFacts("trunk", can_push=True)
    repository.can_push = False
    assert not forge.describe().can_push
    repository.can_push = repository.archived = True
    assert not forge.describe().can_push


def test_git_needs_the_header_and_the_address_holds_no_token(github, forge):
    remote = forge.remote()
    assert remote.url == f"{github.url}/acme/app.git"
    assert list_refs(remote.url, remote.authorization) == github.refs("app")
    with pytest.raises(AssertionError, match="could not read Username"):
        list_refs(remote.url)


def test_publishing_twice_gives_one_draft(github, forge):
    assert publish(forge) == publish(forge) == PullRequest(1, f"{github.url}/acme/app/pull/1")
    [pull] = github.pulls("app")
    assert (pull["draft"], pull["title"], pull["body"]) == (True, "Fix", "Why")
    assert (pull["head"]["ref"], pull["base"]["ref"], posts(github)) == (BRANCH, "trunk", 1)


def test_a_closed_pull_request_is_found_on_any_page_among_those_of_others(github, forge, repository):
    repository.add_pull(BRANCH, "trunk", state="closed")["html_url"] = "javascript:alert(1)"
    repository.add_pull(BRANCH, "trunk", from_fork=True)
    for number in range(4):
        repository.add_pull(f"other-{number}", "trunk")
    repository.filters_by_head, repository.largest_page = False, 2

    assert publish(forge) == PullRequest(1, f"{github.url}/acme/app/pull/1")
    assert (github.requests[-1].query["head"], posts(github)) == (f"acme:{BRANCH}", 0)


@pytest.mark.parametrize("status", [502, 422, None])
def test_p1_a_create_that_worked_though_its_answer_failed_is_found(github, forge, status):
    github.fail_next_pull(status, after_creating=True)
    assert publish(forge).number == 1
    assert (len(github.pulls("app")), posts(github)) == (1, 1)


@pytest.mark.parametrize("status", [500, 429, None])
def test_p1_a_failed_create_is_an_outage_and_a_retry_gives_one_draft(github, forge, status):
    github.fail_next_pull(status)
    with pytest.raises(OutageError):
        publish(forge)
    assert (github.pulls("app"), posts(github)) == ([], 1)
    assert publish(forge).number == len(github.pulls("app")) == 1


def test_p1_an_expired_token_names_its_variable_and_a_retry_gives_one_draft(github, forge):
    github.revoke_token()
    with pytest.raises(UserError, match=r"expired.*FORGEAI_GITHUB_TOKEN"):
        publish(forge)
    github.restore_token()
    assert publish(forge).number == len(github.pulls("app")) == 1


def test_where_drafts_are_refused_no_pull_request_is_opened(github, forge, repository):
    repository.drafts = "refused"
    with pytest.raises(UserError, match="does not take draft"):
        publish(forge)
    assert github.pulls("app") == []


def test_a_pull_request_that_came_out_ready_is_closed_and_not_counted(github, forge, repository):
    repository.drafts = "ignored"
    with pytest.raises(UserError, match="closed that one"):
        publish(forge)
    repository.drafts = "supported"
    assert publish(forge).number == 2
    assert [(pull["state"], pull["draft"]) for pull in github.pulls("app")] == [
        ("closed", False),
        ("open", True),
    ]


def test_a_refusal_gives_githubs_own_cause(forge):
    with pytest.raises(UserError, match="body is too long"):
        publish(forge, body="x" * 70_000)
    with pytest.raises(UserError, match="base is invalid"):
        publish(forge, base="gone")


def test_protection_is_seen_on_branches_and_in_rulesets(forge, repository):
    repository.protected_branches = {"trunk"}
    repository.rules = {"release/*": ["pull_request"], "*": ["non_fast_forward"]}
    answers = {name: forge.is_protected(name) for name in ("trunk", "release/new", BRANCH, "forgeai/new")}
    assert answers == {"trunk": True, "release/new": True, BRANCH: False, "forgeai/new": False}


def test_a_hidden_repository_does_not_pass_as_unprotected(github):
    with pytest.raises(UserError, match="no such repository"):
        connect(f"{github.url}/acme/hidden", github.environment()).is_protected("main")


def test_a_renamed_repository_says_where_it_went(forge, repository):
    repository.name = "acme/newer"
    with pytest.raises(UserError, match="moved to acme/newer"):
        forge.describe()


def test_the_check_names_the_tokens_owner(github):
    assert check_account(*accounts_from(github.environment())) == "forgeai-bot"
    github.token = "ghs_1_installation"
    assert check_account(*accounts_from(github.environment())) == "a GitHub App"


def test_the_stand_in_reports_requests_that_githubs_description_forbids(github, forge):
    forge.api.send("GET", "/repos/acme/app/pulls", {"state": "merged", "branch": "x"}, None)
    forge.api.send("POST", "/repos/acme/app/pulls", {}, {"head": "x", "base": "y", "is_draft": True})
    forge.api.send("GET", "/repos/acme/app/invented", {}, None)
    assert len(github.violations) == 4
    github.violations.clear()
