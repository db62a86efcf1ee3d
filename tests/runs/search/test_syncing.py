import shutil
import time
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from forgeai.backup.dumping import table_records
from runs.core.actions.automation import change_section
from runs.core.actions.repository_rules import set_repository_rules
from runs.pipeline.leases import LeaseKeeper
from runs.repos.automation.search import Search
from runs.search import actions, corpus, files, searching, syncing
from runs.search.digests import Digest
from runs.search.models import Index, IndexedBlob
from runs.search.schedule import plan_syncs
from runs.search.words import term_of
from tests.runs.search.conftest import FILES, SECRET
from tests.support.repositories import Symlink, commit_files

TAX = FILES["shop/tax.py"]
LONG_AGO = timezone.now() - timedelta(days=1)


def hide(project, *paths):
    set_repository_rules(project.repository.pk, hidden_paths=paths, actor=project.admin)


def switch_off(project):
    change_section(project.repository.pk, Search, {"automatic": False}, actor=project.admin)


@pytest.mark.postgresql
def test_a_sync_reads_only_new_blobs_and_drops_old_ones(connect):
    project = connect()
    assert (project.index.state, project.do_chores().state, project.index.new_files) == ("never", "ready", 3)

    moved = {"shop/tax.py": None, "tax.py": TAX, "net/uploads.py": "def resend_parcel(): ...\n"}
    commit = commit_files(project.remote, moved)
    assert project.do_chores().commit != commit
    Index.objects.update(checked_at=LONG_AGO)
    index = project.do_chores()

    assert (index.commit, index.new_files, index.files, index.passages) == (commit, 1, 3, 3)
    assert not project.holds(FILES["net/uploads.py"])
    assert project.paths_for("resending parcels") == ["net/uploads.py"]


def test_with_nothing_new_it_opens_no_store_and_idles_on_few_queries(
    connect, settings, django_assert_num_queries
):
    project = connect()
    synced_at = project.do_chores().synced_at
    shutil.rmtree(stores := settings.FORGEAI.data_dir / "git")
    Index.objects.update(checked_at=LONG_AGO)

    index = project.do_chores()

    assert (index.synced_at, index.checked_at > synced_at, stores.exists()) == (synced_at, True, False)
    with django_assert_num_queries(3):
        project.do_chores()


def test_switched_off_it_syncs_only_when_asked(connect, settings):
    project, other = connect(), connect(name="other")
    switch_off(project)
    usual, settings.FORGEAI = settings.FORGEAI, replace(settings.FORGEAI, search_sync_seconds=0)
    assert other.do_chores().state == "never"
    settings.FORGEAI = usual

    assert (project.do_chores().state, other.index.state) == ("never", "ready")
    assert project.sync().state == "ready"


@pytest.mark.parametrize("is_hidden", [False, True])
def test_switching_off_ends_a_first_sync_that_nobody_asked_for(connect, monkeypatch, is_hidden):
    project = connect()
    monkeypatch.setattr(syncing, "TURN_SECONDS", -1)
    plan_syncs()
    with pytest.raises(syncing.TurnOverError):
        syncing.Sync(syncing.claim_next()).run()
    Index.objects.update(lease_until=LONG_AGO)
    switch_off(project)
    if is_hidden:
        hide(project, "net/")
    monkeypatch.setattr(syncing, "default_branch", None)

    index = project.do_chores()

    assert (index.state, index.due_at, IndexedBlob.objects.count()) == ("never", None, 0 if is_hidden else 1)


def test_a_worker_with_an_empty_disk_uses_the_index(connect, settings, tmp_path, monkeypatch):
    project = connect()
    commit = project.sync().commit
    commit_files(project.remote, {"later.py": "x = 1\n"})
    settings.FORGEAI = replace(settings.FORGEAI, data_dir=tmp_path / "elsewhere")
    monkeypatch.setattr(Digest, "of", None)

    results = project.search("charging a card")

    assert (results.commit, results.items[0].name, results.ranking) == (commit, "Charge", "keywords")
    assert "Ranked by keywords alone. No embedding model is set." in results.notice


def test_no_secret_and_no_unreadable_file_is_held_or_found(connect):
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + "/okapi/1" * 8 + "\n-----END RSA PRIVATE KEY-----\n"
    added = {".env": "narwhal=1\n", "conf.py": f"login = '{SECRET}'\n{key}", "link": Symlink("narwhal")}
    project = connect(FILES | added | {".env.local": TAX})
    project.sync()

    assert not project.holds(added[".env"])
    spans = b"".join(map(bytes, IndexedBlob.objects.values_list("spans", flat=True)))
    assert [word for word in ("login", "zebracorn", "okapi", "narwhal") if term_of(word) in spans] == [
        "login"
    ]
    assert project.paths_for("narwhal zebracorn okapi") == []
    assert project.search("login").items[0].text.startswith("login = '[REDACTED]'")
    assert project.paths_for("vat") == ["shop/tax.py"]


