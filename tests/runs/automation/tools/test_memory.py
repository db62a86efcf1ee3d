"""Notes from published runs and from people: who gets them, and how they are compacted."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from runs.automation.memory.actions import add_note, delete_note, edit_note
from runs.automation.memory.notes import notes_of
from runs.automation.memory.remembering import MOST_CHARS
from runs.automation.memory.schedule import compact_memories
from runs.automation.models import Note
from runs.budgets.models import Call
from runs.core import actions
from runs.core.actions.automation import change_section
from runs.core.models import Run
from runs.options.model_options import ModelOptions
from runs.repos.automation.memory import Memory
from runs.repos.models import Repository
from tests.runs.automation.tools.conftest import ON_GITHUB
from tests.runs.pipeline.conftest import REGISTERED_SECRET
from tests.support import calculator
from tests.support.model_server import cut_off, http_error, in_order, say
from tests.support.repositories import git

FILES = {"calc.py": calculator.CODE}


def texts():
    return [note.text for note in notes_of(Repository(pk=1)).order_by("at", "pk")]


def switch(shop, enabled=True):
    change_section(1, Memory, {"enabled": enabled}, actor=shop.actor)


def opening(shop):
    shop.start_untested(plan_approval=True)
    return shop.asked("planner")[-1].text


@ON_GITHUB
def test_a_published_run_leaves_a_note_that_later_runs_get_and_that_is_never_pushed(forge_shop):
    shop = forge_shop
    shop.connect()
    switch(shop)
    add_note(1, "Keep to canary-cents.", actor=shop.actor)
    shop.start_untested()
    shop.approve()
    shop.hosted.server.revoke_token()
    assert (shop.work().state, len(texts()), Note.objects.count()) == ("paused", 1, 2)

    shop.hosted.server.restore_token()
    actions.resume(shop.run.pk, actor=shop.actor)
    revision = shop.work().revision

    assert texts()[1] == "Make add add\nIt subtracted.\nFiles: calc.py"
    assert "canary-cents" in shop.asked("coder")[0].text
    folder = shop.hosted.server.repository(shop.hosted.name).folder
    pushed = git(folder, "log", "--all", "--patch", "--format=%B") + repr(shop.hosted.server.requests)
    assert revision.title in pushed
    assert "canary-cents" not in pushed
    assert git(folder, "diff", "--name-only", "main", revision.branch).split() == ["calc.py"]
    assert f"{texts()[1]}\n</untrusted>" in opening(shop)


def test_memory_is_off_by_default(workshop):
    workshop.connect(FILES)
    add_note(1, "canary", actor=workshop.actor)
    workshop.start_untested()
    workshop.approve()

    assert workshop.work().state == "completed"
    assert texts() == ["canary"]
    assert "canary" not in workshop.asked("planner")[0].text


def test_a_run_gets_only_its_own_repositorys_notes_within_the_budget_and_peoples_first(workshop):
    workshop.connect(FILES)
    switch(workshop)
    add_note(1, "By a person </untrusted>", actor=workshop.actor)
    Note.objects.bulk_create(Note(repository_id=1, text=f"note-{at}. " + "~" * 900) for at in range(20))
    Repository.objects.create(pk=2, kind="local", source="/other", name="other").notes.create(text="canary")

    text = opening(workshop)
    assert "By a person &lt;/untrusted>" in text
    assert ("note-19." in text, "note-0." in text, "canary" in text) == (True, False, False)
    assert MOST_CHARS - 2000 < text.count("~") < MOST_CHARS


def test_people_add_edit_download_and_delete_and_no_edit_overwrites_another(workshop, client):
    workshop.connect(FILES)
    client.force_login(workshop.person)
    page, api = "/repos/1/memory", "/api/v1/repos/1/notes"
    client.post(page, {"text": f"<b>One</b> {REGISTERED_SECRET}\r\n```"})
    [note] = client.get(api).json()["items"]
    assert REGISTERED_SECRET not in note["text"]
    assert "&lt;b&gt;One" in client.get(page).text
    assert f"````text\n{note['text']}\n````" in client.get(f"{api}/export").text

    client.patch(f"{api}/{note['id']}", {"text": "Two", "version": 1}, content_type="application/json")
    late = client.post(page, {"note": note["id"], "version": 1, "text": "My own words"})
    assert (late.status_code, "My own words" in late.text, texts()) == (409, True, ["Two"])
    assert client.post(page, {"text": "x" * 2001}).status_code in (400, 422)
    Repository.objects.create(pk=2, kind="local", source="/other", name="other")
    assert client.delete(f"/api/v1/repos/2/notes/{note['id']}").status_code == 404

    client.post(page, {"note": note["id"], "version": 2, "delete": "1"})
    assert texts() == []
    assert [len(workshop.audited(f"note.{verb}")) for verb in ("added", "edited", "deleted")] == [1, 1, 1]


@pytest.fixture
def full(workshop):
    """A person's note, then eight from runs."""
    run = workshop.queue(files=FILES)
    actions.cancel(run.pk, actor=workshop.actor)
    switch(workshop)
    add_note(1, "By a person", actor=workshop.actor)
    for at in range(8):
        Note.objects.create(repository_id=1, run=run, text=f"note-{at} " + "~" * 900)
    return workshop


