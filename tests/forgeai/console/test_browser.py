import re

import pytest
from django.db import transaction
from playwright.sync_api import expect

from runs.core.events import add_event
from runs.core.models import Approval, CommandRequest, Event, Run
from runs.core.states import State
from runs.core.transitions import lock_run, move
from tests.forgeai.console.rows import add_card, make_card
from tests.support.browser import DESKTOP, allow_fault, assert_accessible, log_in
from tests.support.images import png
from tests.support.reviews import Reviser, numbered
from tests.support.runs import PASSWORD


@transaction.atomic
def advance(run, *states):
    for state in states:
        move(lock_run(run.pk), state)


@pytest.mark.browser
def test_a_run_from_login_through_review_to_the_audit_log(cast, live_worker, page, tmp_path):
    page.goto("/runs/new")
    page.get_by_label("User name").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_label("Repository").select_option(label="acme/calc (GitHub)")
    page.get_by_label("Task").fill("Fix add")
    page.get_by_role("button", name="Start the run").click()
    expect(page.locator("#status")).to_contain_text("Queued")

    run = Run.objects.get()
    advance(run, State.PREPARING, State.PLANNING, State.CODING, State.VERIFYING)
    add_event(run, Event.Kind.OUTPUT, "first", label="The change")
    expect(page.get_by_text("Output: The change")).to_be_visible()
    add_event(run, Event.Kind.OUTPUT, "\n<b>second</b>", label="The change")
    output = page.locator("#timeline details[open] samp")
    expect(output).to_contain_text("<b>second</b>")
    assert output.inner_text() == "first\n<b>second</b>"

    reviser = Reviser(tmp_path, run, {"a.py": numbered(30)})
    reviser.revise({"a.py": numbered(30, at5="x5 = 50")})
    advance(run, State.REVIEWING, State.AWAITING_PUBLISH_APPROVAL)
    page.locator(".line.added .new").click()
    expect(output).to_be_visible()
    page.get_by_label("Comment on line 5").fill("Too large")
    assert_accessible(page)
    page.get_by_role("button", name="Save the comment").click()
    expect(page.locator(".line.added")).to_contain_text(re.compile("Pending.*Too large", re.DOTALL))
    page.get_by_role("button", name="Request changes").click()
    expect(page.locator("#timeline")).to_contain_text("admin commented on a line")
    assert "> x5 = 50\nToo large" in Run.objects.get().feedback["text"]

    revision = reviser.revise({"a.py": numbered(30, at5="x5 = 6")}, verdict="failing")
    advance(run, State.VERIFYING, State.REVIEWING, State.AWAITING_PUBLISH_APPROVAL)
    expect(page.get_by_role("link", name="since your last review")).to_be_visible()
    reason = page.get_by_label("Why publish it anyway?")
    reason.fill("A known flake")
    add_event(run, Event.Kind.NOTE, "A late note")
    expect(page.locator("#timeline")).to_contain_text("A late note")
    expect(reason).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.get_by_role("button", name="Approve and push").click()
    expect(page.locator("#status")).to_contain_text("Publishing")
    assert Approval.objects.get().override_reason == "A known flake"
    advance(run, State.COMPLETED)
    expect(page).to_have_title(f"Completed · Run {run.pk} · ForgeAI")

    page.get_by_role("link", name="Admin", exact=True).click()
    page.get_by_role("link", name="Audit", exact=True).click()
    page.locator('input[name="q"]').fill(revision.commit)
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(revision.commit))
    expect(page.locator("main")).to_contain_text(
        re.compile("Too large.*A known flake|A known flake.*Too large", re.DOTALL)
    )


