import hashlib
import hmac
import json
from dataclasses import replace
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.utils import timezone

from runs.automation.models import Delivery
from runs.automation.triggers.deliveries import prune_deliveries
from runs.automation.triggers.hooks import secret_of
from runs.automation.triggers.payloads import event_of
from runs.metrics.models import Count
from tests.runs.automation.triggers.conftest import SECRET
from tests.support.runs import make_connected_repository
from tests.support.shared import shared_fixture

OPENED = {"action": "opened", "issue": {"number": 7}, "repository": {"full_name": "Acme/Calc"}}


@pytest.fixture
def repository(db, settings):
    settings.FORGEAI = replace(settings.FORGEAI, webhook_secret=SECRET, secrets=(SECRET,))
    return make_connected_repository()


@pytest.fixture
def send(client, repository):
    def send(payload=OPENED, *, to="github", secret=SECRET, event="issues", id="1"):
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        digest = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        headers = {"X-Hub-Signature-256": f"sha256={digest}", "X-Gitea-Signature": digest}
        headers |= {"X-GitHub-Event": event, "X-GitHub-Delivery": id}
        return client.post(f"/webhooks/{to}", body, "application/json", headers=headers).status_code

    return send


def test_only_a_signed_delivery_is_stored(send, client, settings):
    assert send(secret="another") == 401
    for headers in ({}, {"X-Hub-Signature-256": "sha256=é"}):
        assert client.post("/webhooks/github", OPENED, "application/json", headers=headers).status_code == 401
    assert [send(b"[]"), send(b"{"), send(b"[" * 100_000), send(b" " * (2**20 + 1))] == [400, 400, 400, 413]
    settings.FORGEAI = replace(settings.FORGEAI, webhook_secret="")
    assert send(secret="") == 403
    assert not Delivery.objects.exists()
    assert Count.objects.filter(labels="github,issues,bad_signature").count() == 1


def test_a_replay_under_other_headers_is_one_delivery_unless_it_failed(send):
    assert [send(), send(id="2", event="issue_comment")] == [202, 202]
    for before, after in (("handled", "handled"), ("ignored", "ignored"), ("failed", "waiting")):
        Delivery.objects.update(status=before, due_at=None)
        send()
        assert Delivery.objects.get().status == after


def test_a_hooks_own_secret_speaks_for_its_repository_alone(send, repository):
    other = make_connected_repository("acme/other")
    theirs = secret_of(other.pk)
    assert send(secret=theirs) == send(to=f"github?repository={repository.pk}", secret=theirs) == 401
    assert send(to=f"github?repository={other.pk}", secret=theirs) == send(to="forgejo") == 202
    assert not Delivery.objects.exists()
    send(to=f"github?repository={repository.pk}", secret=secret_of(repository.pk))
    assert Delivery.objects.get().repository == repository


def test_a_burst_is_not_taken_for_a_persons_writes(send, settings):
    settings.FORGEAI_ACCESS = settings.FORGEAI_ACCESS.model_copy(update={"writes_per_minute": 1})
    assert [send(), send()] == [202, 202]


def test_what_is_stored_is_redacted_and_pruned_once_handled(send):
    payload = OPENED | {"issue": {"number": 7, "body": f"a\0 {SECRET}"}}
    send(urlencode({"payload": json.dumps(payload)}).encode())
    assert Delivery.objects.get().event["body"] == "a\N{REPLACEMENT CHARACTER} [REDACTED]"
    for due_at, days, left in ((timezone.now(), 15, 1), (None, 13, 1), (None, 15, 0)):
        Delivery.objects.update(due_at=due_at, received_at=timezone.now() - timedelta(days=days))
        prune_deliveries()
        assert Delivery.objects.count() == left


@pytest.mark.parametrize(
    ("name", "kind", "is_pull"),
    [
        ("issues.opened", "opened", False),
        ("issues.labeled", "labelled", False),
        ("issue_comment.created", "commented", False),
        ("pull_request.closed", "changed", True),
        ("pull_request_review.submitted", "reviewed", True),
        ("pull_request_review_comment.created", "reviewed", True),
        ("check_suite.completed", "checked", True),
    ],
)
def test_githubs_own_examples_are_read(name, kind, is_pull):
    event = event_of(json.loads(shared_fixture(f"github/webhooks/{name}.json").read_text()))
    assert (event.kind, event.is_pull, event.sender) == (kind, is_pull, "Codertocat")
    assert event.number
