"""Routes check the role first, so only a direct call shows that an action checks it too."""

import pytest

from runs.catalog import overview, setting, tasks
from runs.chat.browsing.places import browse
from runs.core.errors import ForbiddenError
from runs.custom_agents import actions as agents
from runs.custom_agents.reviewing import review_files
from runs.search import actions as search

# By what the refusal says that the person may not do.
FOR_ADMINS = {
    "see the model settings": lambda repo, actor: overview.overview(repo.pk, actor=actor),
    "set a default model": lambda _, actor: setting.set_defaults(None, {}, actor=actor),
    "see pulls and tests": lambda _, actor: tasks.get_task(actor, 1),
    "pull a model": lambda _, actor: tasks.start_pull("tiny", actor=actor),
    "test a model": lambda _, actor: tasks.start_test("ollama:tiny", actor=actor),
    "read a repository's agent files": lambda repo, actor: review_files(actor, repo.pk),
    "accept an agent": lambda repo, actor: agents.accept_agent(repo.pk, "a.md", "0" * 64, actor=actor),
    "revoke an agent": lambda repo, actor: agents.revoke_agent(repo.pk, "a", actor=actor),
}
FOR_OPERATORS = {
    "read a repository's files": lambda repo, actor: browse(repo, actor=actor),
    "search a repository's code": lambda repo, actor: search.search(repo.pk, "add", actor=actor),
    "sync a repository's search index": lambda repo, actor: search.request_sync(repo.pk, actor=actor),
}


@pytest.mark.parametrize("deed", FOR_ADMINS)
def test_an_approver_may_not(deed, cast):
    with pytest.raises(ForbiddenError, match=f"admin role to {deed}"):
        FOR_ADMINS[deed](cast.repository, cast.approver)


@pytest.mark.parametrize("deed", FOR_OPERATORS)
def test_a_viewer_may_not(deed, cast):
    with pytest.raises(ForbiddenError, match=f"operator role to {deed}"):
        FOR_OPERATORS[deed](cast.repository, cast.viewer)
