"""What GitHub counts, hides and moves."""

import pytest

from policy import UserError
from runs.forges.merging import merger_for

pytestmark = pytest.mark.parametrize("hosted", ["github"], indirect=True)


@pytest.fixture
def facts(hosted):
    repository = hosted.create({"app.py": ""}).server.repository(hosted.name)
    repository.largest_page = 100
    return repository


def test_asking_again_is_free_and_misses_no_change(hosted, facts):
    ann = hosted.person()
    number = ann.open_issue("Long")

    def last_words():
        return hosted.adapter().issues.comments(number)[-1].body

    for words in ("First", "Second"):
        ann.comment(number, words)
        hosted.server.counted.clear()
        assert (last_words(), last_words(), len(hosted.server.counted)) == (words, words, 1)

    facts.comments[number] *= 50
    assert last_words() == "Second"
    ann.comment(number, "On the next page")
    assert last_words() == "On the next page"

    assert hosted.adapter().issues.find(number)
    hosted.server.revoke_token()
    with pytest.raises(UserError, match="did not accept the token"):
        hosted.adapter().issues.find(number)


def test_an_issue_that_moved_to_another_repository_is_not_read_there(hosted, facts):
    server, number = hosted.server, hosted.person().open_issue("Public")
    server.create_repository("acme/private", {"app.py": ""})
    moved = server.person("acme/private", "ann").open_issue("Private")
    facts.transferred[number] = f"{server.api_url}/repos/acme/private/issues/{moved}"
    assert hosted.adapter().issues.find(number) is None

    # Its whole repository was renamed.
    facts.name = "acme/private"
    assert hosted.adapter().issues.find(number).title == "Private"


def test_statuses_that_the_token_may_not_read_stop_only_a_merge(hosted, facts):
    ann, forge = hosted.person(), hosted.adapter()
    number = ann.open_pull("work", {"app.py": "1"})
    head = ann.pull(number)["head"]["sha"]
    ann.api("POST", "/check-runs", name="tests", head_sha=head, conclusion="success")
    facts.shows_statuses, facts.subjects[number]["mergeable_state"] = False, "unstable"
    assert [check.name for check in forge.pulls.checks(head)] == ["tests"]
    with pytest.raises(UserError, match="may not read commit statuses"):
        merger_for(forge).merge(number, head, "merge")
