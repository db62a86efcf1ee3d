import json
import threading
from datetime import UTC, date, datetime
from decimal import Decimal
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.db.models import Q

from runs.audit.actors import COMMAND_LINE
from runs.budgets import ledger, totals
from runs.budgets.caps import CapReachedError
from runs.budgets.models import Budget, Call, Limit
from runs.budgets.monthly import Terms
from runs.budgets.prices import own_price, price_of
from runs.core.actions.budgets import set_cap, set_price
from runs.core.models import Turn
from runs.core.transitions import lock_run
from runs.providers import Usage
from tests.support.runs import make_connected_repository, make_run, make_user

pytestmark = pytest.mark.postgresql

MODEL = "anthropic:claude-sonnet-4-5"


@pytest.fixture
def run(db):
    """With these prices, the worst case of each call below is $1."""
    set_price(MODEL, input_usd=50, output_usd=50, actor=COMMAND_LINE)
    return make_run(make_connected_repository(), make_user("owner", "operator"))


@transaction.atomic
def reserve(run, model=MODEL):
    ids = {"run_id": run.pk, "repository_id": run.repository_id, "user_id": run.owner_id}
    call = Call(**ids, model=model, input_tokens=10_000, output_tokens=10_000)
    return ledger.reserve(lock_run(run.pk).budget, call)


@transaction.atomic
def settle(call, cost, status="charged"):
    cost = None if cost is None else Decimal(cost)
    ledger.settle(lock_run(call.run_id).budget, call.pk, Usage(input_tokens=7), cost, status)


def cap(scope, amount, subject_id=None):
    set_cap(scope, amount, subject_id=subject_id, actor=COMMAND_LINE)


def test_an_admins_price_wins_over_the_table_for_each_kind_of_token(db):
    set_price(MODEL, input_usd=1, output_usd=20, cache_read_usd=300, cache_write_usd=4000, actor=COMMAND_LINE)
    usage = Usage(input_tokens=3, output_tokens=1, cache_read_tokens=1, cache_write_tokens=1)
    assert price_of(MODEL, usage, own_price(MODEL)) == Decimal("0.004321")


@pytest.mark.parametrize(
    ("scope", "named", "other_repository", "other_user"),
    [
        ("installation", "the whole installation", False, False),
        ("repository", "this repository", True, False),
        ("each_repository", "this repository", True, False),
        ("user", "the run's owner", False, True),
        ("each_user", "the run's owner", False, True),
    ],
)
def test_a_monthly_cap_stops_just_those_it_names(run, scope, named, other_repository, other_user):
    def may_call(run):
        try:
            settle(reserve(run), 0)
        except ledger.MonthlyCapError:
            return False
        return True

    cap(scope, 1, {"repository": run.repository_id, "user": run.owner_id}.get(scope))
    settle(reserve(run), "0.9")

    with pytest.raises(ledger.MonthlyCapError, match=f"monthly cap of \\$1.00 for {named}.*an admin raises"):
        reserve(run)
    assert may_call(make_run(make_connected_repository(), run.owner)) == other_repository
    assert may_call(make_run(run.repository, make_user("other", "operator"))) == other_user
    Call.objects.update(month=date(2020, 1, 1))
    assert may_call(run)


def test_a_cap_of_ones_own_replaces_the_default_and_the_reply_is_cut_to_fit(run):
    cap("each_user", 0)
    cap("user", 0.75, run.owner_id)
    call = reserve(run)
    assert (call.output_tokens, call.cost_usd) == (5_000, Decimal("0.75"))


def test_a_runs_own_parallel_calls_share_its_budget(run):
    first, *_ = [reserve(run) for _ in range(3)]
    with pytest.raises(ledger.ReservedByOthersError, match="run's own budget"):
        reserve(run)
    settle(first, 0)
    assert reserve(run).cost_usd == 1


