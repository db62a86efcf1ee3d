import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from policy import Redactor, StoppedError
from sandbox import Sandbox, Watch
from sandbox.slots import WAITING, Slots
from tests.sandbox.projects import Project
from tests.support.docker import containers_of
from tests.support.waiting import wait_until


@pytest.fixture
def queue_up():
    stop = threading.Event()

    def ask(slots, repository):
        before = slots.waiting
        asked = threads.submit(slots.take, repository, Watch(should_stop=stop.is_set))
        wait_until(lambda: slots.waiting > before, "it to queue")
        return asked

    with ThreadPoolExecutor(8) as threads:
        yield ask
        stop.set()


def test_a_free_slot_goes_to_the_repository_that_holds_the_fewest(queue_up):
    slots = Slots(lambda: 2)
    held = [slots.take("big", Watch()) for _ in range(2)]
    second, third, single = (queue_up(slots, name) for name in ("big", "big", "small"))
    slots.release(held[0])
    slots.release(single.result(30))
    assert second.result(30)
    assert (third.done(), slots.in_use, slots.take_if_free("small")) == (False, 2, None)


def test_a_raised_cap_serves_those_who_already_wait(queue_up):
    size = 1
    slots = Slots(lambda: size)
    slots.take("one", Watch())
    waiting = queue_up(slots, "one")
    size = 2
    assert waiting.result(30)


def test_a_call_that_waits_says_so_and_can_be_stopped():
    slots, said = Slots(lambda: 1), []
    with slots.take("one", Watch(on_progress=said.append)), pytest.raises(StoppedError):
        slots.take("one", Watch(should_stop=lambda: True, on_progress=said.append))
    assert (said, slots.in_use, slots.waiting) == ([WAITING], 0, 0)


@pytest.mark.docker
def test_one_slot_serves_runs_that_each_want_several_containers(installation, tmp_path):
    sandbox, counts = Sandbox(installation, Redactor([]), slots=lambda: 1), []

    def count():
        counts.append(len(containers_of(installation.installation)))
        return False

    try:
        first, second = (Project(sandbox, tmp_path, {"a": "a"}, test="true", run=run) for run in "12")
        first.box.try_tests(first.base, Watch())
        assert sandbox.slots.in_use == 1, "the warm container keeps its slot"
        for project in (first, second):
            project.box.anticipate(project.base, 4)
        with ThreadPoolExecutor() as threads:
            results = [threads.submit(each.measure, should_stop=count) for each in (first, first, second)]
        assert [result.result().exit_code for result in results] == [0, 0, 0]
        assert max(counts) == 1
    finally:
        sandbox.close()
    assert sandbox.slots.in_use == 0
