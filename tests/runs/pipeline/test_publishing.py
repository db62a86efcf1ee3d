import shutil
from dataclasses import replace

import pytest

from runs.core.models import ChangedFile, Revision, Run
from runs.forges.local import LocalForge
from runs.pipeline.stages import publishing
from runs.repos.models import Repository
from sandbox.workspace import remote_head
from tests.support.repositories import commit_files, git


def refused(workshop):
    before = workshop.refs()
    run = workshop.work()
    assert (run.state, run.left_state) == ("paused", "publishing")
    assert workshop.refs() == before
    return run.reason


def test_a_worker_with_an_empty_disk_publishes_the_very_commit_that_was_approved(workshop, settings):
    run = workshop.start_untested()
    workshop.approve()
    shutil.rmtree(settings.FORGEAI.data_dir / "git")
    moved_on = commit_files(workshop.remote, {"later.txt": "x"})

    assert workshop.work().state == "completed"
    assert workshop.refs() == {"main": moved_on, run.revision.branch: run.revision.commit}


def test_a_run_put_into_publishing_without_an_approval_pushes_nothing(workshop):
    workshop.start_untested()
    Run.objects.update(state="publishing")
    assert "fault of its own" in refused(workshop)


def test_edits_altered_after_the_approval_are_not_pushed(workshop):
    workshop.start_untested()
    workshop.approve()
    ChangedFile.objects.update(content=b"import os\n")
    assert "fault of its own" in refused(workshop)


def test_a_commit_message_altered_after_the_approval_is_not_pushed(workshop):
    workshop.start_untested()
    workshop.approve()
    Revision.objects.update(message="Something else\n")
    assert "fault of its own" in refused(workshop)


def test_only_a_branch_of_our_own_is_ever_pushed(workshop):
    workshop.start_untested()
    workshop.approve()
    Revision.objects.update(branch="release")
    assert "fault of its own" in refused(workshop)


def test_a_protected_branch_is_never_pushed_to(workshop, monkeypatch):
    workshop.start_untested()
    workshop.approve()
    monkeypatch.setattr(LocalForge, "is_protected", lambda self, branch: True)
    assert "never pushes to a protected branch" in refused(workshop)


def test_the_approval_names_its_destination(workshop):
    workshop.start_untested()
    workshop.approve()
    workshop.remote = workshop.remote.rename(workshop.remote.with_name("elsewhere"))
    Repository.objects.update(source=str(workshop.remote))
    assert "address has changed" in refused(workshop)


def test_someone_elses_branch_of_the_same_name_is_not_overwritten(workshop):
    run = workshop.start_untested()
    workshop.approve()
    git(workshop.remote, "branch", run.revision.branch)
    assert run.revision.branch in refused(workshop)


def test_commits_that_were_removed_from_the_base_are_not_pushed_back(workshop):
    workshop.start_untested()
    workshop.approve()
    git(
        workshop.remote,
        "-c",
        "user.name=T",
        "-c",
        "user.email=t@example.com",
        "commit",
        "--amend",
        "-m",
        "New",
    )
    assert "was rewritten" in refused(workshop)


def test_publishing_again_after_a_crash_pushes_nothing_new(workshop):
    workshop.start_untested()
    workshop.approve()
    workshop.work()
    Run.objects.update(state="publishing")

    assert workshop.work().state == "completed"
    assert len(workshop.audited("branch.pushed")) == 1


def test_a_change_with_a_secret_is_not_pushed_even_if_it_was_approved(workshop):
    workshop.start_untested()
    workshop.approve()
    Revision.objects.update(flags=[{"kind": "secret", "detail": ""}])
    assert "fault of its own" in refused(workshop)


def test_a_change_that_the_policy_has_come_to_refuse_is_not_pushed(workshop, settings):
    workshop.start_untested()
    workshop.approve()
    settings.FORGEAI = replace(settings.FORGEAI, max_change_files=0)
    assert "policy now refuses" in refused(workshop)


def test_a_path_made_read_only_while_the_worker_fetches_is_not_pushed(workshop, monkeypatch):
    workshop.start_untested()
    workshop.approve()
    monkeypatch.setattr(
        publishing, "check_destination", lambda *_: Repository.objects.update(read_only_paths=["calc.py"])
    )
    assert "policy now refuses" in refused(workshop)


@pytest.mark.parametrize("already_pushed", [False, True])
def test_a_worker_that_lost_its_lease_while_publishing_sends_nothing(workshop, monkeypatch, already_pushed):
    workshop.start_untested()
    workshop.approve()
    if already_pushed:
        workshop.work()
        Run.objects.update(state="publishing")
    before, drafts = workshop.refs(), []

    def lose_the_lease(remote, branch):
        Run.objects.update(lease="another worker's")
        return remote_head(remote, branch)

    monkeypatch.setattr(publishing, "remote_head", lose_the_lease)
    monkeypatch.setattr(LocalForge, "ensure_draft", lambda self, **draft: drafts.append(draft))

    assert (workshop.work().state, workshop.refs(), drafts) == ("publishing", before, [])


def test_evidence_of_another_tree_is_never_offered(workshop):
    run = workshop.start_untested()
    Run.objects.update(state="reviewing", stage=99, evidence=run.revision.evidence | {"tree": "0" * 40})
    assert (workshop.work().state, Revision.objects.count()) == ("failed", 1)
