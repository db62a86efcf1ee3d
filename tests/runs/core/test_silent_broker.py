import signal
import threading
from dataclasses import replace

from runs.core import queue


def test_a_frozen_redis_holds_up_no_sender(redis_server, settings, monkeypatch):
    settings.FORGEAI = replace(settings.FORGEAI, redis_url=redis_server.url)
    monkeypatch.setattr(queue, "BROKER_SECONDS", 0.2)
    app = queue.celery_app.__wrapped__()
    monkeypatch.setattr(queue, "celery_app", lambda: app)
    queue.send(queue.ADVANCE_RUN, 1)
    # On the open connection, and then on a new one.
    sender = threading.Thread(target=lambda: [queue.send(queue.ADVANCE_RUN, 1) for _ in range(2)])
    redis_server.process.send_signal(signal.SIGSTOP)
    try:
        sender.start()
        sender.join(20)
        assert not sender.is_alive()
    finally:
        redis_server.process.send_signal(signal.SIGCONT)
        sender.join()
        app.close()
