from dataclasses import dataclass

import pytest
from django.utils import timezone

from runs.automation.pulls.watching import watch_pulls
from runs.core import jobs
from runs.core.models import Run, Thread
from runs.pipeline.answers import answer_job
from runs.repos.automation.triggers import Triggers
from tests.runs.automation.conftest import FILES, ForgeWorkshop
from tests.support import calculator
from tests.support.forge_people import Person
from tests.support.model_server import call
from tests.support.runs import make_user
from tests.support.waiting import wait_until

on_github = pytest.mark.parametrize("hosted", ["github"], indirect=True)
WRITE_NOTES = call("write_file", path="notes.txt", content="Adds.\n")


@dataclass
class Opened:
    """Our draft pull request, number 1, and Ann, who has write access."""

    shop: ForgeWorkshop
    first: Run
    ann: Person

    @property
    def branch(self):
        return self.first.revision.branch

    @property
    def head(self):
        return self.shop.refs()[self.branch]

    @property
    def thread(self):
        return Thread.objects.get(pull_number=1)

    def look(self):
        """Returns the follow-ups so far."""
        Thread.objects.update(pull_due_at=timezone.now())
        watch_pulls()
        assert self.thread.pull_problem == ""
        return list(Run.objects.exclude(continued_branch="").order_by("pk"))

    def push(self, files):
        self.ann.push(self.branch, files, parent=self.branch)
        wait_until(lambda: self.ann.pull(1)["head"]["sha"] == self.head, "the forge to see the push")
        return self.head

    def work_on(self, run):
        self.shop.model.script = calculator.script([WRITE_NOTES, calculator.FINISH])
        self.shop.run = run
        return self.shop.work()

    def our_comments(self):
        return [each["body"] for each in self.ann.comments(1) if "<!-- forgeai:follow-up" in each["body"]]

    def user(self, name, role):
        return make_user(name, role, self.first.repository)


def open_pull(shop, coder=(calculator.FIX,), files=FILES):
    shop.start_untested(calculator.script([*coder, calculator.FINISH]), files=files)
    first = shop.publish()
    assert first.state == "completed", first.reason
    shop.set(Triggers, enabled=True, owner=shop.person.username, writers=["ann"])
    return Opened(shop, first, shop.hosted.person())


@pytest.fixture
def opened(forge_shop, monkeypatch):
    monkeypatch.setattr(jobs, "wake_worker_for_job", answer_job)
    return open_pull(forge_shop)
