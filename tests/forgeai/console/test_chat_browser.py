"""Chat in Chromium, with the worker's own code on threads of this process, real git and a model stand-in."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from django.db import connection, transaction
from playwright.sync_api import expect

from runs.chat import actions
from runs.core import queue
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.transitions import lock_run
from runs.pipeline.answers import answer_job
from runs.pipeline.runner import advance_run
from runs.providers import preload_sdks
from tests.support.browser import DESKTOP, allow_fault, assert_accessible, log_in
from tests.support.model_server import ModelServer, call, calls, http_error, in_order, say
from tests.support.repositories import make_repository

pytestmark = pytest.mark.browser

FILES = {
    "src/calc.py": "def add(a, b):\n    return a - b\n\n\ndef half(a):\n    return a / 2\n",
    "README.md": "# Calc\n",
    ".env": "TOKEN=1\n",
}
SECOND_CLICK_ACTS = """(button) =>
    button.dispatchEvent(new MouseEvent("click", { detail: 2, bubbles: true, cancelable: true }))"""
FIX = call("apply_edit", path="src/calc.py", old="a - b", new="a + b")


@pytest.fixture
def model(page, repository, live_worker, console_as, settings, tmp_path, monkeypatch):
    """Wakes its worker for runs only while `is_working` is set."""
    repository.kind, repository.source = "local", str(make_repository(tmp_path.resolve() / "calc", FILES))
    repository.save()
    log_in(page, console_as("owner"))
    with ModelServer(None) as server, ThreadPoolExecutor(1) as runs, ThreadPoolExecutor(1) as jobs:
        settings.FORGEAI = replace(
            settings.FORGEAI,
            data_dir=tmp_path / "data",
            local_repo_roots=(tmp_path.resolve(),),
            model=server.model(),
            endpoints={"anthropic": server.endpoint()},
        )
        preload_sdks(settings.FORGEAI.endpoints)
        server.is_working = True

        def work(task, row_id):
            try:
                task(row_id)
            finally:
                connection.close()

        def wake(task, row_id):
            if task == queue.ANSWER_JOB:
                jobs.submit(work, answer_job, row_id)
            elif server.is_working:
                runs.submit(work, advance_run, row_id)

        monkeypatch.setattr(queue, "send", wake)
        yield server
        page.goto("about:blank")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def send(page, text):
    expect(button(page, "Send")).to_be_visible()
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")


def test_an_agents_edits_are_skipped_applied_undone_restored_and_proposed(page, model, repository):
    model.script = in_order(
        calls(say("I will look."), call("read_file", path="src/calc.py")),
        call("write_file", path="NOTES.md", content="Notes\n"),
        FIX,
        say("It **adds** now."),
        FIX,
        say("Fixed again."),
    )
    page.set_viewport_size(DESKTOP)
    page.goto(f"/repos/{repository.pk}")
    page.locator("main").get_by_role("link", name="Chat").click()
    page.get_by_role("radio", name="Agent").check()
    send(page, "Fix add")
    notes, fix, again = (page.locator(".offer").nth(number) for number in range(3))
    source = page.locator(".source")

    expect(page.locator(".step summary")).to_contain_text("Read src/calc.py")
    notes.get_by_label("Why you skip it").fill("No notes, please")
    button(notes, "Skip").click()
    expect(notes).to_contain_text("Skipped")
    expect(fix.locator(".added .code")).to_have_text("    return a + b")
    assert "No notes, please" in model.requests[-1].last
    page.get_by_label("Go to a file").fill("calc")
    page.get_by_role("button", name="src/calc.py").click()
    expect(source).to_contain_text("a - b")
    assert_accessible(page)

    assert button(fix, "Apply").evaluate(SECOND_CLICK_ACTS) is False
    button(fix, "Apply").click()
    expect(page.locator(".is-reply strong")).to_have_text("adds")
    expect(page.locator(".stats").last).to_have_text(re.compile(r"tokens in, \d+ out · .*% of context.*s ·"))
    expect(source).to_contain_text("a + b")
    expect(page.locator("#changed")).to_contain_text("1 file changed")
    button(fix, "Undo").click()
    expect(fix).to_contain_text("Undone")
    expect(source).to_contain_text("a - b")
    expect(page.locator("#changed")).to_be_hidden()

    page.get_by_role("link", name="Chat", exact=True).click()
    page.get_by_role("link", name="Fix add").click()
    expect(page.locator(".offer .badge")).to_have_text(["Skipped", "Undone"])
    page.get_by_text("Settings").click()
    page.get_by_label("Apply edits without asking").check()
    send(page, "Do fix it after all")
    expect(again).to_contain_text("Applied automatically")
    expect(page.locator(".is-reply").last).to_contain_text("Fixed again.")
    assert "It **adds** now." in model.requests[-1].text
    expect(button(page, "Send")).to_be_visible()

    page.get_by_label("More for this chat").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as JSONL").click()
    assert "Do fix it after all" in download.value.path().read_text()
    model.is_working = False
    page.get_by_role("link", name="Propose as pull request").click()
    expect(page.locator(".added .code")).to_have_text("    return a + b")
    button(page, "Propose as pull request").click()
    expect(page).to_have_url(re.compile(r"/runs/\d+$"))
    assert bytes(Run.objects.get(kind="change").changed_files.get().content).count(b"a + b") == 1


def test_lines_are_selected_and_explained_on_a_phone(page, model):
    model.script = in_order(say("It subtracts: see `src/calc.py:2`."), http_error(400), say("It halves."))
    page.emulate_media(color_scheme="dark")
    page.goto("/chat/new")
    page.get_by_label("Message", exact=True).fill("Half a thought")
    button(page, "Files").click()
    expect(page.locator(".entries .path")).to_have_text(["src folder", "README.md"])
    button(page, "src folder").click()
    page.get_by_role("button", name="calc.py").click()
    page.locator('[data-line="1"] .no').drag_to(page.locator('[data-line="2"] .no'))
    expect(page.locator("#selection")).to_contain_text("Lines 1 to 2")
    assert_accessible(page)
    button(page, "Explain").click()
    expect(page.locator(".is-user")).to_contain_text("src/calc.py:1-2")
    expect(page.locator(".is-reply")).to_contain_text("It subtracts")
    assert "return a - b" in model.requests[0].text and "return a / 2" not in model.requests[0].text
    expect(page.get_by_label("Message", exact=True)).to_have_value("Half a thought")
    expect(button(page, "Send")).to_be_visible()
    expect(page.locator("#open-file")).to_contain_text("calc.py:1-2")

    button(page, "src/calc.py:2").click()
    expect(page.locator("#selection")).to_contain_text("Line 2 is")
    page.locator(".source").focus()
    for key in ("End", "Shift+ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".is-error")).to_contain_text("Scripted error")
    assert_accessible(page)
    button(page, "Try again").click()
    expect(page.locator(".is-reply").last).to_contain_text("It halves.")
    assert "return a / 2" in model.requests[-1].text


def test_a_streaming_reply_loses_no_typed_text_and_keeps_the_readers_place(page, model, repository, cast):
    """The test writes the pieces itself, so that it decides when each comes."""
    model.is_working = False
    chat = actions.start_chat(repository.pk, actor=cast["owner"].as_actor())

    @transaction.atomic
    def stream(text):
        add_event(lock_run(chat.pk), Event.Kind.DELTA, text)

    page.goto(f"/chat/{chat.pk}")
    box, scroller = page.get_by_label("Message", exact=True), page.locator("#scroller")
    box.press_sequentially("a")
    box.press("Shift+Enter")
    box.press_sequentially("b")
    box.press("Enter")
    expect(page.locator(".is-user .text")).to_have_js_property("textContent", "a\nb")
    expect(box).to_have_value("")
    expect(page.locator(".phase")).to_have_text(re.compile(r"Waiting for a worker\d"))

    allow_fault(page, "status of 409")
    box.fill("Next question")
    box.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("still at work")
    stream("Line\n\n" * 80 + "First end")
    expect(page.get_by_text("First end")).to_be_in_viewport()
    scroller.evaluate("(scroller) => scroller.scrollTo(0, 100)")
    stream("\n\nSecond end")
    expect(page.locator("#draft")).to_contain_text("Second end")
    expect(scroller).to_have_js_property("scrollTop", 100)
    expect(box).to_be_focused()
    button(page, "Jump to the latest").click()
    expect(page.get_by_text("Second end")).to_be_in_viewport()

    page.reload()
    button(page, "Stop").click()
    expect(page.locator(".is-reply")).to_contain_text("Second end")
    expect(page.locator("#draft")).to_be_empty()
    expect(box).to_have_value("Next question")
