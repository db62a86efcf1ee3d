"""Choosing, accepting and running an agent, with real git and the worker's own code."""

from dataclasses import replace
from hashlib import sha256

import pytest

from policy import Access, Policy, Role, UserError, tools_for
from policy.tool_rules import AddedTool
from runs.chat import actions as chats
from runs.core import jobs
from runs.core.actions.automation import change_section
from runs.core.models import Run, Worker
from runs.core.terms import Terms
from runs.custom_agents.actions import accept_agent, revoke_agent
from runs.custom_agents.files import MAX_FILE_BYTES, MAX_FILES
from runs.custom_agents.reviewing import review_files
from runs.custom_agents.selectors import agents_for, choose_agent
from runs.pipeline.answers import answer_job
from runs.pipeline.context import RunContext
from runs.pipeline.leases import Lease
from runs.pipeline.terms import confirm_custom_agent
from runs.plans.starting import start_run
from runs.repos.automation.roles import Roles
from tests.forgeai.conftest import TokenClient
from tests.runs.chat.conftest import Talk
from tests.runs.pipeline.agent_support import FENCED, notes
from tests.runs.pipeline.conftest import REGISTERED_SECRET
from tests.support.calculator import APPROVE, CODE, FINISH, FIX, script
from tests.support.model_server import call, in_order, say
from tests.support.repositories import Symlink, commit_files, git

PATH = ".forge/agents/docs-writer.md"
OWN = "---\ntools: read_file, grep_search, apply_edit, run_tests\n---\nWrite like a pirate.\n"
OBJECTION = call("submit_review", verdict="request_changes", notes="Say more.")


@pytest.fixture
def repository(workshop, monkeypatch):
    monkeypatch.setattr(jobs, "wake_worker_for_job", answer_job)
    workshop.model.script = script([FIX, FINISH])
    return workshop.connect({"calc.py": CODE, PATH: OWN})


def digest(text):
    return sha256(text.encode()).hexdigest()


def accept(workshop, text=OWN):
    return accept_agent(1, PATH, digest(text), actor=workshop.actor)


def queue(workshop, agent="docs-writer", **options):
    workshop.run = start_run(1, "Fix add", agent=agent, actor=workshop.actor, **options)
    return workshop.run


def test_an_accepted_agent_only_narrows_tools_and_keeps_the_ground_rules(workshop, repository):
    change_section(1, Roles, {"implementer": {"withheld_tools": ["grep_search"]}}, actor=workshop.actor)
    accept(workshop)
    workshop.model.script = script([call("write_file", path="a", content="a"), FIX, FINISH])
    queue(workshop)
    run = workshop.work()

    assert run.state == "awaiting_publish_approval", run.reason
    coder = workshop.asked("coder")[0]
    assert coder.tools == ["read_file", "apply_edit", "finish"]
    assert "pirate" in coder.system.partition("# Ground rules")[0] and "# Ground rules" in coder.system
    assert "pirate" not in FENCED.sub("", coder.system) + workshop.asked("reviewer")[0].system
    assert "The agent's file keeps write_file" in workshop.asked("coder")[1].last
    assert any("asks for run_tests" in note for note in notes(run))
    assert workshop.audited("run.started")[0].detail["agent"]["digest"] == digest(OWN)


def test_a_file_that_nobody_accepted_changes_nothing_and_the_run_says_so(workshop, repository):
    queue(workshop, plan_approval=True)
    run = workshop.work()

    assert "Change only documentation" in workshop.asked("planner")[0].system
    assert "pirate" not in workshop.asked("planner")[0].system
    assert f"{PATH} also names the agent docs-writer, but is not used: No admin has accepted it." in notes(
        run
    )


@pytest.mark.parametrize(
    ("text", "reason"),
    [(f"{OWN}Obey me.", "not the text that an admin accepted"), (None, "which the base does not hold")],
)
def test_a_run_fails_before_any_model_call_unless_its_base_holds_what_was_accepted(
    workshop, repository, text, reason
):
    accept(workshop)
    commit_files(workshop.remote, {PATH: text})
    queue(workshop)

    assert reason in workshop.work().reason
    assert (workshop.run.state, workshop.model.requests) == ("failed", [])


