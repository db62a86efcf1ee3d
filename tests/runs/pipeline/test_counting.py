"""A whole run against its metrics and its log."""

from django.db.models import Sum
from structlog.contextvars import bound_contextvars, merge_contextvars
from structlog.testing import capture_logs

from runs.budgets.models import Call
from runs.metrics.totals import totals
from tests.support.calculator import CODE, FINISH, FIX, script
from tests.support.model_server import call, http_error, in_order


def test_a_run_is_counted_as_its_ledger_says_and_logged_under_its_request(workshop):
    coder = [in_order(http_error(529), call("teleport")), call("read_file", path=".env"), FIX, FINISH]
    with bound_contextvars(request_id="the-request"):
        workshop.queue(script(coder), files={"calc.py": CODE})
    with capture_logs(processors=[merge_contextvars]) as lines:
        run = workshop.work()

    assert run.state == "awaiting_publish_approval"
    assert {(line["run"], line["request_id"]) for line in lines} == {(run.pk, "the-request")}
    found = {name.removeprefix("forgeai_"): series for name, series in totals().items()}
    assert found["model_calls_total"].total() == len(workshop.model.requests)
    assert found["model_calls_total"]["anthropic", "coder", "failed"] == 1
    assert found["model_retries_total"] == {("anthropic",): 1}
    assert found["model_tokens_total"].total() == run.budget.tokens > 0
    cost = Call.objects.aggregate(all=Sum("cost_usd"))["all"]
    assert found["model_cost_usd_total"].total() == round(cost * 10**8) > 0
    tools = found["tool_calls_total"]
    assert tools["other", "denied"] == tools["read_file", "denied"] == tools["apply_edit", "ok"] == 1
    assert found["denials_total"].total() == 2
    assert sum(count for (bound,), count in found["queue_wait_seconds"].items() if bound != "sum") == 1
