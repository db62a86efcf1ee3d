import threading
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr

from forgeai.accounts.actions import create_token
from runs.audit.actors import COMMAND_LINE
from runs.budgets import ledger
from runs.budgets.models import Call
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.states import State
from runs.core.transitions import lock_run, move
from runs.metrics import totals
from runs.metrics.models import Count
from runs.metrics.recording import count_webhook, time_queue_wait
from runs.providers import Usage
from tests.support.runs import make_run

pytestmark = pytest.mark.postgresql

TOKEN = "a-token-for-prometheus-0123456789"


def ask(token):
    return Client().get("/metrics", headers={"Authorization": f"Bearer {token}"})


@pytest.fixture
def scrape(db, settings):
    settings.FORGEAI_ACCESS = settings.FORGEAI_ACCESS.model_copy(update={"metrics_token": SecretStr(TOKEN)})

    def samples():
        return {
            " ".join([sample.name.removeprefix("forgeai_"), *sample.labels.values()]): sample.value
            for family in text_string_to_metric_families(ask(TOKEN).text)
            for sample in family.samples
        }

    return samples


@pytest.fixture
def run(repository, cast):
    return make_run(repository, cast["owner"], State.CODING)


def test_only_the_metrics_token_or_an_admins_token_opens_metrics(scrape, cast, settings):
    admin, approver = (create_token(name, actor=COMMAND_LINE) for name in ("admin", "approver"))
    reading = create_token("admin", scope="read", actor=COMMAND_LINE)
    answers = {TOKEN: 200, admin: 200, approver: 403, reading: 403, TOKEN[:-1]: 401, "é": 401, "": 401}
    assert {token: ask(token).status_code for token in answers} == answers

    settings.FORGEAI_ACCESS = settings.FORGEAI_ACCESS.model_copy(update={"metrics_token": SecretStr("")})
    assert [ask(token).status_code for token in ("", TOKEN, admin)] == [401, 401, 200]


def test_outside_words_never_become_labels(scrape, run):
    assert "# TYPE forgeai_webhook_events_total counter" in ask(TOKEN).text
    for name in ("read_file", "made_up", 'a"b,c\n'):
        add_event(run, Event.Kind.TOOL, "", tool=name, is_error=name != "read_file")
    add_event(run, Event.Kind.DENIED, "", rule="secret-path")
    count_webhook("github", "issues", "accepted")
    count_webhook("github", "made_up", "ignored")
    found = scrape()
    assert found["tool_calls_total ok read_file"] == found["denials_total secret-path"] == 1
    assert found["tool_calls_total error other"] == 2
    assert found["webhook_events_total issues github accepted"] == 1
    assert found["webhook_events_total other github ignored"] == 1
    assert "made_up" not in ask(TOKEN).text


def test_times_and_states_outlast_folding_and_pruning_but_not_a_rollback(scrape, run, live_worker):
    Run.objects.update(state_since=timezone.now() - timedelta(seconds=400))
    with transaction.atomic():
        move(lock_run(run.pk), State.FAILED)
        transaction.set_rollback(True)
    move(lock_run(run.pk), State.AWAITING_INPUT)
    for seconds in (1, 1, 2, -3):
        time_queue_wait(seconds)
    found = scrape()
    assert [found[f"stage_seconds_bucket {bound} coding"] for bound in ("300", "600", "+Inf")] == [0, 1, 1]
    assert 400 <= found["stage_seconds_sum coding"] < 600
    assert [found[f"queue_wait_seconds_{part}"] for part in ("bucket 1", "count", "sum")] == [3, 4, 4]
    assert (found["state_changes_total failed"], found["state_changes_total awaiting_input"]) == (0, 1)
    assert (found["runs coding"], found["runs awaiting_input"], found["workers alive"]) == (0, 1, 1)

    rows = Count.objects.count()
    totals.fold()
    Event.objects.all().delete()
    assert Count.objects.count() < rows
    assert scrape() == found


def test_a_replaced_estimate_is_not_counted_twice_and_no_counter_goes_back(scrape, run):
    def reserve():
        ids = {"run_id": run.pk, "repository_id": run.repository_id, "user_id": run.owner_id}
        call = Call(**ids, model="anthropic:claude-sonnet-4-5", role="coder", input_tokens=9, output_tokens=9)
        return ledger.reserve(run.budget, call).pk

    call = reserve()
    ledger.settle(run.budget, call, Usage(input_tokens=100, output_tokens=50), Decimal("0.5"), "estimated")
    before = scrape()
    real = Usage(input_tokens=130, cache_read_tokens=10, output_tokens=20)
    ledger.settle(run.budget, call, real, Decimal("0.125"), "charged")
    ledger.release(run.budget, reserve())
    ledger.settle(run.budget, reserve(), Usage(), None, "charged")
    found = scrape()
    assert [name for name in before if "_total" in name and found[name] < before[name]] == []
    assert {name: value for name, value in found.items() if name.startswith("model_")} == {
        "model_calls_total cut_off anthropic coder": 1,
        "model_calls_total failed anthropic coder": 1,
        "model_calls_total answered anthropic coder": 1,
        "model_unpriced_calls_total anthropic": 1,
        "model_tokens_total input anthropic": 120,
        "model_tokens_total cache_read anthropic": 10,
        "model_tokens_total output anthropic": 50,
        "model_tokens_taken_back_total output anthropic": 30,
        "model_cost_usd_total anthropic": 0.5,
        "model_cost_taken_back_usd_total anthropic": 0.375,
    }


def test_a_total_is_exact_while_several_threads_count_and_fold(transactional_db):
    def total():
        return totals.totals()["forgeai_webhook_events_total"]["github", "push", "ignored"]

    def work(seen):
        try:
            for _ in range(20):
                count_webhook("github", "push", "ignored")
                totals.fold()
                seen.append(total())
        finally:
            connection.close()

    histories = [[] for _ in range(4)]
    threads = [threading.Thread(target=work, args=[seen]) for seen in histories]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert total() == 80
    assert all(len(seen) == 20 and seen == sorted(set(seen)) for seen in histories)