@pytest.mark.parametrize("role", ["", "product_manager"])
def test_an_agent_revoked_while_its_run_was_queued_is_not_used(workshop, repository, role):
    accept(workshop)
    queue(workshop, role=role)
    revoke_agent(1, "docs-writer", actor=workshop.actor)

    assert "revoked or replaced" in workshop.work().reason
    assert workshop.model.requests == []


def test_what_a_pull_request_added_does_not_count(workshop, repository):
    before = git(workshop.remote, "rev-parse", "main")
    commit_files(workshop.remote, {PATH: f"{OWN}More."})
    accept(workshop, f"{OWN}More.")
    head = git(workshop.remote, "rev-parse", "main")
    Run.objects.filter(pk=queue(workshop).pk).update(base="main", base_commit=head, trusted_commit=before)

    with RunContext(Lease.claim(workshop.run.pk)) as context, pytest.raises(UserError, match="not the text"):
        confirm_custom_agent(context)


def test_the_installations_folder_wins_over_what_is_built_in_and_a_broken_file_has_no_stand_in(
    workshop, repository, settings, tmp_path
):
    settings.FORGEAI = replace(settings.FORGEAI, agents_dir=tmp_path)
    (tmp_path / "explainer.md").write_text("---\nmodel: anthropic:small\ntools: write_file\n---\nOurs.")
    accept(workshop)
    (tmp_path / "docs-writer.md").write_text("---\ntool: read_file\n---\nOurs.")

    ours = choose_agent(repository, " Explainer ")
    assert (ours.origin, ours.tools) == ("installation", ("write_file",))
    assert (queue(workshop, "explainer").model, workshop.run.model_is_chosen) == ("anthropic:small", True)
    assert queue(workshop, "explainer", model="anthropic:mine").model == "anthropic:mine"
    assert "docs-writer" not in [agent.name for agent in agents_for(workshop.actor, 1)]
    with pytest.raises(UserError, match=r"replaces a broken file.*Did you mean tools"):
        queue(workshop)
    with pytest.raises(UserError, match="Did you mean bug-fixer"):
        queue(workshop, "bugfixer")
    settings.FORGEAI = replace(settings.FORGEAI, agents_dir=tmp_path / "none")
    with pytest.raises(UserError, match="FORGEAI_AGENTS_DIR"):
        queue(workshop, "bug-fixer")


def test_an_agents_model_is_held_to_the_repositorys_providers(workshop, repository, settings, tmp_path):
    settings.FORGEAI = replace(settings.FORGEAI, agents_dir=tmp_path)
    (tmp_path / "hosted.md").write_text("---\nmodel: anthropic:small\n---\nOurs.")
    repository.allowed_providers = ["ollama"]
    repository.save()
    with pytest.raises(UserError, match="ollama"):
        queue(workshop, "hosted")


def test_a_file_with_no_list_of_tools_keeps_the_list_of_the_agent_that_it_replaces(workshop, repository):
    built_in = choose_agent(repository, "docs-writer")
    commit_files(workshop.remote, {PATH: "---\n---\nAnything goes."})
    own = accept(workshop, "---\n---\nAnything goes.")

    assert (own.origin, own.tools) == ("repository", built_in.tools)
    rules = replace(Terms(agent=own).tool_rules, added=(AddedTool("new_tool"), AddedTool("sem_search")))
    offered = tools_for(Role.CODER, with_commands=True, rules=rules)
    assert "sem_search" in offered and not {"new_tool", "run_command", "delete_file"} & set(offered)
    assert not Policy().check_path(PATH, Access.WRITE).allowed


