"""Reads of the ledger."""

from datetime import datetime

from django.db.models import Min

from runs.budgets.models import Call


def models_of_run(run_id: int, role: str = "", until: datetime | None = None) -> list[str]:
    """The models whose replies the run received, in the order of their first."""
    answered = Call.objects.filter(run_id=run_id, status=Call.Status.CHARGED)
    if role:
        answered = answered.filter(role=role)
    if until:
        answered = answered.filter(at__lte=until)
    return [row["model"] for row in answered.values("model").annotate(first=Min("pk")).order_by("first")]


def last_model_of(run_id: int, role: str) -> str | None:
    answered = Call.objects.filter(run_id=run_id, role=role, status=Call.Status.CHARGED)
    return answered.order_by("pk").values_list("model", flat=True).last()
