import json

import pytest

from runs.audit.models import AuditEntry
from runs.core.models import Approval, Event, Turn
from runs.providers import Reply, ToolCall, UserTurn
from tests.support.runs import make_reviewable_run, make_revision

pytestmark = pytest.mark.postgresql

SECRET = "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0iL2oR4"
TOKEN = f"ghp_{SECRET}"


def exported(client, run):
    text = b"".join(client.read(f"/runs/{run.pk}/export").streaming_content).decode()
    return text, [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]


def store(run, *turns):
    for number, turn in enumerate(turns):
        body = json.dumps(turn.model_dump())
        Turn.objects.create(run=run, conversation="coder", number=number, stage=1, body=body)


def test_an_export_holds_the_whole_run_and_is_audited(reviewable, cast, api_as):
    Event.objects.bulk_create(Event(run=reviewable, number=n, kind="note", text=n) for n in range(2, 251))
    store(reviewable, UserTurn(text="Fix add"))
    Approval.objects.create(revision=make_revision(reviewable), approver=cast["approver"])
    _, lines = exported(api_as("viewer"), reviewable)
    assert (lines[0]["format"], lines[0]["version"], lines[1]["id"]) == ("forgeai.run", 1, reviewable.pk)
    assert [line["number"] for line in lines if line["type"] == "event"] == list(range(1, 251))
    assert [line["type"] for line in lines[252:]] == [
        "turn",
        *("revision", "evidence") * 2,
        "approval",
        "end",
    ]
    assert "+    return a + b" in lines[253]["diff"]
    assert (lines[-2]["revision"], lines[-2]["approver"], lines[-1]["lines"]) == (2, "approver", len(lines))
    assert AuditEntry.objects.get(action="run.exported", run_id=reviewable.pk).actor == "viewer"


def test_no_secret_leaves_in_an_export(repository, cast, api_as):
    key = f"+-----BEGIN PRIVATE KEY-----\n+{SECRET * 2}\n+{SECRET}\n+-----END PRIVATE KEY-----\n"
    run = make_reviewable_run(repository, cast["owner"], diff=f"+'{TOKEN}'\n{key}\xff".encode("latin-1"))
    escaped = json.dumps({"content": f"first\n{TOKEN}"}).replace("ghp", "\\u0067hp")
    arguments = (escaped, escaped[:-2], '{"n": [NaN, 1e999]}', "[" * 5000, "[" * 300 + "]" * 300)
    calls = tuple(ToolCall(id="1", name="write_file", arguments=each) for each in arguments)
    reply = Reply(stop="tool_use", text=TOKEN, calls=calls, blocks=({"arguments": escaped},))
    store(run, reply, UserTurn(text=f"ghp_\x1b[1m{SECRET}"))
    text, lines = exported(api_as("viewer"), run)
    assert SECRET[:12] not in text
    first = next(line for line in lines if line["type"] == "turn")["calls"][0]
    assert first["arguments"] == {"content": "first\n[REDACTED]"}
