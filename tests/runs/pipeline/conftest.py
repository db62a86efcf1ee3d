"""The pipeline in this process, with real git and Docker, and a model stand-in reached through its SDK."""

import threading
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from django.db import connection

from forgeai.accounts.models import User
from policy import Redactor
from runs.audit.models import AuditEntry
from runs.core import actions
from runs.core.evidence import Evidence
from runs.core.models import Run
from runs.core.setup_report import SetupReport
from runs.pipeline import services
from runs.pipeline.runner import advance_run
from runs.repos.models import Repository
from sandbox import ProjectSandbox, Sandbox
from tests.support import calculator
from tests.support.docker import shared_settings
from tests.support.model_server import ModelServer
from tests.support.repositories import git, make_repository
from tests.support.runs import make_user

REGISTERED_SECRET = "registered-" + "0f9e8d7c6b5a4321"


@pytest.fixture(scope="session")
def sandbox():
    """One for all these tests, so that pytest is installed into it just once."""
    with shared_settings() as settings, closing(Sandbox(settings, Redactor([REGISTERED_SECRET]))) as shared:
        yield shared


@dataclass
class Workshop:
    model: ModelServer
    person: User
    remote: Path
    run: Run | None = None

    @property
    def actor(self):
        return self.person.as_actor()

    def connect(self, files=calculator.FILES, **settings):
        if not self.remote.exists():
            make_repository(self.remote, files)
        repository, _ = Repository.objects.get_or_create(
            pk=1, kind="local", source=str(self.remote), name="calc"
        )
        return actions.update_repository(repository.pk, **settings, actor=self.actor)

    def check_setup(self, files=calculator.FILES, **settings):
        self.run = actions.check_setup(self.connect(files, **settings).pk, actor=self.actor)
        return SetupReport.model_validate(self.work().setup_report)

    def queue(self, script=None, *, files=calculator.FILES, project=None, task="Fix add", **options):
        self.model.script = script or calculator.script()
        repository = self.connect(files, **project or {})
        self.run = actions.start_run(repository.pk, task, actor=self.actor, **options)
        return self.run

    def work(self):
        advance_run(self.run.pk)
        return self.reload()

    def work_in_background(self):
        def work():
            advance_run(self.run.pk)
            connection.close()

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    def reload(self):
        self.run = Run.objects.get(pk=self.run.pk)
        return self.run

    def start(self, script=None, **options):
        self.queue(script, **options)
        return self.work()

    def start_untested(self, script=None, **options):
        """For what does not depend on tests: a project with none starts no container."""
        script = script or calculator.script([calculator.FIX, calculator.FINISH])
        return self.start(script, **{"files": {"calc.py": calculator.CODE}} | options)

    def approve(self):
        commit = self.reload().revision.commit
        actions.approve(self.run.pk, commit=commit, override_reason="I have read it.", actor=self.actor)

    def evidence(self):
        assert self.run.revision, self.run.reason
        return Evidence.model_validate(self.run.revision.evidence)

    def states(self):
        return [event.data["state"] for event in self.run.events.filter(kind="state").order_by("number")]

    def asked(self, role):
        return [seen for seen in self.model.requests if seen.role == role]

    def refs(self):
        listing = git(self.remote, "for-each-ref", "--format=%(refname:short) %(objectname)")
        return dict(line.split() for line in listing.splitlines())

    def audited(self, action):
        return list(AuditEntry.objects.filter(action=action))

    def everything_stored_or_sent(self):
        tables = connection.introspection.table_names()
        with connection.cursor() as cursor:
            rows = [repr(cursor.execute(f'SELECT * FROM "{table}"').fetchall()) for table in tables]
        return "\n".join([*rows, *(seen.raw.decode() for seen in self.model.requests)])


@pytest.fixture
def workshop(transactional_db, settings, tmp_path, sandbox, monkeypatch, request):
    monkeypatch.setattr(services, "shared_sandbox", lambda: sandbox)
    if not request.node.get_closest_marker("starts_ahead"):
        # A run starts four containers while its coder works, and most of these runs need only one or two.
        monkeypatch.setattr(ProjectSandbox, "anticipate", lambda *_: None)
    with ModelServer(None, thinking=True) as model:
        settings.FORGEAI = replace(
            settings.FORGEAI,
            data_dir=tmp_path / "data",
            local_repo_roots=(tmp_path.resolve(),),
            model=model.model(),
            endpoints={"anthropic": model.endpoint()},
            secrets=(model.key, REGISTERED_SECRET),
        )
        yield Workshop(model, make_user("admin", "admin"), tmp_path.resolve() / "calc")
        assert model.refusals == []
