"""`forgeai scheduler`: the recurring work that needs no key, token or Docker."""

import os

from forgeai.cli.following import follow_configuration
from forgeai.cli.health import pulse
from forgeai.cli.schema_watch import own_schema
from forgeai.cli.serve import web_environment
from forgeai.cli.startup import checked_config, forgeai_command, start_django
from forgeai.cli.up import catch_stop_signals


def schedule() -> None:
    if (environment := web_environment(os.environ)) != dict(os.environ):
        # Deleting a variable would leave it in this process's memory, and in /proc.
        command = forgeai_command("scheduler")
        os.execve(command[0], command, environment)
    checked_config()
    start_django()

    from forgeai.chores import SHARED_CHORES
    from runs.pipeline.scheduler import run_scheduler

    should_stop = catch_stop_signals()
    with own_schema():
        follow_configuration("scheduler")
        run_scheduler(SHARED_CHORES, should_stop=should_stop, on_alive=pulse)