def test_a_hidden_path_leaves_results_at_once_and_the_index_even_with_syncs_off(connect):
    project = connect(FILES | {"copy.py": TAX})
    commit = project.sync().commit
    switch_off(project)
    commit_files(project.remote, {"later.py": "x = 1\n"})
    assert len(project.paths_for("vat card")) == 3

    hide(project, "shop/")

    assert project.paths_for("vat card") == ["copy.py"]
    assert project.do_chores().commit == commit
    assert (project.holds(FILES["shop/pay.go"]), project.holds(TAX)) == (False, True)


def test_where_hidden_blobs_cannot_be_told_apart_all_go(connect, settings):
    project = connect()
    project.sync()
    shutil.rmtree(settings.FORGEAI.data_dir / "git")
    shutil.rmtree(project.remote)
    assert (project.sync().state, project.holds(TAX)) == ("failed", True)

    hide(project, "shop/")

    assert str(project.remote) in project.do_chores().error
    assert not IndexedBlob.objects.exists()


@pytest.mark.parametrize("event", ["hidden", "taken over"])
def test_a_sync_that_is_overtaken_stores_nothing(connect, monkeypatch, event):
    project = connect()
    actions.request_sync(project.repository.pk, actor=project.admin)
    sync, hold = syncing.Sync(syncing.claim_next()), syncing.Sync.hold
    assert syncing.claim_next() is None

    def hold_late(*arguments):
        hide(project, "shop/") if event == "hidden" else Index.objects.update(lease="another")
        hold(*arguments)

    monkeypatch.setattr(syncing.Sync, "hold", hold_late)
    with pytest.raises(syncing.TurnOverError):
        sync.run()

    assert not IndexedBlob.objects.exists()


def test_a_killed_sync_shows_its_progress_and_goes_on_from_there(connect, monkeypatch):
    project = connect()
    monkeypatch.setattr(syncing, "TURN_SECONDS", -1)
    assert actions.request_sync(project.repository.pk, actor=project.admin).state == "queued"
    with pytest.raises(syncing.TurnOverError):
        syncing.Sync(syncing.claim_next()).run()
    index = project.index
    assert (index.state, index.phase, index.done, index.total) == ("syncing", "reading", 1, 3)

    Index.objects.update(lease_until=LONG_AGO)

    assert (project.do_chores().state, project.index.new_files) == ("ready", 3)


def test_a_request_during_a_sync_gets_a_sync_of_its_own(connect):
    project = connect()
    actions.request_sync(project.repository.pk, actor=project.admin)
    claimed = syncing.claim_next()
    actions.request_sync(project.repository.pk, actor=project.admin)

    syncing.Sync(claimed).run()

    assert project.index.state == "queued" and project.index.due_at


def test_a_sync_rests_only_while_its_worker_has_a_run(connect, monkeypatch):
    rests = []
    monkeypatch.setattr(syncing, "time", SimpleNamespace(monotonic=time.monotonic, sleep=rests.append))
    monkeypatch.setattr(syncing, "keeper", keeper := LeaseKeeper())
    connect().sync()
    assert rests == []

    keeper.leases["a run"] = None
    connect(name="other").sync()

    assert len(rests) == len(FILES)


def test_repositories_share_nothing(connect):
    project, other = connect(), connect({"bill.py": TAX}, name="other")
    project.sync()
    assert other.paths_for("vat card upload") == ["bill.py"]

    other.sync()

    assert IndexedBlob.objects.count() == 4


def test_a_search_says_what_it_left_out(connect, monkeypatch):
    project = connect()
    monkeypatch.setattr(corpus, "READING_SECONDS", -1)
    monkeypatch.setattr(files, "MAX_FILES", 2)

    first, second = (project.search("card").notice for _ in range(2))

    assert "too large to search whole: 1 files are left out" in first
    assert "1 of 2 files are not read yet" in first and "not read yet" not in second


def test_hits_come_without_names_once_naming_has_taken_too_long(connect, monkeypatch):
    monkeypatch.setattr(searching, "NAMING_SECONDS", -1)

    assert [(hit.path, hit.name) for hit in connect().search("card").items] == [("shop/pay.go", "")]


def test_a_backup_leaves_the_index_out(connect):
    connect().sync()

    tables = [record["table"] for record in table_records() if isinstance(record, dict)]

    assert "repos_repository" in tables
    assert [table for table in tables if table.startswith("search_")] == []