def test_m8_a_monthly_cap_bars_a_model_until_it_has_a_price_which_may_be_nothing(run):
    assert reserve(run, "gpu_box:local").cost_usd is None
    cap("installation", 0)
    with pytest.raises(ledger.MonthlyCapError, match="gpu_box:local has no known price"):
        reserve(run, "gpu_box:local")
    set_price("gpu_box:local", input_usd=0, output_usd=0, actor=COMMAND_LINE)
    assert reserve(run, "gpu_box:local").cost_usd == 0


def test_m8_one_unpriced_call_does_not_lift_the_runs_cap_from_its_priced_ones(run):
    settle(reserve(run, "gpu_box:local"), None)
    settle(reserve(run), "2.9")
    assert Budget.objects.get().cost_usd is None
    with pytest.raises(CapReachedError, match=r"\$2.90 spent"):
        reserve(run)


def test_summing_up_changes_no_caps_spend_and_leaves_only_calls_under_way_to_read(run, monkeypatch):
    def spends():
        caps = Terms(Limit.objects.all()).caps(run.repository_id, run.owner_id)
        found = [ledger.monthly_spend(each) for each in caps]
        assert found == [ledger.spend_of(each.calls) for each in caps]
        return [(spend.settled, spend.reserved) for spend in found]

    monkeypatch.setattr(totals, "BATCH", 2)
    cap("installation", 9)
    cap("each_user", 2)
    settle(reserve(make_run(run.repository, make_user("other", "operator"))), "0.5")
    settle(reserve(run), None)
    settle(cut := reserve(run), "0.75", "estimated")
    under_way = reserve(run)
    totals.sum_up_calls()
    assert list(Call.objects.filter(summed=False)) == [under_way]
    assert spends() == [(1.25, 1), (0.75, 1)]

    settle(cut, "0.25")
    settle(under_way, "1.75")
    assert spends() == [(2.5, 0), (2, 0)]
    totals.sum_up_calls()
    assert spends() == [(2.5, 0), (2, 0)]
    with pytest.raises(ledger.MonthlyCapError, match="run's owner"):
        reserve(run)


def test_a_late_reply_replaces_the_estimate_that_was_made_of_it(run):
    call = reserve(run)
    settle(call, 1, "estimated")
    settle(call, "0.25")
    assert Budget.objects.values_list("cost_usd", "tokens").get() == (Decimal("0.25"), 7)


@pytest.mark.django_db(transaction=True)
def test_racing_runs_reserve_no_more_than_the_cap(run):
    cap("installation", 3)
    runs = [make_run(run.repository, run.owner) for _ in range(12)]
    start, waiting = threading.Barrier(len(runs)), []

    def race(run):
        connection.ensure_connection()
        start.wait()
        try:
            reserve(run)
        except ledger.ReservedByOthersError:
            waiting.append(run)
        finally:
            connection.close()

    threads = [threading.Thread(target=race, args=(run,)) for run in runs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (ledger.spend_of(Q()).reserved, len(waiting)) == (3, 9)


def test_the_spend_of_runs_older_than_the_ledger_is_entered_once(run):
    old = make_run(run.repository, run.owner, created_at=datetime(2025, 3, 31, 23, tzinfo=UTC))
    unpriced = make_run(run.repository, run.owner)
    Budget.objects.filter(pk=old.budget_id).update(cost_usd=Decimal("1.5"), tokens=110)
    Budget.objects.filter(pk=unpriced.budget_id).update(cost_usd=None, tokens=5)
    usage = {"input_tokens": 100, "output_tokens": 10, "cache_read_tokens": 60, "cache_write_tokens": 0}
    for number, body in enumerate([{"role": "user"}, {"usage": usage}]):
        Turn.objects.create(run=old, conversation="coder", number=number, stage=1, body=json.dumps(body))

    for _ in range(2):
        import_module("runs.budgets.migrations.0003_spend_of_earlier_runs").enter_earlier_runs(apps, None)

    assert dict(Call.objects.values_list("run_id", "cost_usd")) == {old.pk: Decimal("1.5"), unpriced.pk: None}
    assert Call.objects.filter(
        month=date(2025, 3, 1), user_id=run.owner_id, model=old.model, **usage
    ).exists()
