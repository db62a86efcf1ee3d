"""`forgeai up`: a web server and a worker on one machine."""

import os
import signal
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

from django.db import DatabaseError, connection

from forgeai.cli.database import apply_migrations
from forgeai.cli.following import on_reload_signal
from forgeai.cli.listening import listen, own_address, own_url
from forgeai.cli.serve import check_exposure, web_environment
from forgeai.cli.startup import (
    checked_config,
    forgeai_command,
    installed_git,
    start_django,
    warn,
    warn_of_process_driver,
)
from forgeai.cli.supervisor import BrokenChildError, Child, Supervisor
from forgeai.config import Config
from forgeai.data_dir import prepare_data_dir, sole_use
from policy import OutageError, StoppedError, UserError
from runs.options import current_options
from runs.providers.extras import require_extras


def up(host: str, port: int) -> None:
    config = checked_config()
    config.variables.model_options.require_providers(config.endpoints)
    require_extras(config.endpoints)
    installed_git()
    prepare_data_dir(config.variables.data_dir)
    # The port is held from here on, so nothing can take it, and requests wait while the server restarts.
    with sole_use(config.variables.data_dir), listen(host, port) as listener:
        check_exposure(config, listener, host)
        warn_of_process_driver(config)
        say(f"Starting ForgeAI. Its data is in {config.variables.data_dir}")
        start_django()
        apply_migrations()
        should_stop = catch_stop_signals()
        children = [web_server(listener, host), worker()]
        on_reload_signal(config.sources, lambda: ask_to_reload(children))
        get_sandbox_image(should_stop)
        Supervisor(children).run(
            should_stop=should_stop,
            on_ready=lambda: announce(config, listener),
            on_stopping=lambda: say("\nStopping. Runs in progress go on at the next start."),
        )
    say("ForgeAI has stopped.")


def say(message: str) -> None:
    # A closed terminal must not get in the way of stopping.
    with suppress(OSError):
        print(message, flush=True)


def catch_stop_signals() -> Callable[[], bool]:
    caught: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda number, _frame: caught.append(number))
    return lambda: bool(caught)


def ask_to_reload(children: list[Child]) -> None:
    for child in children:
        # One that is still starting has no handler yet.
        if child.process and child.ready:
            child.process.send_signal(signal.SIGHUP)


def get_sandbox_image(should_stop: Callable[[], bool]) -> None:
    from runs.core.models import Installation
    from runs.pipeline.services import sandbox_settings
    from sandbox import Sandbox, Watch

    redactor = current_options().redactor
    settings = sandbox_settings(Installation.objects.get_or_create(pk=1)[0].key)
    try:
        with closing(Sandbox(settings, redactor)) as sandbox:
            sandbox.ensure_image(Watch(should_stop=should_stop, on_progress=say))
    except StoppedError:
        return
    except (UserError, OutageError) as error:
        warn(f"{redactor.redact(str(error))}\nForgeAI starts anyway, but runs no tests until that is mended.")


def web_server(listener: socket.socket, host: str) -> Child:
    def is_ready(_pid: int) -> bool:
        with closing(HTTPConnection(own_address(listener), listener.getsockname()[1], timeout=1)) as client:
            try:
                client.request("GET", "/healthz", headers={"Host": "localhost"})
                status = client.getresponse().status
            except (OSError, HTTPException):
                return False
        if status != 200:
            raise BrokenChildError(f"answered /healthz with status {status}")
        return True

    command = forgeai_command("serve", f"--host={host}", f"--listener-fd={listener.fileno()}")
    return Child("web server", command, web_environment(os.environ), is_ready, (listener.fileno(),))


def worker() -> Child:
    from runs.core.selectors import live_workers

    def is_ready(pid: int) -> bool:
        try:
            return any(row.name == f"{socket.gethostname()}:{pid}" for row in live_workers())
        except DatabaseError:
            return False
        finally:
            connection.close()

    return Child("worker", forgeai_command("worker"), dict(os.environ), is_ready)


def announce(config: Config, listener: socket.socket) -> None:
    from forgeai.accounts.actions import first_admin_link
    from runs.core.model_defaults import ALL, Defaults

    address = config.variables.public_url or own_url(listener)
    lines = [""]
    if link := first_admin_link():
        lines += ["Open this link to create the first admin. It works once.", f"  {address}{link}", ""]
    has_model = Defaults(None, {ALL: config.model}).in_effect(ALL)
    connection.close()
    if not has_model:
        lines += ["No model is set up, so only the sample run works. The console says how to add one.", ""]
    public = f" (public address: {address})" if config.variables.public_url else ""
    say("\n".join([*lines, f"ForgeAI is ready at {own_url(listener)}{public}", "Ctrl-C stops it."]))
