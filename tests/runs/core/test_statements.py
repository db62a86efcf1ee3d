"""Statements that are built once must store and read what the ORM does."""

from decimal import Decimal

import pytest
from django.core.exceptions import ObjectDoesNotExist
from django.db import connection, connections
from django.db.transaction import TransactionManagementError
from django.forms import model_to_dict

from runs.budgets.caps import budget_by_id
from runs.budgets.models import Budget
from runs.core.models import Run, Turn
from runs.core.transitions import lock_run
from runs.statements import Prepared, increase, insert, update
from tests.support.runs import make_connected_repository, make_run, make_user

pytestmark = pytest.mark.postgresql
ODD = "100% 'quoted' \"%s\" \\ é"


@pytest.fixture
def runs(db):
    repository, owner = make_connected_repository(), make_user("ann", "admin")
    return [make_run(repository, owner, task=task, feedback={"text": task}) for task in ("plain", ODD)]


def test_each_call_reads_its_own_row_as_the_orm_does(runs):
    for run in runs:
        assert model_to_dict(lock_run(run.pk)) == model_to_dict(Run.objects.get(pk=run.pk))
    by_task = Prepared(lambda task, above: Run.objects.filter(pk__gt=above, task=task).values_list("pk"))
    assert [by_task("plain", 0), by_task(ODD, 0), by_task(ODD, runs[1].pk)] == [
        [(runs[0].pk,)],
        [(runs[1].pk,)],
        [],
    ]
    with pytest.raises(ObjectDoesNotExist):
        lock_run(runs[1].pk + 1)


def test_writes_reach_their_own_row_and_fields_alone(runs):
    turn = Turn(run=runs[0], conversation="coder", number=0, stage=1, body=ODD, notes={"keep": ODD})
    insert(turn)
    assert model_to_dict(Turn.objects.get(outcome__isnull=True)) == model_to_dict(turn)

    budget = budget_by_id(runs[1].budget_id)
    budget.cost_usd, budget.tokens = Decimal("0.12345678"), 5
    update(budget, "cost_usd")
    increase(Budget, budget.pk, "work_seconds", 1.5)
    stored = Budget.objects.order_by("pk").values_list("cost_usd", "tokens", "work_seconds")
    assert list(stored) == [(0, 0, 0), (Decimal("0.12345678"), 0, 1.5)]


def test_a_query_that_alters_an_argument_is_refused(db):
    with pytest.raises(TypeError, match="each argument"):
        Prepared(lambda word: Run.objects.filter(task__contains=word))("add")


def test_a_run_is_locked_on_postgresql_and_only_in_a_transaction(
    runs, monkeypatch, django_assert_num_queries
):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite locks the whole database")
    with django_assert_num_queries(1) as made:
        lock_run(runs[0].pk)
    assert made[0]["sql"].endswith('FOR UPDATE OF "core_run"')
    with monkeypatch.context() as patch, pytest.raises(TransactionManagementError):
        patch.setattr(connections["default"], "in_atomic_block", False)
        lock_run(runs[0].pk)
