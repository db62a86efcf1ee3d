from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from runs.audit.actors import Actor
from runs.core import jobs
from runs.pipeline.answers import answer_job
from runs.repos.models import Repository
from runs.search import actions, corpus
from runs.search.models import IndexedBlob
from runs.search.schedule import plan_syncs
from runs.search.syncing import sync_indexes
from sandbox.workspace.objects import id_of
from tests.support.repositories import make_repository
from tests.support.runs import make_user

SECRET = "registered-" + "zebracorn0f9e8d7c6b5a4321"
FILES = {
    "net/uploads.py": "def retry_upload(send):\n    # Waits longer after each failure.\n    return send()\n",
    "shop/tax.py": "def vat_of(price):\n    return price // 5\n",
    "shop/pay.go": "func (w *Wallet) Charge(card string) {\n\tbank.Debit(card)\n}\n",
}


@dataclass
class Project:
    repository: Repository
    remote: Path
    admin: Actor

    @property
    def index(self):
        return actions.index_of(self.repository)

    def sync(self):
        actions.request_sync(self.repository.pk, actor=self.admin)
        sync_indexes()
        return self.index

    def do_chores(self):
        plan_syncs()
        sync_indexes()
        return self.index

    def search(self, query):
        return actions.search(self.repository.pk, query, actor=self.admin)

    def paths_for(self, query):
        return [hit.path for hit in self.search(query).items]

    def holds(self, text):
        blobs = IndexedBlob.objects.filter(repository=self.repository)
        return blobs.filter(key__startswith=id_of("blob", text.encode())).exists()


@pytest.fixture(autouse=True)
def nothing_remembered(monkeypatch):
    monkeypatch.setattr(corpus, "remembered", corpus.Remembered())


@pytest.fixture
def connect(db, settings, tmp_path, monkeypatch):
    """This thread is the worker too."""
    monkeypatch.setattr(jobs, "wake_worker_for_job", answer_job)
    places = {"data_dir": tmp_path / "data", "local_repo_roots": (tmp_path.resolve(),)}
    settings.FORGEAI = replace(settings.FORGEAI, secrets=(SECRET,), **places)
    admin = make_user("admin", "admin").as_actor()

    def connect(files=FILES, name="shop"):
        remote = make_repository(tmp_path.resolve() / name, files, bare=True)
        details = {"kind": "local", "source": str(remote), "name": name, "default_branch": "main"}
        return Project(Repository.objects.create(**details), remote, admin)

    return connect
