import pytest

from runs.automation.forge import hosted_forge, is_writer
from runs.automation.threads import find_thread, start_in_thread, thread_for
from runs.core import actions
from runs.core.errors import ConflictError
from runs.repos.automation.triggers import Triggers

pytestmark = pytest.mark.parametrize("hosted", ["github"], indirect=True)


def test_a_threads_runs_take_turns(forge_shop):
    repository = forge_shop.connect()
    thread = thread_for(repository, 7, is_pull=False, title="Fix add")
    first = start_in_thread(thread, "Fix add", requested_by="ann", actor=forge_shop.actor)
    with pytest.raises(ConflictError, match=f"Run {first.pk} is still at work on issue #7"):
        start_in_thread(thread, "Again", actor=forge_shop.actor)

    actions.cancel(first.pk, actor=forge_shop.actor)
    assert start_in_thread(find_thread(repository, 7), "Again", actor=forge_shop.actor).thread == thread


def test_the_admins_list_counts_only_where_the_token_may_not_ask(forge_shop, hosted):
    forge_shop.connect()
    hosted.person("ann"), hosted.person("bob", "read")
    repository = forge_shop.set(Triggers, writers=["@Bob", "forgeai-bot"])

    def writers():
        forge = hosted_forge(repository)
        return [login for login in ("ann", "bob", "forgeai-bot") if is_writer(repository, forge, login)]

    assert writers() == ["ann"]
    hosted.server.repository(hosted.name).tells_permissions = False
    assert writers() == ["bob"]
