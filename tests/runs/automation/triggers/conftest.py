"""A forge whose real webhooks are caught on loopback, so that a test decides when each one arrives."""

from dataclasses import replace

import pytest
from django.test import Client

from runs.automation.models import Delivery
from runs.automation.triggers import hooks, listening
from runs.core import jobs
from runs.pipeline.answers import answer_job
from runs.repos.automation.triggers import Triggers
from tests.support.loopback_server import LoopbackServer
from tests.support.shared import shared_fixture
from tests.support.waiting import wait_until

SECRET = "the-secret-of-all-webhooks"
on_github = pytest.mark.parametrize("hosted", ["github"], indirect=True)


class Mailbox(LoopbackServer):
    def __init__(self):
        self.letters = []

    def answer(self, exchange):
        headers = {name: value for name, value in exchange.headers.items() if name.lower().startswith("x-")}
        self.letters.append((exchange.path, exchange.body, headers))
        exchange.send(202, b"{}")


class Wire:
    def __init__(self, shop, mailbox):
        self.shop, self.mailbox, self.client, self.read = shop, mailbox, Client(), 0

    def post(self, path, body, headers):
        return self.client.post(path, body, "application/json", headers=headers)

    def caught(self):
        if self.shop.hosted.server.kind == "github":
            self.shop.hosted.server.repository(self.shop.hosted.name).courier.wait()
        new = self.mailbox.letters[self.read :]
        self.read += len(new)
        return new

    def deliver(self):
        for letter in self.caught():
            assert self.post(*letter).status_code == 202

    def work(self):
        for repository_id in listening.with_work().values_list("pk", flat=True):
            listening.serve(repository_id, listening.claim(repository_id))

    def settle(self):
        """What came of the latest delivery."""
        self.deliver()
        self.work()
        return Delivery.objects.order_by("pk").values_list("outcome", flat=True).last()

    def until(self, outcome):
        def came():
            self.settle()
            return Delivery.objects.filter(outcome__contains=outcome).exists()

        wait_until(came, lambda: f"{outcome} in {list(Delivery.objects.values_list('name', 'outcome'))}")


@pytest.fixture
def unhooked(forge_shop, settings, monkeypatch):
    monkeypatch.setattr(jobs, "wake_worker_for_job", answer_job)
    forge_shop.connect({"calc.py": "def add(a, b):\n    return a - b\n"})
    forge_shop.set(Triggers, enabled=True, owner="admin")
    with Mailbox() as mailbox:
        settings.FORGEAI = replace(settings.FORGEAI, public_url=mailbox.url, webhook_secret=SECRET)
        yield Wire(forge_shop, mailbox)


@pytest.fixture
def wire(unhooked, hosted):
    if hosted.server.kind == "github":
        shared_fixture("github/webhooks/ping.json")
    hosted.server.make_bot_admin(hosted.name)
    hooks.set_hook(1, installed=True, actor=unhooked.shop.actor)
    unhooked.caught()
    return unhooked


@pytest.fixture
def ann(unhooked, hosted):
    return hosted.person("ann")
