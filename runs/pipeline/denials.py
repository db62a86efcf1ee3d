from typing import Any

from policy import Decision
from runs.audit import log as audit
from runs.audit.actors import WORKER, Actor
from runs.core.events import add_event
from runs.core.models import Event, Run


def record_denial(
    run: Run, what: str, decision: Decision, *, role: str = "", tool: str = "", arguments: Any = None
) -> None:
    """On the timeline and in the audit log alike. The caller holds the run's lock."""
    why = {"rule": decision.rule, "reason": decision.reason}
    add_event(run, Event.Kind.DENIED, what, role=role, tool=tool, arguments=arguments or {}, **why)
    actor = Actor(name=f"({role} agent)", via="worker") if role else WORKER
    audit.record("policy.denied", actor=actor, target=str(run), run_id=run.pk, call=what, **why)