@pytest.mark.browser
def test_a_review_by_keyboard_alone(console_as, cast, repository, live_worker, page, tmp_path):
    reviser = Reviser.awaiting(
        tmp_path, repository, cast["owner"], {name: numbered(30) for name in ("a.py", "b.py")}
    )
    reviser.revise({"a.py": numbered(30, at5="x5 = 50"), "b.py": numbered(30, at9="x9 = 90")})
    log_in(page, console_as("approver"))
    page.set_viewport_size(DESKTOP)
    page.emulate_media(color_scheme="dark")
    page.goto(f"/runs/{reviser.run.pk}")
    first, second = page.locator("#file-1"), page.locator("#file-2")
    asked = []

    def press(keys):
        for key in keys.split():
            page.keyboard.press(key)

    def is_split():
        return second.locator(".added").bounding_box()["y"] == second.locator(".removed").bounding_box()["y"]

    assert not is_split()
    with page.expect_response("**/viewed*"):
        press("s j v")
    expect(second.locator(".diff")).to_be_focused()
    press("ArrowDown ArrowDown c")
    page.keyboard.type("java")
    press("Control+Enter")
    expect(second.locator(".added .remarked")).to_contain_text("java")
    press("ArrowDown ArrowDown ArrowDown ArrowDown Enter")
    expect(second.locator(".diff")).to_contain_text("x30 = 30")
    press("e")
    expect(page.get_by_label("New text of line 13")).to_have_value("x13 = 13\n")
    assert_accessible(page)

    page.reload()
    expect(first.locator(".diff")).to_be_hidden()
    expect(page.locator(".toolbar")).to_contain_text("1 of 2 viewed")
    assert is_split()
    second.get_by_role("link", name="Edit", exact=True).press("Enter")
    second.get_by_role("textbox").fill("python")
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    page.get_by_role("button", name="Request changes").press("Enter")
    expect(second.get_by_role("textbox")).to_be_focused()
    press("Control+Enter")
    expect(page.locator(".remarked > p.text:visible")).to_have_text(["python", "python"])

    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    press("a ?")
    page.get_by_label("Use single-letter keys").press("Space")
    press("s")
    assert is_split() and not Approval.objects.exists()
    assert "not saved yet" in asked[0] and reviser.run.revision.commit[:12] in asked[1] and "CI" in asked[1]
    page.once("dialog", lambda dialog: dialog.accept())
    press("Space Escape a")
    expect(page.locator("#status")).to_contain_text("Publishing")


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

    allow_fault(page, "status of 409")
    page.get_by_role("button", name="Allow").click()
    expect(command).to_have_text("rm -r src")
    page.get_by_role("button", name="Refuse").click()
    expect(page.locator("#status")).to_contain_text("Coding")
    second.refresh_from_db()
    assert (second.granted, second.comment) == (False, "")


@pytest.mark.browser
def test_a_run_is_followed_and_steered_through_a_dropped_connection(console_as, live_worker, page):
    log_in(page, console_as("owner"))
    allow_fault(page, "status of 422|ERR_FAILED|htmx:(sendError|afterRequest)")
    page.goto("/runs/new")
    page.get_by_label("Task").fill("Fix add")
    files = {"shot.png": png(), "empty.log": b" "}
    page.get_by_label("Logs and screenshots").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    )
    page.get_by_label("Task").evaluate("""box => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File(["boom"], "pasted.log"));
        box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
    }""")
    page.get_by_role("button", name="Start the run").click()
    expect(page.get_by_role("alert")).to_contain_text("empty.log is empty")
    page.get_by_role("button", name="Remove empty.log").click()
    page.get_by_role("button", name="Start the run").click()
    expect(page.locator(".attachments li")).to_contain_text(["shot.png", "pasted.log"])

    run, box = Run.objects.get(), page.get_by_label("Message the agent")
    box.fill("Look in calc.py")
    # The server answers, and the answer is lost on its way.
    page.route("**/live?*", lambda route: (route.fetch(), route.abort()))
    advance(run, State.PREPARING, State.PLANNING)
    for number in range(40):
        add_event(run, Event.Kind.NOTE, f"Note {number}")
    expect(page.locator("#offline")).to_be_visible()
    page.unroute_all(behavior="wait")
    expect(page.locator(".event-note p")).to_have_text([f"Note {number}" for number in range(40)])
    expect(page.locator("#offline")).to_be_hidden()
    expect(box).to_be_focused()
    assert page.locator(".scroller").evaluate("box => box.scrollTop") > 0

    page.keyboard.press("Control+Enter")
    expect(page.locator("#messages")).to_contain_text(re.compile(r"Not read yet\s+Look in calc.py"))
    expect(box).to_be_empty()
    assert_accessible(page)
    box.fill("Unsent")
    advance(run, State.FAILED)
    expect(page.locator('link[rel="icon"]')).to_have_attribute("href", "/static/icon-bad.svg")
    expect(box).to_be_visible()
    expect(box).to_have_value("Unsent")