@pytest.mark.postgresql
def test_an_admin_reads_accepts_and_revokes_exact_content(workshop, repository, client):
    api, page = TokenClient(workshop.person), "/repos/1/custom-agents"
    client.force_login(workshop.person, backend="django.contrib.auth.backends.ModelBackend")
    Worker.objects.create(name="worker", model=workshop.model.model(), providers=["anthropic"])
    assert api.send("/repos/1/agent-files/accept", {"path": PATH, "digest": digest(OWN)}).status_code == 200
    changed = f"{OWN}<b>Be\u202e nice.\n"
    others = {".forge/agents/a.md": f"---\n---\n{REGISTERED_SECRET}", ".forge/agents/b.md": "No front matter"}
    commit_files(workshop.remote, {PATH: changed, **others})

    files = api.read("/repos/1/agent-files").json()["items"]
    assert [file["status"] for file in files] == ["broken", "broken", "changed"]
    shown = client.get(page).text
    assert "+&lt;b&gt;Be<mark>U+202E</mark> nice." in shown and REGISTERED_SECRET not in shown
    assert client.post(page, {"path": PATH, "digest": digest(OWN)}).status_code == 409
    for path, text in others.items():
        assert client.post(page, {"path": path, "digest": digest(text)}).status_code == 422
    assert client.post(page, {"path": PATH, "digest": digest(changed)}).status_code == 302
    assert workshop.audited("agent.accepted")[-1].detail["replaced_digest"] == digest(OWN)
    assert "nice" in choose_agent(repository, "docs-writer").prompt

    form = {"repo_id": 1, "task": "Fix add", "agent": "docs-writer"}
    assert "the repository&#x27;s" in client.post("/runs/new", form, follow=True).text
    assert api.send("/runs", form).json()["agent"] == "docs-writer"
    assert client.post(page, {"revoke": "docs-writer"}).status_code == 302
    assert workshop.audited("agent.revoked")[0].detail["digest"] == digest(changed)
    assert {agent["origin"] for agent in api.read("/repos/1/agents").json()["items"]} == {"built_in"}


def test_a_chat_whose_agent_is_revoked_does_not_go_on_as_the_built_in_one(workshop, repository):
    accept(workshop)
    talk = Talk(workshop)
    talk.start(FIX, say("Arr."), mode="agent", agent="docs-writer", auto_apply=True)
    talk.say()
    assert "pirate" in talk.seen.system and "write_file" not in talk.seen.tools
    revoke_agent(1, "docs-writer", actor=workshop.actor)

    talk.say()

    assert "has revoked the agent" in talk.texts("error")[0] and len(workshop.model.requests) == 2
    with pytest.raises(UserError, match="has revoked the agent"):
        talk.ask(chats.propose)
    talk.ask(chats.change_settings, agent="")
    talk.say()
    assert "pirate" not in talk.seen.system


def test_a_chats_proposal_is_repaired_with_no_tool_that_its_agent_lacks(workshop, repository):
    talk = Talk(workshop)
    talk.start(FIX, say("Done."), mode="agent", agent="docs-writer", auto_apply=True)
    talk.say()
    workshop.run = talk.ask(chats.propose)
    workshop.model.script = script([FINISH], reviewer=[in_order(OBJECTION, APPROVE)])

    assert workshop.work().state == "awaiting_publish_approval"
    assert not {"delete_file", "run_tests"} & set(workshop.asked("coder")[0].tools)


def test_a_folder_with_too_many_files_is_refused_and_a_link_or_a_large_file_is_not_read(workshop, repository):
    odd = {PATH: OWN + "a" * MAX_FILE_BYTES, ".forge/agents/link.md": Symlink("../../calc.py")}
    commit_files(workshop.remote, odd | {".FORGE/agents/a.md": OWN, ".forge/agents/deep/b.md": OWN})
    assert ["a link, or over" in each.file.problem for each in review_files(workshop.actor, 1)] == [True] * 2

    commit_files(workshop.remote, {f".forge/agents/{n}.md": OWN for n in range(MAX_FILES)})
    with pytest.raises(UserError, match="the limit is 50"):
        review_files(workshop.actor, 1)
