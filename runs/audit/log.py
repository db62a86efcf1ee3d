from typing import Any

from runs.audit.actors import Actor
from runs.audit.models import AuditEntry
from runs.options import current_options


def record(action: str, *, actor: Actor, target: str, run_id: int | None = None, **detail: Any) -> None:
    """Call it in the transaction that makes the change, so that neither exists without the other."""
    redactor = current_options().redactor
    AuditEntry.objects.create(
        actor=redactor.redact(actor.name)[:150],
        address=actor.address[:64],
        via=actor.via,
        action=action,
        target=redactor.redact(target)[:300],
        run_id=run_id,
        detail=redactor.redact_value(detail),
    )
