from concurrent.futures import ThreadPoolExecutor

from runs.pipeline.turnstile import Turnstile
from tests.support.waiting import wait_until


def test_runs_go_in_the_order_in_which_they_came_as_places_are_left():
    turnstile, entered = Turnstile(places=2, seconds=120), []
    turnstile.enter("slow")
    turnstile.enter("first")

    def take_turn(name):
        turnstile.enter(name)
        entered.append(name)
        turnstile.leave(name)

    with ThreadPoolExecutor(5) as threads:
        for number in range(5):
            threads.submit(take_turn, number)
            wait_until(lambda count=number + 1: len(turnstile.queue) == count, "the run to queue")
        assert entered == []
        turnstile.leave("first")
    assert entered == [0, 1, 2, 3, 4]


def test_a_run_that_never_leaves_holds_nobody_up_for_good():
    turnstile = Turnstile(places=1, seconds=0.01)
    turnstile.enter("in a container")
    turnstile.enter("next")
    turnstile.leave("in a container")
    assert list(turnstile.inside_until) == ["next"]
