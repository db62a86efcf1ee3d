import json
from dataclasses import replace
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from forgeai.accounts.actions import create_token
from forgeai.backup.retention import prune_transcripts
from runs.audit.actors import COMMAND_LINE, Role
from runs.chat import actions
from runs.core.errors import ForbiddenError
from runs.core.models import Run
from runs.repos.models import Grant, Repository
from tests.runs.pipeline.conftest import REGISTERED_SECRET
from tests.support.calculator import FIX
from tests.support.model_server import say
from tests.support.runs import make_user


class Api:
    def __init__(self, name, **limits):
        token = create_token(name, **limits, actor=COMMAND_LINE)
        self.client = Client(headers={"Authorization": f"Bearer {token}"})

    def get(self, path):
        return self.client.get(f"/api/v1{path}")

    def post(self, path, **body):
        return self.client.post(f"/api/v1{path}", body, "application/json")


def test_a_whole_chat_by_polling(talk, workshop):
    talk.answers(FIX, say(f"Fixed. {REGISTERED_SECRET}"))
    repository, api = workshop.connect({"calc.py": "a - b\n"}), Api("admin")
    number = api.post("/chats", repo_id=repository.pk, mode="agent").json()["id"]
    chat, workshop.run = f"/chats/{number}", Run.objects.get()
    assert api.post(f"{chat}/messages", text="Fix add", open_file={"path": "calc.py"}).json()["is_busy"]
    workshop.work()

    first = api.get(f"{chat}/events").json()
    card = first["chat"]["pending_card"]
    assert first["items"][-1]["card"] == card and not first["chat"]["is_busy"]
    assert api.post(f"{chat}/cards/{card['id']}/apply").status_code == 200
    workshop.work()
    second = api.get(f"{chat}/events?cursor={first['cursor']}").json()
    assert [item["kind"] for item in second["items"]] == ["card_update", "card_update", "reply"]
    assert api.get(f"{chat}/events?cursor={second['cursor']}").json()["items"] == []
    assert api.get(f"{chat}/diff").text == card["diff"]
    assert [each["title"] for each in api.get("/chats").json()["items"]] == ["Fix add"]

    exported = b"".join(api.get(f"{chat}/export").streaming_content).decode()
    records = {record["type"]: record for record in map(json.loads, exported.splitlines())}
    assert records["environment"]["base_commit"] == workshop.refs()["main"]
    assert records["card"]["diff"] == records["chat"]["diff"] == card["diff"] and "turn" in records
    assert REGISTERED_SECRET not in workshop.everything_stored_or_sent() + exported

    for body in ({"text": " "}, {"text": "a\0"}, {"text": "a", "open_file": {"path": "a", "last_line": 2}}):
        assert api.post(f"{chat}/messages", **body).status_code == 422
    assert api.post(f"{chat}/propose").json()["state"] == "queued"
    assert api.post(f"{chat}/close").json()["phase"] == "closed"
    assert api.post(f"{chat}/messages", text="Hello").status_code == 409


@pytest.mark.postgresql
def test_a_chat_is_its_owners(talk, workshop):
    repository = workshop.connect({"calc.py": "a - b\n"})
    other = Repository.objects.create(pk=2, kind="local", source="/other", name="other")
    owner = make_user("owner", "operator")
    for user in (owner, make_user("approver", "approver")):
        Grant.objects.bulk_create(Grant(user=user, repository=each) for each in (repository, other))
    talk.answers(FIX)
    workshop.run = actions.start_chat(repository.pk, mode="agent", actor=owner.as_actor()).run
    actions.send_message(workshop.run.pk, "Fix add", actor=owner.as_actor())
    card = workshop.work().chat.cards.get()
    chat = f"/chats/{workshop.run.pk}"

    for api, reading, acting in (
        (Api("approver"), 404, 404),
        (Api("owner", repository_ids=[other.pk]), 404, 404),
        (Api("owner", scope="read"), 200, 403),
        (Api("admin"), 200, 403),
    ):
        assert {api.get(f"{chat}{part}").status_code for part in ("", "/events", "/diff", "/export")} == {
            reading
        }
        deeds = ("stop", "close", "compact", "resume", "propose", f"cards/{card.pk}/apply")
        assert {api.post(f"{chat}/{deed}").status_code for deed in deeds} == {acting}
    assert Api("admin").get("/chats").json()["items"] == []
    with pytest.raises(ForbiddenError, match="operator role to chat"):
        actions.stop(workshop.run.pk, actor=replace(owner.as_actor(), role=Role.VIEWER))

    api, as_run = Api("owner"), f"/runs/{workshop.run.pk}"
    assert api.get("/runs").json()["items"] == []
    assert not any(api.client.get("/status").json()["runs"].values())
    for refusal in (api.get(as_run), api.post(f"{as_run}/cancel"), api.post(f"{as_run}/message", text="a")):
        assert refusal.status_code == 404 and "is a chat" in refusal.json()["detail"]
    assert "chat" not in Api("approver").get(as_run).json()["detail"]


def test_retention_closes_a_forgotten_chat_and_later_removes_what_was_said(talk, settings):
    settings.FORGEAI_BACKUP = settings.FORGEAI_BACKUP.model_copy(update={"keep_transcripts_days": 30})
    talk.start(FIX, say("Done."), mode="agent", auto_apply=True)
    talk.say()
    prune_transcripts(actor=COMMAND_LINE)
    assert talk.chat.phase == "idle"
    for is_kept in (True, False):
        Run.objects.update(state_since=timezone.now() - timedelta(days=31))
        prune_transcripts(actor=COMMAND_LINE)
        assert talk.chat.phase == "closed"
        assert bool(talk.events("user", "reply", "card")) == talk.chat.cards.exists() == is_kept
