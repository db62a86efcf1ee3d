"""`forgeai serve`: the web process."""

import os
import signal
import socket
import sys
from collections.abc import Mapping

from forgeai.cli.following import follow_configuration
from forgeai.cli.lifeline import stop_with_parent
from forgeai.cli.listening import bound_address, host_names, listen, own_url
from forgeai.cli.startup import checked_config, forgeai_command, start_django, warn
from forgeai.config import CATALOG, WORKER_ONLY_VARIABLES, Config, load_config
from forgeai.configuration.keyless import read_entries_without_keys
from forgeai.configuration.sources import EXPORTED, WITHOUT_KEYS, config_path
from policy import UserError

# Live pages hold their connections open, so without a limit the server would never stop.
GRACEFUL_SECONDS = 2
# Longer than clients and proxies keep an idle connection, or a request could meet its closing.
KEEP_ALIVE_SECONDS = 130


def serve(host: str, port: int, listener_fd: int | None, lifeline_fd: int | None) -> None:
    if (environment := web_environment(os.environ)) != dict(os.environ):
        # Deleting a variable would leave it in this process's memory, and in /proc.
        command = forgeai_command("serve", f"--host={host}", f"--port={port}")
        handed_down = {"--listener-fd": listener_fd, "--lifeline-fd": lifeline_fd}
        command += [f"{option}={number}" for option, number in handed_down.items() if number is not None]
        os.execve(command[0], command, environment)
    stop_with_parent(lifeline_fd)

    if listener_fd is None:
        config = checked_config()
        listener = listen(host, port)
        check_exposure(config, listener, host)
    else:
        config, listener = load_config(), socket.socket(fileno=listener_fd)

    start_django()
    import uvicorn
    from django.conf import settings
    from django.db import connection

    from forgeai.cli.database import require_migrated
    from forgeai.cli.schema_watch import own_schema
    from runs.core.connections import pool_connections

    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, *host_names(listener, host)]
    require_migrated()
    connection.close()
    follow_configuration("web")
    # Frozen inside an action, it would hold the audit chain's lock against every other process.
    pool_connections(wait_seconds=5, stalled_seconds=60)
    options = uvicorn.Config(
        "forgeai.asgi:application",
        lifespan="off",
        ws="none",
        # uvicorn would believe X-Forwarded-For from loopback. Only FORGEAI_TRUSTED_PROXIES may decide that.
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=GRACEFUL_SECONDS,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        log_config=None,
        access_log=config.variables.log_level == "debug",
    )
    options.load()
    # Once it has shut down, uvicorn raises the signal again. Being asked to stop is no failure.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    with own_schema():
        if listener_fd is None:
            print(f"The web server is at {own_url(listener)}", flush=True)
        uvicorn.Server(options).run(sockets=[listener])


def web_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """For a process that must hold no model key or forge token."""
    dropped = {EXPORTED, *environment.get(EXPORTED, "").split()}
    # Ollama needs no key, so dropping the keys does not switch it off.
    named = [value for name, value in environment.items() if name.startswith("FORGEAI_")]
    has_ollama = "OLLAMA_HOST" in environment or any("ollama:" in value for value in named)
    marks = {WITHOUT_KEYS: "true"} if has_ollama else {}
    if path := config_path(environment):
        marks[WITHOUT_KEYS] = "true"
        entries = read_entries_without_keys(path, CATALOG)
        keys = [e for e in entries if e.setting.worker_only and e.setting.secret and not e.names_a_file]
        # Whatever an admin has called the variable behind `key: ${NAME}`.
        needed = {name for entry in entries if not entry.setting.worker_only for name in entry.references}
        dropped |= {name for entry in keys for name in entry.references} - needed
    names = [name for name in environment if name not in WORKER_ONLY_VARIABLES and name not in dropped]
    return {name: environment[name] for name in names} | marks


def check_exposure(config: Config, listener: socket.socket, host: str) -> None:
    if bound_address(listener).is_loopback:
        return
    if config.variables.sandbox_driver == "process":
        raise UserError(
            f"FORGEAI_SANDBOX_DRIVER: 'process' runs repository code on this machine, so it is refused with "
            f"--host {host}. Unset it, or listen on 127.0.0.1."
        )
    if not config.variables.public_url:
        names = ", ".join([*config.variables.allowed_hosts, *host_names(listener, host)])
        warn(
            f"Other machines can reach this server, over plain HTTP. It answers to localhost, {names}. "
            "For any other name or address, set FORGEAI_PUBLIC_URL or list it in FORGEAI_ALLOWED_HOSTS."
        )
