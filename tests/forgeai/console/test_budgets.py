import csv
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from runs.audit.models import AuditEntry
from runs.budgets.caps import default_run_cap
from runs.budgets.models import Call, Limit, Price
from runs.budgets.monthly import months_after, this_month
from runs.core import actions
from runs.core.events import add_event
from runs.core.models import Event
from tests.support.runs import make_connected_repository, make_reviewable_run, make_run

PRICE = {"model": "gpu_box:local/big", "input_usd": 1, "output_usd": 2}


def spend(run, cost, **fields):
    ids = {"run_id": run.pk, "repository_id": run.repository_id, "user_id": run.owner_id}
    defaults = {"month": this_month(), "model": run.model, "status": "charged", "input_tokens": 10}
    Call.objects.create(**ids, cost_usd=cost and Decimal(cost), **defaults | fields)


@pytest.fixture
def history(repository, cast):
    """Two changes approved and one rejected, after 1, 2 and 9 hours, and a repository that few may see."""
    for hours in (1, 2, 9):
        ready = timezone.now() - timedelta(hours=hours)
        run = make_reviewable_run(repository, cast["owner"], created_at=ready)
        add_event(run, Event.Kind.DECISION, "sent the plan back", action="run.changes_requested")
        run.events.update(at=ready - timedelta(hours=1))
        if hours == 9:
            actions.reject(run.pk, actor=cast["approver"].as_actor())
        else:
            actions.approve(run.pk, commit=run.revision.commit, actor=cast["approver"].as_actor())
        spend(run, "0.1")
    spend(run, "5", status="reserved")
    spend(run, "2", month=months_after(this_month(), -1))
    make_run(repository, cast["owner"], "rejected")
    make_run(repository, cast["owner"], kind="check")
    hidden = make_run(make_connected_repository("=<b>hidden"), cast["admin"], model="gpu_box:hidden")
    spend(hidden, None)


def test_caps_are_set_and_removed_with_before_and_after_in_the_audit_log(api_as, repository, history):
    admin, key = api_as("admin"), {"scope": "repository", "subject_id": repository.pk}
    admin.send("/budgets/caps", {"scope": "each_repository", "max_cost_usd": 7}, "PUT")
    for amount, applies in ((20, 20), (None, 7)):
        answer = admin.send("/budgets/caps", key | {"max_cost_usd": amount}, "PUT").json()
        [row] = [row for row in answer["repositories"] if row["subject_id"] == repository.pk]
        assert (row["effective_max_cost_usd"], row["spent_usd"], row["reserved_usd"]) == (applies, 0.3, 5)
    assert answer["unpriced_models"] == ["gpu_box:hidden"]
    entries = AuditEntry.objects.filter(target="repository acme/calc", action="budget.cap_changed").order_by(
        "pk"
    )
    changes = [
        (entry.detail["before"]["max_cost_usd"], entry.detail["after"]["max_cost_usd"]) for entry in entries
    ]
    assert changes == [(None, 20), (20, None)]


def test_prices_are_set_and_removed(api_as):
    admin = api_as("admin")
    assert admin.send("/budgets/prices", PRICE, "PUT").json()["cache_read_usd"] == 1
    removals = [admin.send("/budgets/prices?model=gpu_box:local/big", method="DELETE") for _ in range(2)]
    assert [answer.status_code for answer in removals] == [204, 404]
    assert (
        AuditEntry.objects.filter(action="budget.price_changed").latest("pk").detail["before"]["output_usd"]
        == 2
    )


def test_only_an_admin_sees_or_changes_caps_and_prices(api_as, console_as):
    api_as("admin").send("/budgets/prices", PRICE, "PUT")
    api, console = api_as("approver"), console_as("approver")
    answers = [
        api.read("/budgets"),
        api.send("/budgets/caps", {"scope": "installation", "max_cost_usd": 1}, "PUT"),
        api.send("/budgets/prices", PRICE | {"input_usd": 0}, "PUT"),
        api.send("/budgets/prices?model=gpu_box:local/big", method="DELETE"),
        console.get("/budgets"),
        console.post("/budgets", {"scope": "installation", "cap": "1"}),
    ]
    assert {answer.status_code for answer in answers} == {403}
    assert (Limit.objects.count(), Price.objects.get().input_usd) == (0, 1)


