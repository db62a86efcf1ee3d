from dataclasses import replace

import pytest

from runs.audit.models import AuditEntry
from runs.automation.triggers import answers
from runs.core.models import Run
from runs.repos.automation.triggers import Triggers
from tests.runs.automation.triggers.conftest import SECRET, on_github


@pytest.fixture
def admin(unhooked, client):
    client.force_login(unhooked.shop.person, backend="django.contrib.auth.backends.ModelBackend")
    return client


def test_the_button_leaves_one_hook_or_none(admin, hosted, settings):
    def addresses():
        forge = hosted.adapter()
        return [hook["config"]["url"] for hook in forge.api.items(f"{forge.path}/hooks")]

    if hosted.server.kind == "forgejo":
        assert "Make its user an admin of the repository" in admin.post("/repos/1/hook").text
    hosted.server.make_bot_admin(hosted.name)
    assert [admin.post("/repos/1/hook").status_code, admin.put("/api/v1/repos/1/hook").status_code] == [
        302,
        200,
    ]
    base = settings.FORGEAI.public_url
    assert addresses() == [f"{base}/webhooks/{hosted.server.kind}?repository=1"]

    moved = base.replace("127.0.0.1", "localhost")
    settings.FORGEAI = replace(settings.FORGEAI, public_url=moved)
    assert "delivers to an old address" in admin.get("/repos/1/automation/triggers").text
    assert [admin.put("/api/v1/repos/1/hook").json()["hook_url"]] == addresses()
    admin.post("/repos/1/hook", {"remove": "1"})
    assert admin.delete("/api/v1/repos/1/hook").json()["hook_url"] == ""
    assert addresses() == []
    assert AuditEntry.objects.filter(action="repository.hook_installed").count() == 3

    for unset, named in (("webhook_secret", "FORGEAI_WEBHOOK_SECRET"), ("public_url", "FORGEAI_PUBLIC_URL")):
        settings.FORGEAI = replace(settings.FORGEAI, **{unset: ""})
        assert f"{named} is not set" in admin.put("/api/v1/repos/1/hook").json()["detail"]


@on_github
def test_the_pages_tell_what_came_of_a_delivery_and_who_asked(admin, wire, hosted, ann):
    (hook,) = hosted.server.repository(hosted.name).hooks.values()
    assert SECRET not in hook["config"]["secret"]
    ann.label(ann.open_issue("Fix add"), "forgeai")
    wire.settle()
    run = Run.objects.get()
    page = admin.get("/repos/1/automation/triggers").text
    assert f"Started run {run.pk}." in page
    assert "It has no label that starts a run" in page
    assert admin.get("/api/v1/repos/1/deliveries").json()["items"][0]["sender"] == "ann"
    assert "have no owner" not in page
    wire.shop.set(Triggers, owner="amdin")
    assert "have no owner" in admin.get("/repos/1/automation/triggers").text
    page = admin.get(f"/runs/{run.pk}").text
    assert "<strong>ann</strong>" in page
    assert f'href="{hosted.url}/issues/1"' in page


@on_github
def test_an_operator_picks_an_issue_as_they_read_it(admin, ann, monkeypatch):
    monkeypatch.setattr(answers, "PAGE_SIZE", 3)
    for title in ("<b>One</b>", "Two", "Three", "Four"):
        ann.open_issue(title, "As read")
    first = admin.get("/api/v1/repos/1/issues").json()
    last = admin.get("/api/v1/repos/1/issues", {"cursor": first["next"]}).json()
    assert ([each["number"] for each in first["items"] + last["items"]], last["next"]) == ([4, 3, 2, 1], None)
    assert "&lt;b&gt;One" in admin.get("/repos/1/issues", {"cursor": first["next"]}).text

    ann.edit_issue(4, body="Edited")
    ann.edit_issue(2, state="closed")
    edited, read, closed = (
        admin.post("/repos/1/issues", {"number": each["number"], "version": each["version"]})
        for each in first["items"]
    )
    assert (edited.status_code, read.status_code, closed.status_code) == (409, 302, 422)
    assert Run.objects.get().task == "Three\n\nAs read"
    answered = [admin.post(f"/api/v1/repos/1/issues/{n}/runs", {}, "application/json") for n in (3, 4)]
    assert [each.status_code for each in answered] == [409, 201]
