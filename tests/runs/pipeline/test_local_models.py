"""Whole runs on Ollama, with no key."""

import json
from dataclasses import replace

import pytest

from forgeai.cli.doctor import ask_model, try_model
from runs.budgets.models import Call
from runs.budgets.prices import price_of
from runs.core import actions
from runs.core.model_defaults import ALL
from runs.providers import Usage
from runs.repos.models import ModelDefault
from tests.support.model_server import say
from tests.support.ollama_server import OllamaServer
from tests.support.runs import make_connected_repository


def action(name, **arguments):
    return say(f"```json\n{json.dumps({'name': name, 'arguments': arguments})}\n```")


def writes_json(seen):
    assert not seen.tools
    if "## submit_plan" in seen.system:
        return action("submit_plan", plan="Add, do not subtract.")
    if "## submit_review" in seen.system:
        return action("submit_review", verdict="approve", notes="Right.")
    return [
        action("write_file", path=".env", content="A=1"),
        action("write_file", path="calc.py", content="def add(a, b):\n    return a + b\n"),
        action("finish", summary="Fix add"),
    ][seen.text.count('"write_file"')]


@pytest.fixture
def ollama():
    with OllamaServer(writes_json) as server:
        yield server


def test_a_model_without_tool_calling_makes_a_change_under_the_same_policy(workshop, ollama, settings):
    settings.FORGEAI = replace(
        settings.FORGEAI, model="ollama:plain:1b", endpoints={"ollama": ollama.endpoint()}
    )
    workshop.queue(files={"calc.py": "def add(a, b):\n    return a - b\n"}, plan_approval=True)
    assert workshop.work().state == "awaiting_plan_approval"
    # From here on, another lease holds the run.
    actions.approve_plan(workshop.run.pk, actor=workshop.actor)
    run = workshop.work()
    assert run.state == "awaiting_publish_approval", run.reason
    assert run.events.filter(kind="denied").count() == 1
    [notice] = run.events.filter(data__notice="json_actions")
    assert notice.text.startswith("ollama:plain:1b has no tool calling")
    assert {call.cost_usd for call in Call.objects.all()} == {0}
    assert {seen.body["options"]["num_ctx"] for seen in ollama.requests} == {8192}


def test_a_cloud_model_is_not_taken_to_be_free():
    assert price_of("ollama:big:120b-cloud", Usage(input_tokens=9)) is None


def test_doctor_tells_the_true_window_and_the_fallback(transactional_db, ollama, settings):
    ollama.script = lambda seen: say("OK")
    options = replace(settings.FORGEAI, endpoints={"ollama": ollama.endpoint()})
    assert "8,192 tokens. It has no tool calling" in ask_model("ollama:plain:1b", options)
    ModelDefault.objects.create(role=ALL, model="ollama:plain:1b", repository=make_connected_repository())
    assert try_model(options).startswith("ollama:plain:1b answers")
    assert try_model(replace(options, model="ollama:coder:7b")).startswith("ollama:coder:7b answers")
    ModelDefault.objects.create(role=ALL, model="ollama:coder:7b")
    assert try_model(options) == "ollama:coder:7b answers. Its context window is taken to be 32,768 tokens."
