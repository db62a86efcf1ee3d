import email
import email.policy
import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller
from django.utils import timezone

from forgeai.accounts.models import User
from forgeai.cli import main, notices
from forgeai.config import WORKER_ONLY_VARIABLES, ConfigError, load_config
from forgeai.notices import outbox
from forgeai.notices.models import Notice
from runs.automation.models import Proposal
from runs.core import actions
from runs.core.models import Run
from runs.repos.models import Grant
from tests.support.runs import make_run
from tests.support.waiting import free_port

HOOK = "/services/T0/B0/0f9e8d7c6b5a4321"


class Recipients:
    """A mail server and a chat service."""

    def __init__(self):
        self.mails, self.posts, self.status = [], [], 200

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def mailed(self):
        return sorted(mail["To"].partition("@")[0] for mail in self.mails)


@pytest.fixture
def told(settings, cast):
    recipients = Recipients()

    class Chat(BaseHTTPRequestHandler):
        def do_POST(self):
            recipients.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(recipients.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    mail = Controller(recipients, "127.0.0.1", free_port(), server_hostname="localhost")
    mail.start()
    with HTTPServer(("127.0.0.1", 0), Chat) as chat:
        threading.Thread(target=chat.serve_forever, args=(0.01,), daemon=True).start()
        recipients.variables = {
            "FORGEAI_SMTP_URL": f"smtp+plain://127.0.0.1:{mail.port}",
            "FORGEAI_EMAIL_FROM": "ForgeAI <forgeai@example.com>",
            "FORGEAI_SLACK_WEBHOOK_URL": f"http://127.0.0.1:{chat.server_port}{HOOK}",
        }
        settings.FORGEAI_NOTICES = load_config(recipients.variables).variables
        for name in cast:
            User.objects.filter(username=name).update(email=f"{name}@example.com")
        yield recipients
        chat.shutdown()
    mail.stop()


def send_what_is_left():
    Notice.objects.update(due_at=timezone.now())
    outbox.send_notices()


@pytest.mark.parametrize(
    ("state", "people"),
    [
        ("awaiting_publish_approval", ["admin", "approver"]),
        ("awaiting_input", ["owner"]),
        ("paused", ["admin", "owner"]),
        ("failed", ["owner"]),
    ],
)
def test_those_whom_a_run_needs_are_told_once(told, repository, cast, state, people):
    run = make_run(repository, cast["owner"], state)
    outbox.send_notices()
    send_what_is_left()
    assert told.mailed() == people
    assert [post.startswith(f"Run {run.pk} ") for post in told.posts] == [True]

    Run.objects.update(state_since=timezone.now())
    outbox.send_notices()
    assert len(told.posts) == 2


def test_a_product_managers_question_is_told(told, repository, cast):
    make_run(repository, cast["owner"], "awaiting_input", kind="answer")
    outbox.send_notices()
    assert told.mailed() == ["owner"]


def test_proposals_that_a_run_leaves_undecided_are_told_once(told, repository, cast):
    waiting, _ = runs = [make_run(repository, cast["owner"], "completed", kind="answer") for _ in range(2)]
    for run, status in zip(runs, ("open", "done"), strict=True):
        for key in "ab":
            Proposal.objects.create(run=run, repository=repository, key=key, kind="issue", status=status)
    outbox.send_notices()
    send_what_is_left()
    assert told.mailed() == ["admin", "approver", "owner"]
    assert [post.startswith(f"Run {waiting.pk} has proposals") for post in told.posts] == [True]


def test_nobody_is_told_of_what_needs_nobody(told, repository, cast):
    make_run(repository, cast["owner"], "coding")
    make_run(repository, cast["owner"], "paused", resume_at=timezone.now())
    make_run(repository, cast["owner"], "failed", state_since=timezone.now() - timedelta(days=2))
    outbox.send_notices()
    assert (told.mails, told.posts) == ([], [])


@pytest.mark.parametrize("change", [{"is_active": False}, {"wants_notices": False}, None])
def test_who_has_left_opted_out_or_lost_access_gets_no_waiting_notice(told, reviewable, cast, change):
    outbox.address_notices(reviewable)
    if change:
        User.objects.filter(username="approver").update(**change)
    else:
        Grant.objects.filter(user=cast["approver"]).delete()
    outbox.send_notices()
    assert told.mailed() == ["admin"]


def test_a_decided_run_is_no_news(told, reviewable, cast):
    outbox.address_notices(reviewable)
    actions.reject(reviewable.pk, actor=cast["admin"].as_actor())
    outbox.send_notices()
    assert (told.mails, told.posts, Notice.objects.count()) == ([], [], 0)


def test_two_workers_send_one_notice(told, reviewable):
    for _ in range(2):
        outbox.address_notices(reviewable)
    told.status = 500
    for notice in [Notice.objects.get(recipient=None) for _ in range(2)]:
        outbox.deliver(notice)
    assert len(told.posts) == 1


def test_the_task_stays_text(told, repository, cast):
    task = "<!channel> @here <https://evil.example|ok> `x` & <#C1>\rBcc: eve@example.com\u2028"
    make_run(repository, cast["owner"], "failed", task=task)
    outbox.send_notices()
    (post,), (mail,) = told.posts, told.mails
    assert [mark for mark in ("<", ">", "@here", "https://") if mark in post] == []
    assert (post.count("`"), mail["Bcc"], "https://" in mail.get_content()) == (4, None, False)


def test_a_failing_channel_is_retried_then_reported_and_holds_up_no_other(told, reviewable):
    told.status = 500
    outbox.send_notices()
    outbox.send_notices()
    assert (len(told.posts), told.mailed()) == (1, ["admin", "approver"])
    for _ in range(6):
        send_what_is_left()
    assert (len(told.posts), len(told.mails)) == (5, 2)
    assert "chat notice could not be delivered" in reviewable.events.last().text


def test_smtp_never_falls_back_to_the_clear(told, settings, reviewable):
    url = told.variables["FORGEAI_SMTP_URL"].replace("+plain", "")
    settings.FORGEAI_NOTICES = load_config(told.variables | {"FORGEAI_SMTP_URL": url}).variables
    outbox.send_notices()
    assert (told.mails, Notice.objects.count()) == ([], 2)


def test_the_test_command_names_what_is_wrong(told, monkeypatch, capsys):
    monkeypatch.setattr(notices, "start_django", lambda: None)
    for name, value in told.variables.items():
        monkeypatch.setenv(name, value)
    assert (main(["notices", "test", "--to", "me@example.com"]), told.mailed()) == (0, ["me"])
    told.status = 404
    assert main(["notices", "test"]) == 1
    assert "status 404" in (said := capsys.readouterr().err) and HOOK not in said


def test_the_channels_are_secrets_of_the_worker():
    given = {
        "FORGEAI_SMTP_URL": "smtps://me%40x:long%2Fpassword-123@mail.example",
        "FORGEAI_SLACK_WEBHOOK_URL": f"https://chat.example{HOOK}",
    }
    assert all(name in WORKER_ONLY_VARIABLES for name in given)
    assert {"long/password-123", HOOK} <= set(load_config(given | {"FORGEAI_EMAIL_FROM": "a@b"}).secrets)


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("SMTP_URL", "mail.example:25", "SMTP_URL"),
        ("SMTP_URL", "smtp://me:hunter/2@mail.example", "SMTP_URL"),
        ("SMTP_URL", "smtp+plain://me:hunter@mail.example", "SMTP_URL"),
        ("SMTP_URL", "smtp://mail.example", "EMAIL_FROM"),
        ("SLACK_WEBHOOK_URL", "hooks.example/hunter", "SLACK_WEBHOOK_URL"),
    ],
)
def test_a_bad_setting_stops_the_start(name, value, named):
    with pytest.raises(ConfigError, match=f"FORGEAI_{named}") as refusal:
        load_config({f"FORGEAI_{name}": value})
    assert "hunter" not in str(refusal.value)
