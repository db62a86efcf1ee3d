import pytest

from tests.runs.automation.conftest import FILES
from tests.support import calculator
from tests.support.model_server import calls

ON_GITHUB = pytest.mark.parametrize("hosted", ["github"], indirect=True)


def plan_with(shop, *made):
    """A run that stops after its plan. Returns what each of the planner's calls gave."""
    script = calculator.script(planner=[calls(*made), calculator.PLAN])
    shop.queue(script, files=FILES, plan_approval=True)
    shop.work()
    tools = shop.run.events.filter(kind__in=["tool", "denied"]).order_by("number")
    return [event.data.get("result") or f"denied: {event.data['rule']}" for event in tools][: len(made)]
