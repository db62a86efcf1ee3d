"""The Models page and its API, with the worker's own code behind them and a stand-in for Ollama."""

import re
import socket
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from runs.audit.models import AuditEntry
from runs.budgets.models import Call
from runs.catalog import listings, setting, tasks
from runs.catalog.models import ModelTask
from runs.catalog.overview import overview
from runs.catalog.working import HeldTask, take_model_tasks
from runs.core import actions, jobs
from runs.core.errors import ForbiddenError
from runs.core.models import Worker
from runs.pipeline.answers import answer_job
from runs.providers import Endpoint
from tests.support.browser import assert_accessible, log_in
from tests.support.model_server import hang, http_error
from tests.support.ollama_server import Held, OllamaServer
from tests.support.waiting import wait_until

PATIENCE = 60


@pytest.fixture
def ollama(transactional_db, settings, monkeypatch):
    monkeypatch.setattr(jobs, "wake_worker_for_job", answer_job)
    with OllamaServer() as server:
        settings.FORGEAI = replace(settings.FORGEAI, endpoints={"ollama": server.endpoint()})
        Worker.objects.create(
            name="worker", providers=["ollama"], seen_at=timezone.now() + timedelta(hours=1)
        )
        yield server


@pytest.fixture
def admin(ollama, api_as):
    return api_as("admin")


def finish(threads):
    for thread in threads:
        thread.join(PATIENCE)
        assert not thread.is_alive()


def outcome(admin, kind, model):
    started = admin.send(f"/models/{kind}", {"model": model})
    assert started.status_code == 202, started.text
    finish(take_model_tasks())
    return admin.read(f"/models/tasks/{started.json()['id']}").json()


def audited():
    return list(
        AuditEntry.objects.filter(action__startswith="model.").order_by("pk").values_list("action", flat=True)
    )


@pytest.mark.browser
def test_a_pull_shows_progress_survives_a_reload_and_can_be_cancelled(ollama, console_as, page):
    def pull():
        ollama.pace_pulls()
        page.get_by_label("Pull into Ollama").fill("new:1b")
        page.get_by_role("button", name="Pull", exact=True).click()
        expect(newest).to_contain_text("Waiting for a worker")
        threads = take_model_tasks()
        expect(newest).to_contain_text("50% · 300 MB of 600 MB")
        return threads

    log_in(page, console_as("admin"))
    page.goto("/models")
    newest, listed = page.locator(".model-task").first, page.locator(".listed-model")
    expect(listed.filter(has_text="coder:7b")).to_contain_text("Tool calling")
    expect(listed.filter(has_text="plain:1b")).to_contain_text("No tool calling")

    threads = pull()
    page.reload()
    expect(page.get_by_label("Downloaded")).to_have_attribute("value", "50")
    assert_accessible(page)
    page.get_by_role("button", name="Cancel the pull").click()
    expect(newest).to_contain_text("Cancelled")
    finish(threads)
    assert ollama.hung_up.wait(PATIENCE) and "new:1b" not in ollama.models

    threads = pull()
    ollama.finish_pulls()
    expect(newest).to_contain_text("Ready to use")
    expect(listed.filter(has_text="ollama:new:1b")).to_contain_text("1 GB")
    finish(threads)
    assert audited() == [f"model.pull_{each}" for each in ("started", "cancelled", "started", "ended")]


