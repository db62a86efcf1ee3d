"""Makes a long-lived process follow its configuration files and SIGHUP."""

import os
import signal
import threading
from collections.abc import Callable

from forgeai.configuration.sources import Sources

STANDARD_STREAMS = (0, 1, 2)
TERMINALS = [stream for stream in STANDARD_STREAMS if os.isatty(stream)]


def on_reload_signal(sources: Sources, reload: Callable[[], None]) -> None:
    """A terminal that closes sends SIGHUP too, and that still means stop. With no file, nothing changes."""
    ignored = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN  # as under nohup

    def handle(*_: object) -> None:
        if ignored or all(map(os.isatty, TERMINALS)):
            reload()
        else:
            signal.raise_signal(signal.SIGTERM)

    if sources.files:
        signal.signal(signal.SIGHUP, handle)


def follow_configuration(process: str, on_change: Callable[[], None] = lambda: None) -> Callable[[], None]:
    """Call it once Django has started. Returns what takes SIGHUP back from a library that has taken it."""
    from forgeai.configuration.reloading import Reloader
    from forgeai.settings import config

    reloader = Reloader(config, process, on_change)
    on_reload_signal(config.sources, reloader.ask)
    handler = signal.getsignal(signal.SIGHUP)

    def take_signal_back() -> None:
        if config.sources.files:
            signal.signal(signal.SIGHUP, handler)

    if config.sources.files:
        threading.Thread(target=reloader.watch, name="configuration", daemon=True).start()
    return take_signal_back
