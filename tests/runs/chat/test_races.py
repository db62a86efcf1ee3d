import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from runs.chat import actions
from runs.core.errors import ConflictError
from tests.support.calculator import FIX
from tests.support.model_server import say


def winners(talk, *requests):
    """How many of the requests, sent at once, were not refused."""
    start = threading.Barrier(len(requests))

    def send(request):
        start.wait(60)
        try:
            return bool(talk.ask(*request))
        except ConflictError:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(len(requests)) as pool:
        return sum(pool.map(send, requests))


@pytest.mark.postgresql
def test_of_requests_that_race_one_wins(talk, workshop):
    talk.start(FIX, say("Done."), mode="agent")
    assert winners(talk, *[(actions.send_message, "Fix add")] * 3) == 1
    workshop.work()
    card = talk.card
    assert winners(talk, *[(actions.apply_card, card.pk)] * 3) == 1
    workshop.work()
    assert talk.patch == card.diff and len(talk.texts("user")) == 1
    assert winners(talk, *[(actions.propose,)] * 3) == 1
    assert (
        winners(talk, (actions.undo_card, card.pk), (actions.send_message, "More"), (actions.compact,)) == 1
    )