def test_bad_caps_and_prices_are_refused(api_as):
    admin = api_as("admin")
    caps = [
        {"scope": "installation"},
        {"scope": "galaxy", "max_cost_usd": 1},
        {"scope": "user", "max_cost_usd": 1},
        {"scope": "user", "subject_id": 10**30, "max_cost_usd": 1},
        {"scope": "installation", "subject_id": 1, "max_cost_usd": 1},
        {"scope": "new_run", "max_cost_usd": 0},
        *({"scope": "installation", "max_cost_usd": bad} for bad in (-1, 1e30, float("nan"), True)),
    ]
    prices = [PRICE | bad for bad in ({"model": "big"}, {"model": "scripted:sample"}, {"output_usd": -1})]
    for route, bodies in (("caps", caps), ("prices", prices)):
        for body in bodies:
            assert admin.send(f"/budgets/{route}", body, "PUT").status_code == 422, body
    assert not Limit.objects.exists() and not Price.objects.exists()


def test_the_budgets_page_saves_and_keeps_what_it_refuses(console_as):
    admin = console_as("admin")
    form = {"scope": "new_run", "subject_id": ""}
    refused = admin.post("/budgets", form | {"cap": "ten"})
    assert (refused.status_code, 'value="ten"' in refused.text) == (422, True)
    assert 'value="gpu_box:local/big"' in admin.post("/budgets", PRICE | {"input_usd": "x"}).text

    assert 'value="10"' in admin.post("/budgets", form | {"cap": "$10"}, follow=True).text
    assert default_run_cap() == 10
    admin.post("/budgets", form | {"cap": ""})
    assert default_run_cap() == 3
    assert "Remove the price of gpu_box:local/big" in admin.post("/budgets", PRICE, follow=True).text
    admin.post("/budgets", {"remove_price": PRICE["model"]})
    assert not Price.objects.exists()


def test_usage_adds_up_by_month_repository_and_model(api_as, history):
    viewer = api_as("viewer")
    usage = viewer.read("/usage").json()
    total = usage["total"]
    assert [row["cost_usd"] for row in usage["items"]] == [0, 0, 0, 0, 2, 0.3]
    assert (total["cost_usd"], total["runs"], total["approval_rate"]) == (2.3, 4, 2 / 3)
    assert total["median_review_seconds"] == pytest.approx(7200, abs=60)
    assert viewer.read(f"/usage?since={this_month():%Y-%m}").json()["total"]["cost_usd"] == 0.3

    admin = api_as("admin")
    by_model = {row["name"]: row["cost_usd"] for row in admin.read("/usage?by=model").json()["items"]}
    assert by_model == {"anthropic:claude-sonnet-5-5": 2.3, "gpu_box:hidden": None}
    [row] = admin.read("/usage?by=repository&model=gpu_box:hidden").json()["items"]
    assert (row["name"], row["runs"], row["approval_rate"]) == ("=<b>hidden", 1, None)
    assert admin.read(f"/usage?repo={row['repository_id']}").json()["total"]["runs"] == 1


def test_usage_tells_nothing_of_other_repositories(api_as, console_as, history):
    call, viewer = Call.objects.get(model="gpu_box:hidden"), console_as("viewer")
    for address in (
        "/usage?by=repository",
        "/usage?by=model",
        "/usage.csv?by=model",
        "/api/v1/usage?by=model",
    ):
        text = viewer.get(address).text
        assert "2.3" in text and "gpu_box:hidden" not in text and "b&gt;hidden" not in text
    assert viewer.get(f"/usage?repo={call.repository_id}").status_code == 404
    assert api_as("viewer").read(f"/runs/{call.run_id}/calls").status_code == 404
    assert api_as("admin").read(f"/runs/{call.run_id}/calls").json()["items"][0]["cost_usd"] is None


def test_m8_unknown_cost_shows_as_unknown_and_names_stay_text(console_as, history):
    admin = console_as("admin")
    page = admin.get("/usage?by=repository").text
    assert "$2.30 + unknown" in page and "<td>unknown</td>" in page
    assert "<b>" not in page and "style=" not in page
    rows = list(csv.DictReader(admin.get("/usage.csv?by=repository").text.splitlines()))
    costs = [(row["repository"], row["cost_usd"]) for row in rows]
    assert costs == [("acme/calc", "2.3"), ("'=<b>hidden", "unknown")]


def test_bad_filters_are_refused(console_as):
    viewer = console_as("viewer")
    for query in ("by=x", "since=2026-13", "since=2001-01", "since=2026-02&until=2026-01", "model=%00"):
        assert {viewer.get(f"{path}?{query}").status_code for path in ("/usage", "/api/v1/usage")} == {422}


def test_the_number_of_queries_does_not_grow(console_as, cast, history):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for address in ("/usage", "/usage?by=repository", "/budgets"):
                assert admin.get(address).status_code == 200
        return len(made)

    admin = console_as("admin")
    queries()
    before = queries()
    for number in range(3):
        spend(make_reviewable_run(make_connected_repository(f"acme/{number}"), cast["owner"]), "1")
    assert queries() == before