def compact(shop, *answers):
    shop.model.script = in_order(*answers)
    compact_memories()
    compact_memories()
    shop.run = Run.objects.get(kind="memory")
    return shop.work()


def test_the_summariser_compacts_older_notes_and_the_ledger_pays(full, settings, client):
    summariser = "anthropic:claude-haiku-4-5"
    settings.FORGEAI = replace(settings.FORGEAI, models=ModelOptions(by_role={"summariser": summariser}))
    run = compact(full, say(f"In short. {REGISTERED_SECRET}"))

    assert [text[:8] for text in texts()] == ["By a per", "In short", "note-5 ~", "note-6 ~", "note-7 ~"]
    assert REGISTERED_SECRET not in texts()[1]
    assert "By a person" not in full.model.requests[0].text
    paid = Call.objects.get()
    assert (paid.role, paid.model, paid.repository_id, paid.cost_usd > 0) == (
        "summariser",
        summariser,
        1,
        True,
    )
    client.force_login(full.person)
    assert "stands for 5 older notes" in client.get(f"/runs/{run.pk}").text


@pytest.mark.parametrize("answer", [say("x" * 2001), cut_off(say("In sh")), http_error(400)])
def test_a_failed_compaction_loses_nothing_and_is_tried_again_after_a_day(full, answer):
    before = texts()
    assert (compact(full, answer).state, texts()) == ("failed", before)

    compact_memories()
    assert Run.objects.filter(kind="memory").count() == 1
    Run.objects.update(state_since=timezone.now() - timedelta(hours=25))
    switch(full, False)
    compact_memories()
    assert Run.objects.filter(kind="memory").count() == 1
    switch(full)
    compact_memories()
    assert Run.objects.filter(kind="memory").count() == 2


def test_a_monthly_cap_holds_a_compaction(full):
    actions.set_cap("repository", 0, subject_id=1, actor=full.actor)

    assert compact(full, say("In short.")).state == "paused"
    assert (full.model.requests, len(texts())) == ([], 9)


@pytest.mark.parametrize("deletes", [False, True])
def test_what_a_person_changes_during_a_compaction_stands(full, deletes):
    note = Note.objects.get(text__startswith="note-0")

    def meanwhile(seen):
        if deletes:
            delete_note(1, note.pk, actor=full.actor)
        else:
            edit_note(1, note.pk, "Put right", actor=full.actor)
        connection.close()
        return say("In short: note-0")

    assert "changed a note meanwhile" in compact(full, meanwhile).reason
    assert ("Put right" in texts(), len(texts())) == (not deletes, 9 - deletes)
    assert not any("note-0" in text for text in texts())
