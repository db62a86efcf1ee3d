import os
from pathlib import Path

import pytest
from django.db import transaction
from playwright.sync_api import expect, sync_playwright

from runs.core.events import add_event
from runs.core.models import Approval, CommandRequest, Event, Run
from runs.core.states import State
from runs.core.transitions import lock_run, move
from tests.forgeai.console.rows import add_card, make_card
from tests.support.runs import PASSWORD, make_revision

CHROMIUM = Path("/usr/bin/chromium")


@pytest.fixture
def page(live_server, transactional_db, monkeypatch):
    if not CHROMIUM.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{CHROMIUM} is missing: install chromium")
    # Playwright keeps an event loop in this thread, which Django takes for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        expect.set_options(timeout=30_000)
        yield browser.new_page(base_url=live_server.url, viewport={"width": 390, "height": 800})


@transaction.atomic
def advance(run, *states):
    for state in states:
        move(lock_run(run.pk), state)


@pytest.mark.browser
def test_a_run_from_login_to_approval(cast, live_worker, page):
    faults = []
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))

    page.goto("/runs/new")
    page.get_by_label("User name").fill("approver")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_label("Task").fill("Fix add")
    page.get_by_role("button", name="Start the run").click()
    expect(page.locator("#status")).to_contain_text("Queued")

    run = Run.objects.get()
    advance(run, State.PREPARING, State.PLANNING, State.CODING, State.VERIFYING)
    add_event(run, Event.Kind.OUTPUT, "first", label="The change")
    page.get_by_text("Output: The change").click()
    add_event(run, Event.Kind.OUTPUT, "\n<b>second</b>", label="The change")
    output = page.locator("#timeline details[open] samp")
    expect(output).to_contain_text("<b>second</b>")
    assert output.inner_text() == "first\n<b>second</b>"

    make_revision(run, "failing")
    advance(run, State.REVIEWING, State.AWAITING_PUBLISH_APPROVAL)
    reason = page.get_by_label("Why publish it anyway?")
    reason.fill("A known flake")
    add_event(run, Event.Kind.NOTE, "A late note")
    expect(page.locator("#timeline")).to_contain_text("A late note")
    expect(reason).to_be_focused()
    expect(output).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.get_by_role("button", name="Approve and push").click()
    expect(page.locator("#status")).to_contain_text("Publishing")
    assert Approval.objects.get().override_reason == "A known flake"
    advance(run, State.COMPLETED)
    expect(page).to_have_title(f"Completed · Run {run.pk} · ForgeAI")
    assert faults == []


@pytest.mark.browser
def test_a_command_card_is_whole_and_stays_while_someone_types(cast, repository, live_worker, page):
    first = make_card(repository, cast["owner"], "echo" + " " * 2000 + "\n" * 60 + "x" * 500 + "; the end")
    page.goto(f"/runs/{first.run_id}")
    page.get_by_label("User name").fill("owner")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    comment, command = page.get_by_label("Comment for the coder"), page.locator(".command")
    comment.fill("Only src")
    assert command.evaluate(
        "box => box.scrollHeight <= box.clientHeight && box.scrollWidth <= box.clientWidth"
    )

    with transaction.atomic():
        CommandRequest.objects.update(granted=False)
        second = add_card(first.run, "rm -r src")
        advance(first.run, State.CODING, State.AWAITING_INPUT)
    expect(page.locator("#moved-on")).to_contain_text("moved on")
    expect(comment).to_be_focused()
    expect(command).to_contain_text("the end")

    page.get_by_role("button", name="Allow").click()
    expect(command).to_have_text("rm -r src")
    page.get_by_role("button", name="Refuse").click()
    expect(page.locator("#status")).to_contain_text("Coding")
    second.refresh_from_db()
    assert (second.granted, second.comment) == (False, "")
