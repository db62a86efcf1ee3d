from dataclasses import replace

from runs.core.states import State
from tests.support import calculator


def test_a_run_at_work_keeps_a_provider_that_a_reload_removes(workshop, settings):
    script = calculator.script([calculator.FIX, calculator.FINISH])

    def remove_then_answer(seen):
        settings.FORGEAI = replace(settings.FORGEAI, endpoints={})
        return script(seen)

    assert workshop.start_untested(remove_then_answer).state == State.AWAITING_PUBLISH_APPROVAL
    assert "not configured" in workshop.start_untested().reason
