import os
from dataclasses import replace
from decimal import Decimal

import pytest

from forgeai.config import load_config
from forgeai.configuration.reloading import Reloader
from runs.audit.models import AuditEntry
from runs.budgets import caps
from runs.budgets.models import Cap, Limit, Scope
from runs.options import current_options, status
from runs.options.status import ConfigStatus, config_status

OLD_KEY, NEW_KEY = "first-0123456789-abcdef", "second-0123456789-abcdef"


@pytest.fixture
def follow(db, file, settings, monkeypatch):
    monkeypatch.setattr(os, "environ", {"FORGEAI_CONFIG": str(file)})
    monkeypatch.setattr(status, "_status", ConfigStatus())
    monkeypatch.setattr("forgeai.configuration.reloading.preload_sdks", lambda _: None)

    # So that they are put back afterwards.
    settings.FORGEAI_ACCESS = settings.FORGEAI_NOTICES = settings.FORGEAI_ACCESS

    def follow(text):
        file.write_text(text)
        config = load_config(os.environ)
        settings.FORGEAI = replace(settings.FORGEAI, endpoints=config.endpoints, secrets=config.secrets)
        return Reloader(config, "worker")

    return follow


def settle(reloader):
    reloader.look()
    reloader.look()


def audited():
    return list(AuditEntry.objects.order_by("number").values_list("action", "detail"))


def test_budgets_and_limits_apply_to_new_runs_under_the_consoles_cap(follow, file, settings):
    reloader = follow("budgets: {turns: 5}")
    file.write_text(
        "budgets: {cost_usd: 1.5, tokens: 50000, turns: 6, steps: 7, repairs: 0, minutes: 2}\n"
        "limits: {writes_per_minute: 9}"
    )
    reloader.look()
    assert config_status().reloaded_at is None, "it may be half written"
    reloader.look()
    budget = caps.new_budget(caps.default_run_cap())
    assert (budget.max_cost_usd, budget.max_tokens, budget.max_turns) == (Decimal("1.5"), 50_000, 6)
    assert (budget.max_steps, budget.max_repairs, budget.max_work_seconds) == (7, 0, 120)
    assert settings.FORGEAI_ACCESS.writes_per_minute == 9

    budget.reached = Cap.STEPS
    caps.extend(budget, max_cost_usd=None)
    assert budget.max_steps == 14
    Limit.objects.create(scope=Scope.NEW_RUN, max_cost_usd=8)
    assert caps.default_run_cap() == 8


def test_a_key_swapped_by_symlink_is_used_and_both_stay_redacted(follow, tmp_path):
    for folder, key in (("old", OLD_KEY), ("new", NEW_KEY)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "key").write_text(key)
    (tmp_path / "..data").symlink_to("old")
    (tmp_path / "key").symlink_to("..data/key")
    reloader = follow("providers: {anthropic: {key_file: key}}")
    held_by_a_run = current_options().redactor

    (tmp_path / "..next").symlink_to("new")
    (tmp_path / "..next").replace(tmp_path / "..data")
    settle(reloader)
    assert current_options().endpoints["anthropic"].api_key == NEW_KEY
    assert held_by_a_run.redact(f"{OLD_KEY} {NEW_KEY}") == "[REDACTED] [REDACTED]"
    assert current_options().redactor is held_by_a_run
    assert {OLD_KEY, NEW_KEY} <= set(current_options().secrets)
    assert audited() == [("config.reloaded", {"changed": ["providers.anthropic.key"], "needs_restart": []})]


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ("budgets: {turns: 6, step: 1}", "Did you mean `steps`?"),
        ("models: {coder: 'google:x'}", "google is not configured"),
        ("worker_threads: 1", "worker_threads: Input should be"),
        ("", "has become empty"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_edit_keeps_the_last_good_settings_until_it_is_mended(follow, file, edit, said):
    reloader = follow("budgets: {turns: 5}")
    before = current_options()
    file.unlink() if edit is None else file.write_text(edit)
    settle(reloader)
    settle(reloader)
    assert current_options() is before
    assert said in config_status().notices[0]

    file.write_text("budgets: {turns: 50}")
    settle(reloader)
    assert (current_options().run_budget.turns, config_status().notices) == (50, [])
    assert [action for action, _ in audited()] == ["config.refused", "config.reloaded"]


def test_a_secret_file_that_comes_after_the_edit_is_noticed(follow, file, tmp_path):
    reloader = follow("budgets: {turns: 5}")
    file.write_text("providers: {openai: {key_file: key}}")
    settle(reloader)
    assert config_status().problem
    (tmp_path / "key").write_text(NEW_KEY)
    settle(reloader)
    assert list(current_options().endpoints) == ["openai"]


def test_what_needs_a_restart_is_left_and_named_until_it_is_undone(follow, file, settings):
    reloader = follow("budgets: {turns: 5}")
    file.write_text("budgets: {turns: 60}\naccess: {trusted_proxies: [10.0.0.1]}")
    settle(reloader)
    assert (current_options().run_budget.turns, settings.FORGEAI_ACCESS.trusted_proxies) == (60, ())
    assert config_status().notices == ["Restart ForgeAI to apply the change to access.trusted_proxies."]
    file.write_text("budgets: {turns: 60}")
    settle(reloader)
    assert config_status().notices == []