def test_a_provider_that_is_down_or_silent_hides_no_other(admin, ollama, settings, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        others = {
            name: Endpoint(name, "chat", f"http://127.0.0.1:{each.getsockname()[1]}/v1", "", "")
            for name, each in (("down", closed), ("silent", silent))
        }
        settings.FORGEAI = replace(settings.FORGEAI, endpoints=settings.FORGEAI.endpoints | others)
        Worker.objects.update(providers=["down", "ollama"])
        down, local = admin.read("/models").json()["items"]
        Worker.objects.update(providers=["down", "ollama", "silent"])
        monkeypatch.setattr(listings, "PATIENCE_SECONDS", 0.2)
        asked = len(ollama.paths)
        _, again, slow = admin.read("/models").json()["items"]

    assert down["problem"] and "sent no list in 0.2 seconds" in slow["problem"]
    assert [
        (each["model"], each["tools"], each["window"], each["size_bytes"]) for each in local["models"]
    ] == [
        ("ollama:coder:7b", True, 131_072, 10**9),
        ("ollama:plain:1b", False, 8192, 10**9),
    ]
    assert (again, len(ollama.paths)) == (local, asked)


def test_a_person_is_offered_only_what_the_limit_allows_and_can_chat(
    admin, ollama, api_as, console_as, repository
):
    ollama.models |= {"mine:1b": Held(remote_host="https://ollama.com"), "embed:1": Held(("embedding",))}
    Worker.objects.update(providers=["anthropic", "ollama"], model="anthropic:big")
    route = f"/repos/{repository.pk}/models"
    assert admin.send(f"{route}/limit", {}, "PUT").status_code == 422
    admin.send(f"{route}/limit", {"allowed_providers": ["ollama"]}, "PUT")
    chat = {"model": "ollama:plain:1b", "sampling": {"top_k": 5}}
    saved = admin.send(f"{route}/defaults", {"defaults": {"chat": chat}}, "PATCH").json()

    choices = api_as("owner").read(route).json()

    assert [each["model"] for each in choices["items"]] == ["ollama:coder:7b", "ollama:plain:1b"]
    suggested = console_as("admin").get(f"/repos/{repository.pk}/settings/models/known").text
    assert re.findall(r'value="(.*?)"', suggested) == ["ollama:coder:7b", "ollama:plain:1b"]
    assert (choices["default"], choices["chat_default"]) == (None, "ollama:plain:1b")
    assert saved["roles"][0]["passed_over"] == ["anthropic:big"]
    assert saved["roles"][-1]["in_effect"] == chat | {"source": "repository", "role": "chat"}


def test_the_forms_set_defaults_and_a_limit_and_say_what_is_in_effect(ollama, console_as, repository):
    console, settings_page = console_as("admin"), f"/repos/{repository.pk}/settings/models"
    Worker.objects.update(providers=["anthropic", "ollama"], role_models={"coder": "anthropic:big"})
    unset = console.get("/models").text
    assert "from FORGEAI_CODER_MODEL" in unset and unset.count("a run must name its model") == 1
    assert "Models page" in console.get("/runs/new").text

    refused = console.post("/models", {"all": "ollama:coder:7b", "all.top_k": "<b>"})
    assert (refused.status_code, 'value="&lt;b&gt;"' in refused.text) == (422, True)
    console.post("/models", {"all": "ollama:coder:7b", "all.top_k": "5", "chat": "anthropic:big"})
    assert "Models page" not in console.get("/runs/new").text
    assert console.post(settings_page, {"limit": "some"}).status_code == 422
    shown = console.post(settings_page, {"limit": "some", "provider": "ollama"}, follow=True).text

    assert shown.count("the installation&#x27;s default for all roles, top_k 5") == 7
    assert "Outside the limit: anthropic:big" in shown
    console.post(settings_page, {"limit": "none", "provider": "ollama"})
    repository.refresh_from_db()
    assert repository.allowed_providers == []


@pytest.mark.postgresql
def test_a_pull_is_refused_for_a_bad_name_twice_over_or_past_the_limit(admin):
    def status(name):
        return admin.send("/models/pull", {"model": name}).status_code

    for name in ("", "a b", "../x", "http://host/x", "a:b:c", "a/b/c/d", "x" * 150, "a\0", "-a", "é"):
        assert status(name) == 422, name
    assert [status(name) for name in ("qwen3", "ollama:qwen3:latest")] == [202, 409]
    assert [status(name) for name in ("hf.co/a/b:Q4_K_M", "c", "d", "e")] == [202, 202, 202, 409]
    Worker.objects.update(providers=["anthropic"])
    assert status("f") == 422


def test_a_pull_that_fails_says_why_as_text(admin, ollama, console_as):
    ollama.registry["new:1b"] = Held(pull_error="<b>no space</b>")
    assert "has no model" in outcome(admin, "pull", "nothing")["message"]
    failed = outcome(admin, "pull", "new:1b")
    assert failed["status"] == "failed" and "&lt;b&gt;no space" in console_as("admin").get("/models").text
    assert admin.send(f"/models/tasks/{failed['id']}/cancel").status_code == 409


@pytest.mark.postgresql
@pytest.mark.parametrize(
    ("kind", "deaths", "status"), [("pull", 1, "succeeded"), ("pull", 3, "failed"), ("test", 1, "failed")]
)
def test_the_task_of_a_dead_worker_is_taken_over_or_ended(admin, ollama, kind, deaths, status):
    admin.send(f"/models/{kind}", {"model": "ollama:new:1b"})
    for _ in range(deaths):
        dead, rival = HeldTask(ModelTask.objects.get()), HeldTask(ModelTask.objects.get())
        assert (dead.claim(), rival.claim(), take_model_tasks()) == (True, False, [])
        ModelTask.objects.update(lease_expires_at=timezone.now() - timedelta(minutes=1))

    finish(take_model_tasks())
    dead.end(ModelTask.Status.FAILED, "It was only frozen.")

    task = ModelTask.objects.get()
    assert (task.status, "worker stopped" in task.message) == (status, status == "failed")
    assert audited() == [f"model.{kind}_started", f"model.{kind}_ended"]


def test_a_list_asked_for_before_a_pull_ended_is_not_kept_as_fresh(ollama, monkeypatch):
    def pull_ends_meanwhile(*given, **named):
        answer = jobs.ask_worker(*given, **named)
        ollama.models["new:1b"] = Held()
        listings.expire_listing("ollama")
        return answer

    def listed(**options):
        return [entry.model for entry in listings.current_listings(["ollama"], **options)[0].models]

    listed()
    with monkeypatch.context() as patch:
        patch.setattr(listings, "ask_worker", pull_ends_meanwhile)
        assert "ollama:new:1b" not in listed(refresh=True)
    assert "ollama:new:1b" in listed()


def test_the_actions_check_for_an_admin_themselves(ollama, cast, repository):
    task, actor = tasks.start_pull("new:1b", actor=cast["admin"].as_actor()), cast["owner"].as_actor()
    for action, *given in [
        (tasks.start_pull, "other"),
        (tasks.start_test, "ollama:coder:7b"),
        (tasks.cancel_task, task.pk),
        (setting.set_defaults, None, {}),
        (setting.set_defaults, repository.pk, {}),
        (setting.limit_providers, repository.pk, None),
        (overview, None),
        (overview, repository.pk),
    ]:
        with pytest.raises(ForbiddenError):
            action(*given, actor=actor)


def test_a_pull_that_stands_still_keeps_its_lease(admin, ollama):
    ollama.pace_pulls()
    admin.send("/models/pull", {"model": "new:1b"})
    threads = take_model_tasks()
    first = ModelTask.objects.get().lease_expires_at
    wait_until(lambda: ModelTask.objects.get().lease_expires_at > first)
    ollama.finish_pulls()
    finish(threads)


def test_a_test_is_timed_paid_for_and_held_to_the_monthly_caps(admin, ollama, cast):
    actor, model = cast["admin"].as_actor(), "ollama:coder:7b"
    actions.set_price(model, input_usd=10, output_usd=10, actor=actor)
    actions.set_cap("each_repository", 0, actor=actor)

    passed, paid = outcome(admin, "test", model), Call.objects.get()
    assert (passed["status"], passed["seconds"] is None) == ("succeeded", False)
    spent = admin.read("/budgets").json()["installation"]["spent_usd"]
    assert passed["cost_usd"] == spent == pytest.approx(paid.tokens / 100_000)
    assert "no tool calling" in outcome(admin, "test", "ollama:plain:1b")["message"]

    actions.set_cap("installation", 0.005, actor=actor)
    asked = len(ollama.requests)
    assert "could pass the monthly cap" in outcome(admin, "test", model)["message"]
    assert len(ollama.requests) == asked


def test_a_test_that_fails_is_not_repeated_and_one_that_hangs_can_be_cancelled(admin, ollama):
    ollama.script = lambda seen: http_error(503)
    assert (outcome(admin, "test", "ollama:coder:7b")["status"], len(ollama.requests)) == ("failed", 1)

    ollama.script = lambda seen: hang()
    task = admin.send("/models/test", {"model": "ollama:coder:7b"}).json()
    threads = take_model_tasks()
    assert ollama.hanging.wait(PATIENCE)
    assert admin.send(f"/models/tasks/{task['id']}/cancel").json()["status"] == "cancelled"
    finish(threads)
    assert [call.status for call in Call.objects.all()] == ["estimated"]
