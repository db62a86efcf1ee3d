"""The real ASGI application under uvicorn, in this process and so on the test's own database."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

from tests.support.waiting import wait_until


@contextmanager
def web_server():
    """Yields its address. It needs `transactional_db`."""
    from forgeai.asgi import application

    server = uvicorn.Server(uvicorn.Config(application, log_config=None, lifespan="off", access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            wait_until(lambda: server.started, "the web server to start")
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
