import pytest

from policy import OutageError, UserError
from runs.audit.models import AuditEntry
from runs.core import actions, jobs
from runs.core.errors import ForbiddenError, NotFoundError
from runs.core.models import Job, Run, Worker


def start(cast, task="Fix it", actor=None, **options):
    return actions.start_run(cast.repository.pk, task, actor=actor or cast.owner, **options)


def test_a_run_has_an_owner_a_budget_and_an_audit_row(cast):
    Worker.objects.create(name="w", model="openai:gpt", providers=["openai"])
    run = start(cast)
    assert (run.owner.username, run.model, run.budget.max_cost_usd) == ("owner", "openai:gpt", 3)
    assert AuditEntry.objects.get(action="run.started").run_id == run.pk


def test_a_viewer_or_an_outsider_starts_nothing(cast):
    with pytest.raises(ForbiddenError):
        start(cast, actor=cast.viewer)
    with pytest.raises(NotFoundError):
        start(cast, actor=cast.outsider)


@pytest.mark.postgresql
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": " \n"}, "task is empty"),
        ({"task": "x" * 50_001}, "the limit is 50,000"),
        ({"task": "a\0b"}, "NUL"),
        ({"task": "a\ud800"}, "broken character"),
        ({"base": "--upload-pack=x"}, "branch"),
        ({"model": "gpt"}, "provider:model"),
        ({"model": "anthropic:claude"}, "Use one of: openai"),
        ({"model": "scripted:sample"}, "only knows the sample"),
        ({"max_cost_usd": 0}, "above 0"),
        ({"max_cost_usd": float("nan")}, "above 0"),
        ({"max_cost_usd": 1e30}, "at most"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_bad_input_is_refused_with_its_cause(cast, options, message):
    Worker.objects.create(name="w", model="openai:gpt", providers=["openai"])
    with pytest.raises(UserError, match=message):
        start(cast, **options)
    assert not Run.objects.exists()


def test_with_no_model_the_refusal_says_how_to_add_one(cast):
    Worker.objects.create(name="w")
    with pytest.raises(UserError, match="Set ANTHROPIC_API_KEY or OPENAI_API_KEY"):
        start(cast)


def test_a_repository_can_demand_plan_approval(cast):
    actions.update_repository(cast.repository.pk, plan_approval=True, actor=cast.admin)
    assert start(cast, plan_approval=False).plan_approval


def test_only_an_admin_connects_configures_or_grants(cast):
    with pytest.raises(ForbiddenError):
        actions.connect_repository("/srv/x", actor=cast.approver)
    with pytest.raises(ForbiddenError):
        actions.update_repository(cast.repository.pk, test_command="true", actor=cast.approver)
    with pytest.raises(ForbiddenError):
        actions.grant_access("outsider", cast.repository.pk, actor=cast.approver)


def test_a_grant_opens_a_repository_and_revoking_closes_it(cast):
    actions.grant_access("outsider", cast.repository.pk, actor=cast.admin)
    run = start(cast, actor=cast.outsider)
    actions.revoke_access("outsider", cast.repository.pk, actor=cast.admin)
    with pytest.raises(NotFoundError):
        actions.cancel(run.pk, actor=cast.outsider)


def test_p3_a_password_in_a_source_or_a_token_in_a_command_is_refused_and_not_repeated(cast):
    with pytest.raises(UserError, match="holds a password") as refusal:
        actions.connect_repository("https://me:hunter2hunter2@github.com/a/b", actor=cast.admin)
    assert "hunter2" not in str(refusal.value)
    with pytest.raises(UserError, match="holds a secret"):
        actions.update_repository(cast.repository.pk, test_command="T=ghp_" + "Zq8" * 12, actor=cast.admin)


def test_with_no_worker_connecting_says_to_start_one(cast, monkeypatch):
    monkeypatch.setattr(jobs, "TAKE_SECONDS", 0)
    with pytest.raises(OutageError, match="forgeai worker"):
        actions.connect_repository("/srv/x", actor=cast.admin)
    assert not Job.objects.exists()
