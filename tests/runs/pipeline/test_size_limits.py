"""The limits that an admin sets reach a run, and are read anew for each."""

from dataclasses import replace

from tests.support import calculator
from tests.support.model_server import call


def test_a_repository_over_a_limit_fails_before_any_model_is_asked(workshop, settings):
    settings.FORGEAI = replace(settings.FORGEAI, max_repository_files=1)
    run = workshop.start_untested(files={"calc.py": calculator.CODE, "README": "Hi"})
    assert (run.state, workshop.model.requests) == ("failed", [])
    assert "limit of 1 files" in run.reason and "FORGEAI_MAX_REPOSITORY_FILES" in run.reason


def test_a_large_lock_file_can_change_once_the_limit_is_raised(workshop, settings):
    files = {"calc.py": calculator.CODE, "big.lock": "a = 1\n" + "# filler\n" * 120_000}
    script = calculator.script(
        [call("apply_edit", path="big.lock", old="a = 1", new="a = 2"), calculator.FINISH]
    )
    settings.FORGEAI = replace(settings.FORGEAI, max_change_mb=1)
    run = workshop.start_untested(script, files=files)
    assert run.state == "failed" and "FORGEAI_MAX_CHANGE_MB" in run.reason

    settings.FORGEAI = replace(settings.FORGEAI, max_change_mb=2)
    assert workshop.start_untested(script, files=files).state == "awaiting_publish_approval"
