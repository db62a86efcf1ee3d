from datetime import timedelta

from django.db.models import F
from django.test import Client

from forgeai.accounts.actions import create_token
from forgeai.accounts.models import Tally
from forgeai.accounts.refusals import MOST_AN_HOUR
from runs.audit.actors import COMMAND_LINE
from runs.audit.models import AuditEntry


def refusals():
    rows = AuditEntry.objects.filter(action__startswith="access.refus").order_by("number")
    return list(rows.values_list("action", "actor", "via", "target", "run_id"))


def test_a_refused_action_is_audited_by_whichever_way_it_came(reviewable, console_as, api_as):
    run, commit = reviewable.pk, {"commit": reviewable.revision.commit}
    reader = Client(
        headers={"Authorization": f"Bearer {create_token('admin', scope='read', actor=COMMAND_LINE)}"}
    )
    assert console_as("owner").post(f"/runs/{run}/approve", commit | {"revision": 1}).status_code == 403
    assert api_as("viewer").send(f"/runs/{run}/approve", commit).status_code == 403
    assert reader.post(f"/api/v1/runs/{10**30}/cancel").status_code == 403

    assert refusals() == [
        ("access.refused", "owner", "console", "POST /runs/<int:run_id>/approve", run),
        ("access.refused", "viewer", "api", "POST /api/v1/runs/<int:run_id>/approve", run),
        ("access.refused", "admin", "api", "POST /api/v1/runs/<int:run_id>/cancel", None),
    ]


def test_neither_a_stranger_nor_another_site_nor_a_look_writes_a_row(reviewable, console_as):
    stranger, forged = Client(enforce_csrf_checks=True), Client(enforce_csrf_checks=True)
    forged.cookies = console_as("approver").cookies
    assert stranger.post("/login").status_code == 403
    assert forged.post(f"/runs/{reviewable.pk}/cancel").status_code == 403
    assert forged.post(f"/api/v1/runs/{reviewable.pk}/cancel").status_code == 403
    assert console_as("viewer").get("/audit").status_code == 403
    assert refusals() == []


def test_nobody_can_flood_the_log_or_use_up_anothers_rows(reviewable, api_as):
    def refuse(client):
        assert client.send(f"/runs/{reviewable.pk}/cancel").status_code == 403

    viewer = api_as("viewer")
    for _ in range(MOST_AN_HOUR + 3):
        refuse(viewer)
    refuse(api_as("colleague"))
    Tally.objects.update(expires_at=F("expires_at") - timedelta(hours=1))
    refuse(viewer)

    assert [row[:2] for row in refusals()] == [
        *[("access.refused", "viewer")] * MOST_AN_HOUR,
        ("access.refusals_unlisted", "viewer"),
        ("access.refused", "colleague"),
        ("access.refused", "viewer"),
    ]
