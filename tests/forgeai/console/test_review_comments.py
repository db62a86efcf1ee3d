import re

import pytest

from runs.audit.models import AuditEntry
from runs.core.models import Run
from runs.reviews import actions
from runs.reviews.models import LineComment
from tests.support.reviews import Reviser, numbered

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def made(tmp_path, repository, cast):
    made = Reviser.awaiting(tmp_path, repository, cast["owner"], {"a.py": numbered(30), "b.py": "x\n"})
    made.revise({"a.py": numbered(30, at5="five = 5")})
    return made


@pytest.fixture
def comment(made, api_as):
    clients = {name: api_as(name) for name in ("approver", "owner")}

    def add(text="Why?", who="approver", **place):
        return clients[who].send(
            f"/runs/{made.run.pk}/comments", {"path": "a.py", "line": 5, "text": text} | place
        )

    return add


def beside_lines(page):
    """Each comment in the diff, after the kind and the numbers of its line."""
    rows = [row.partition("</article>")[0] for row in page.split('<div class="line ')[1:]]
    return [
        (*re.match(r'(\w+).*?old">(\d*).*?new">(\d*)', row).groups(), text)
        for row in rows
        for text in re.findall(r'<p class="text">(.*?)</p>', row.partition("</div>\n</div>\n")[0])
    ]


@pytest.mark.parametrize("way", ["console", "api"])
def test_requesting_changes_sends_my_comments_with_path_line_and_code(made, comment, console_as, api_as, way):
    comment("Name it better.")
    comment("Keep this.", side="old")
    comment("Far from the change.", line=25)
    comment("Not sent.", who="owner")
    route, body = f"/runs/{made.run.pk}/request-changes", {"comment": "Nearly."}
    console_as("approver").post(route, body) if way == "console" else api_as("approver").send(route, body)
    assert Run.objects.get().feedback["text"] == (
        "Nearly.\n\n"
        "a.py, line 5 of revision 1:\n> five = 5\nName it better.\n\n"
        "a.py, old line 5, as in the base:\n> x5 = 5\nKeep this.\n\n"
        "a.py, line 25 of revision 1:\n> x25 = 25\nFar from the change."
    )
    audited = AuditEntry.objects.get(action="run.comments_sent")
    assert (audited.actor, len(audited.detail["comments"])) == ("approver", 3)
    assert LineComment.objects.get(sent_at=None).text == "Not sent."


def test_a_refused_request_sends_nothing(made, comment, api_as):
    comment()
    refused = api_as("approver").send(f"/runs/{made.run.pk}/request-changes", {"comment": "x" * 10_001})
    assert refused.status_code == 422 and LineComment.objects.get().sent_at is None
    assert not made.run.events.filter(kind="decision").exists()


def test_long_comments_arrive_whole_and_one_too_many_is_refused_at_once(made, comment, cast):
    statuses = [comment(letter * 10_000).status_code for letter in "abcde"]
    assert statuses == [201] * 4 + [422] and comment("f" * 10_001).status_code == 422
    actions.request_changes(made.run.pk, comment="g" * 10_000, actor=cast["approver"].as_actor())
    assert all(letter * 10_000 in Run.objects.get().feedback["text"] for letter in "abcdg")


def test_a_pending_comment_is_its_authors_alone_and_a_sent_one_is_fixed(made, comment, api_as, console_as):
    listing, mine, admin = f"/runs/{made.run.pk}/comments", api_as("approver"), api_as("admin")
    first, second = (f"{listing}/{comment('Private').json()['id']}" for _ in range(2))
    assert admin.read(listing).json()["items"] == []
    assert "Private" not in console_as("admin").get(f"/runs/{made.run.pk}").text
    assert [admin.send(first, {"text": "Mine"}, how).status_code for how in ("PATCH", "DELETE")] == [404, 404]
    assert TOKEN not in mine.send(first, {"text": f"Edited {TOKEN}"}, "PATCH").json()["text"]
    assert mine.send(second, method="DELETE").status_code == 204
    mine.send(f"/runs/{made.run.pk}/request-changes")
    assert [item["text"][:6] for item in admin.read(listing).json()["items"]] == ["Edited"]
    assert [mine.send(first, {"text": "Late"}, how).status_code for how in ("PATCH", "DELETE")] == [404, 404]


@pytest.mark.postgresql
@pytest.mark.parametrize("bad", [{"line": 31}, {"line": 0}, {"path": "b.py"}, {"text": " "}, {"text": "a\0"}])
def test_a_comment_needs_a_line_of_the_diff_and_a_text(comment, bad):
    assert comment(**bad).status_code == 422 and not LineComment.objects.exists()


def test_an_ended_run_takes_no_comment(comment):
    Run.objects.update(state="rejected")
    assert comment().status_code == 409


def test_comments_stay_at_their_lines_and_readable_on_later_revisions(made, comment, console_as, cast):
    comment("<b>new</b>")
    comment("old", side="old")
    actions.request_changes(made.run.pk, actor=cast["approver"].as_actor())
    viewer, address = console_as("viewer"), f"/runs/{made.run.pk}/revisions"
    both = [("removed", "5", "", "old"), ("added", "", "5", "&lt;b&gt;new&lt;/b&gt;")]
    made.revise({"a.py": numbered(30, at5="five = 5"), "b.py": "y\n"})
    made.revise({"a.py": numbered(30, at5="better = 5")})
    assert (
        beside_lines(viewer.get(f"{address}/1").text) == beside_lines(viewer.get(f"{address}/2").text) == both
    )
    latest = viewer.get(f"{address}/3").text
    assert beside_lines(latest) == both[:1]
    assert "five = 5" in latest.partition('id="comments"')[2]
    assert beside_lines(viewer.get(f"{address}/3?since=1").text) == [("removed", "5", "", both[1][3])]


def test_a_refused_comment_keeps_what_was_typed(made, console_as):
    owner, run = console_as("owner"), f"/runs/{made.run.pk}"
    for address in (f"{run}/revisions/1/files/1/comments", f"{run}/comments/9"):
        page = owner.post(address, {"line": "99", "text": "My <words>"})
        assert page.status_code in (404, 422) and "My &lt;words&gt;</textarea>" in page.text
