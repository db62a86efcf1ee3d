"""The pipeline's workshop, on a repository that lives on a forge."""

from dataclasses import dataclass, replace

import pytest

from runs.core import actions
from runs.core.actions.automation import change_section
from runs.core.models import Run
from runs.core.states import ACTIVE
from runs.repos.models import Repository
from tests.runs.pipeline.conftest import Workshop
from tests.runs.pipeline.conftest import sandbox as sandbox
from tests.runs.pipeline.conftest import workshop as workshop
from tests.support import calculator
from tests.support.forges import Hosted

# With no tests, so that no container starts, and too much to be taken for an empty repository.
FILES = {"calc.py": calculator.CODE, "units.py": "METRE = 1\n", "README.md": "# Calc\n"}


@dataclass
class ForgeWorkshop(Workshop):
    hosted: Hosted | None = None

    def connect(self, files=FILES, **settings):
        if not self.hosted.name:
            self.hosted.create(files)
            facts = {"kind": self.hosted.server.kind, "source": self.hosted.url, "name": self.hosted.name}
            Repository.objects.create(pk=1, default_branch="main", **facts)
        return actions.update_repository(1, **settings, actor=self.actor)

    @property
    def repository(self):
        return Repository.objects.get(pk=1)

    def set(self, section, **changes):
        return change_section(1, section, changes, actor=self.actor)

    def work_on_all(self):
        for run in Run.objects.filter(state__in=ACTIVE).order_by("pk"):
            self.run = run
            self.work()

    def publish(self):
        self.approve()
        return self.work()

    def refs(self):
        return {
            ref.removeprefix("refs/heads/"): id
            for ref, id in self.hosted.server.refs(self.hosted.name).items()
        }


@pytest.fixture
def forge_shop(workshop, hosted, settings):
    settings.FORGEAI = replace(settings.FORGEAI, forge_accounts=(hosted.account,))
    return ForgeWorkshop(workshop.model, workshop.person, workshop.remote, hosted=hosted)
