"""The hosted stand-in is outside the limit in each of these, so it must hear nothing."""

from decimal import Decimal

import pytest
from django.db import connection

from policy import UserError
from runs.automation.memory.schedule import compact_memories
from runs.automation.models.memory import Note
from runs.automation.roles.review_text import review_comment
from runs.budgets.models import Call
from runs.catalog.setting import limit_providers, set_defaults
from runs.chat import actions as chats
from runs.core import actions
from runs.core.actions.automation import change_section
from runs.core.models import Run, Worker
from runs.core.role_output import PullReview
from runs.core.terms import AgentTerms
from runs.evals import attempts
from runs.evals.sources import INHERITED_SETTINGS, Sources
from runs.evals.tasks import Task
from runs.options.model_options import ROLES
from runs.pipeline.inert import code_span
from runs.pipeline.pull_request_text import PeoplesPart, summary_sections
from runs.repos.automation import Memory, Roles
from runs.repos.models import Repository
from runs.repos.provider_limit import is_allowed
from tests.runs.catalog.conftest import FILES, HOSTED, LOCAL, SMALL
from tests.runs.pipeline.agent_support import notes
from tests.support.calculator import FINISH, FIX, PLAN, script
from tests.support.model_server import call, http_error, in_order, say
from tests.support.ollama_server import Held


def keep_local(workshop, default=LOCAL):
    limit_providers(1, ["ollama"], actor=workshop.actor)
    if default:
        set_defaults(None, {"all": {"model": default}}, actor=workshop.actor)


def limited_meanwhile(workshop, answer, **options):
    def reply(seen):
        keep_local(workshop, **options)
        connection.close()
        return answer

    return reply


def test_roles_explorers_and_summaries_pass_over_defaults_outside_the_limit(workshop, local, configure):
    configure(dict.fromkeys(ROLES, SMALL), (HOSTED,))
    set_defaults(1, {role: {"model": HOSTED} for role in ("all", *ROLES)}, actor=workshop.actor)
    change_section(1, Roles, {"implementer": {"model": HOSTED}}, actor=workshop.actor)
    keep_local(workshop)
    usual, read = script(explorer=[say("Line 2.")]), call("read_file", path="calc.py")
    too_long = http_error(400, {"error": "the input length exceeds the context length"})
    coder = in_order(call("explore", question="Where?"), read, FIX, too_long, FINISH)
    local.script = lambda seen: {"coder": coder, None: lambda _: say("Notes.")}.get(seen.role, usual)(seen)

    assert workshop.start_untested().state == "awaiting_publish_approval", workshop.run.reason
    assert {call.role for call in Call.objects.all()} == set(ROLES)
    assert workshop.model.requests == []


def test_an_outage_pauses_the_run_and_falls_back_on_nothing_outside(workshop, local, configure):
    configure(fallbacks=(HOSTED, "ollama:big:cloud"))
    local.models["big:cloud"], local.script = (
        Held(remote_host="https://ollama.com"),
        lambda _: http_error(503),
    )
    keep_local(workshop)

    run = workshop.start_untested()

    assert (run.state, notes(run)[1:], workshop.model.requests) == ("paused", [], [])
    assert {seen.body["model"] for seen in local.requests} == {"coder:7b"}


@pytest.mark.postgresql
def test_a_run_under_way_goes_on_with_a_default_within_a_new_limit(workshop, local, client):
    run = workshop.start_untested(script([limited_meanwhile(workshop, FIX), FINISH]))

    assert run.state == "awaiting_publish_approval", run.reason
    assert [seen.role for seen in workshop.model.requests] == ["planner", "coder"]
    assert [seen.role for seen in local.requests] == ["coder", "reviewer"]
    assert f"rules out {HOSTED}, so the coder goes on with {LOCAL}" in notes(run)[-2]
    assert f"In the words of the model {code_span(LOCAL)}:" in run.revision.body
    edited = summary_sections(run, PeoplesPart(code_by=("ann",)))[-1]
    assert f"written by the models {code_span(HOSTED)}, {code_span(LOCAL)} and" in edited
    review = PullReview.model_construct(opinion="approve", left_out=(), head_commit="abc")
    assert f"The model {code_span(LOCAL)} has no" in review_comment(run, review, workshop.evidence())
    client.force_login(workshop.person)
    assert f"coder: {LOCAL}" in client.get(f"/runs/{run.pk}").text


@pytest.mark.parametrize("model", ["", HOSTED])
def test_a_run_under_way_with_nothing_else_to_use_pauses_until_that_is_put_right(workshop, local, model):
    plan = limited_meanwhile(workshop, PLAN, default=LOCAL if model else "")
    run = workshop.start_untested(script([FIX, FINISH], [plan]), model=model)

    assert (run.state, len(workshop.model.requests), local.requests) == ("paused", 1, [])
    assert f"limited to ollama, and {HOSTED} is served by anthropic" in run.reason
    limit_providers(1, None, actor=workshop.actor) if model else keep_local(workshop)
    actions.resume(run.pk, actor=workshop.actor)
    assert (workshop.work().state, bool(local.requests)) == ("awaiting_publish_approval", not model)


