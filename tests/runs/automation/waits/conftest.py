"""Issues that people open, and a worker's rounds, one at a time."""

import pytest
from django.utils import timezone

from runs.automation.models import StatusReport, Watch
from runs.automation.status.reporting import report_status
from runs.automation.triggers.request import WorkRequest
from runs.automation.triggers.starting import start_work
from runs.automation.waits.watching import watch_waits
from runs.core.models import Run
from runs.pipeline.runner import advance_run
from tests.runs.automation.conftest import FILES
from tests.support import calculator

on_github = pytest.mark.parametrize("hosted", ["github"], indirect=True)


class Desk:
    def __init__(self, shop, files):
        self.shop, self.server = shop, shop.hosted.server
        shop.connect(files)
        shop.model.script = calculator.script([calculator.FIX, calculator.FINISH])
        self.ann = shop.hosted.person("ann")

    def queue(self, number):
        issue = self.ann.issue(number)
        request = WorkRequest(number, issue["title"], issue["body"] or "")
        return start_work(self.shop.repository, request, actor=self.shop.actor)

    def start(self, body="", title="Fix add"):
        return self.work(self.queue(self.ann.open_issue(title, body)))

    def work(self, run):
        advance_run(run.pk)
        return fresh(run)

    def poll(self):
        Watch.objects.exclude(due_at=None).update(due_at=timezone.now(), claimed_until=timezone.now())
        watch_waits()

    def status(self, number):
        """After any wait for the forge is over."""
        StatusReport.objects.update(claimed_until=timezone.now())
        report_status()
        [ours] = [each["body"] for each in self.ann.comments(number) if "forgeai:status" in each["body"]]
        return ours


def fresh(run):
    return Run.objects.get(pk=run.pk)


def waits(run):
    return {hold.number: hold.remark for hold in run.holds.filter(overridden=False)}


def told(run):
    return "\n".join(run.events.order_by("number").values_list("text", flat=True))


@pytest.fixture
def desk(forge_shop):
    return Desk(forge_shop, FILES)
