import pytest

from runs.core.models import Run
from tests.forgeai.console.rows import BROKEN, make_card, report_of


def test_a_check_starts_and_has_a_report_once_it_is_done(api_as, repository):
    route, viewer, outsider = f"/repos/{repository.pk}/check", api_as("viewer"), api_as("outsider")
    assert (viewer.send(route).status_code, outsider.send(route).status_code) == (403, 404)
    started = api_as("owner").send(route)
    assert (started.status_code, started.json()["kind"], started.json()["model"]) == (201, "check", None)

    route = f"/runs/{started.json()['id']}/setup"
    assert viewer.read(route).status_code == 409
    Run.objects.update(setup_report=report_of(BROKEN))
    assert viewer.read(route).json() == report_of(BROKEN)
    assert outsider.read(route).status_code == 404


def test_a_change_has_no_report(api_as, reviewable):
    response = api_as("viewer").read(f"/runs/{reviewable.pk}/setup")
    assert response.status_code == 409 and "not a check" in response.json()["detail"]


@pytest.mark.parametrize(("answer", "body"), [("allow", None), ("refuse", {"comment": "No."})])
def test_a_pending_command_is_answered_once_by_its_id(api_as, repository, cast, answer, body):
    card, owner = make_card(repository, cast["owner"]), api_as("owner")
    pending = {"id": card.pk, "command": "ruff format .", "project": None, "reason": card.reason}
    assert owner.read(f"/runs/{card.run_id}").json()["pending_command"] == pending

    route = f"/runs/{card.run_id}/commands/{card.pk}/{answer}"
    others = [api_as(name).send(route, body).status_code for name in ("viewer", "colleague", "outsider")]
    assert others == [403, 403, 404]
    assert owner.send(f"/runs/{card.run_id}/commands/{card.pk + 1}/{answer}", body).status_code == 409

    run = owner.send(route, body).json()
    card.refresh_from_db()
    assert (run["state"], run["pending_command"]) == ("coding", None)
    assert (card.granted, card.comment) == ((True, "") if answer == "allow" else (False, "No."))
    assert owner.send(route, body).status_code == 409