def test_a_new_limit_stops_even_the_retry_of_a_request(workshop, local):
    workshop.start_untested(script(planner=[limited_meanwhile(workshop, http_error(503))]))
    assert len(workshop.model.requests) == 1


def test_a_model_outside_is_refused_at_the_start_and_else_before_any_request(workshop, local):
    workshop.queue(files=FILES, model=HOSTED)
    keep_local(workshop, default="")
    assert (workshop.work().state, workshop.run.base_commit) == ("failed", "")

    with pytest.raises(UserError, match="no default model is within that"):
        actions.start_run(1, "Fix add", actor=workshop.actor)
    Worker.objects.all().delete()
    for model, why in ((HOSTED, "served by anthropic"), ("ollama:gpt-oss:120b-cloud", "Ollama's cloud")):
        with pytest.raises(UserError, match=f"{why}.*ask an admin"):
            actions.start_run(1, "Fix add", model=model, actor=workshop.actor)
        with pytest.raises(UserError, match=why):
            set_defaults(1, {"coder": {"model": model}}, actor=workshop.actor)
    assert workshop.model.requests == []


def test_a_cloud_model_under_a_local_name_gets_no_prompt(workshop, local):
    local.models["mine:1b"] = Held(remote_host="https://ollama.com")
    keep_local(workshop, default="ollama:mine:1b")
    assert (workshop.start_untested().state, local.requests) == ("failed", [])


def test_a_custom_agent_cannot_name_a_model_outside(workshop, local):
    keep_local(workshop)
    agent = AgentTerms(name="a", origin="installation", path="a.md", digest="", model=HOSTED, prompt="Go.")
    with pytest.raises(UserError, match="limited to ollama"):
        actions.start_run(1, "Fix add", agent=agent, actor=workshop.actor)


def test_a_chat_keeps_within_a_limit_that_is_set_after_its_start(workshop, local):
    def talk(chat):
        workshop.run = chats.send_message(chat.pk, "Hello", actor=workshop.actor).run
        return workshop.work()

    usual, named = (chats.start_chat(1, model=model, actor=workshop.actor) for model in ("", HOSTED))
    keep_local(workshop)
    own = {"model": "ollama:plain:1b", "sampling": {"seed": 3}}
    set_defaults(1, {"chat": own}, actor=workshop.actor)
    local.script = in_order(say("Hello."))

    talk(usual)
    refused = talk(named)

    assert [(seen.body["model"], seen.body["options"]["seed"]) for seen in local.requests] == [
        ("plain:1b", 3)
    ]
    assert "limited to ollama" in "".join([refused.reason, *refused.events.values_list("text", flat=True)])
    assert workshop.model.requests == []
    with pytest.raises(UserError, match="limited to ollama"):
        chats.start_chat(1, model=HOSTED, actor=workshop.actor)


def test_notes_are_compacted_within_the_limit(workshop, local):
    set_defaults(1, {"summariser": {"model": SMALL}}, actor=workshop.actor)
    run = workshop.queue(files=FILES)
    actions.cancel(run.pk, actor=workshop.actor)
    change_section(1, Memory, {"enabled": True}, actor=workshop.actor)
    Note.objects.bulk_create(Note(repository_id=1, run=run, text="~" * 1000) for _ in range(9))
    keep_local(workshop)
    local.script = in_order(say("In short."))

    compact_memories()
    workshop.run = Run.objects.get(kind="memory")

    assert (workshop.work().state, len(local.requests), workshop.model.requests) == ("completed", 1, [])


def test_an_evaluation_of_a_connected_repository_keeps_to_its_limit(workshop, local, configure, settings):
    keep_local(workshop)
    configure(local_repo_roots=(settings.FORGEAI.data_dir, workshop.remote.parent))
    connected = {str(workshop.remote.resolve()): Repository.objects.values(*INHERITED_SETTINGS).get()}
    sources = Sources(connected=connected)
    source, head = sources.with_history(str(workshop.remote))
    task = Task.model_construct(problem_statement="Fix add", base_commit=head)
    sources.with_commit(source.repository.name, head)
    workshop.model.script = script([FIX, FINISH])

    workshop.run = attempts.start(task, source, HOSTED, Decimal(1), workshop.actor)

    assert (workshop.work().state, workshop.model.requests) == ("failed", [])
    assert "limited to ollama" in workshop.run.reason


def test_a_cloud_model_needs_its_provider_and_the_cloud_in_the_limit():
    for model in ("ollama:gpt-oss:120b-cloud", "ollama:kimi:CLOUD", "local:kimi:cloud"):
        assert not is_allowed(model, ["ollama", "local"])
        assert not is_allowed(model, ["ollama-cloud"])
        assert is_allowed(model, ["ollama", "local", "ollama-cloud"])
    assert is_allowed("ollama:cloud-coder:7b", ["ollama"])


def test_a_limit_names_providers_that_exist_and_is_audited(workshop, local):
    for names in ([], ["ollama-cloud"], ["olama"], ["ollama:x"], ["ollama"] * 51):
        with pytest.raises(UserError, match="provider"):
            limit_providers(1, names, actor=workshop.actor)
    keep_local(workshop)
    keep_local(workshop)
    [entry] = workshop.audited("repository.providers_limited")
    assert entry.detail["after"] == {"allowed_providers": ["ollama"]}
