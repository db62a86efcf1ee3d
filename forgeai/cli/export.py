"""`forgeai export`."""

import os
import sys

from forgeai.cli.audit import existing_log
from runs.audit.actors import COMMAND_LINE


def export(run_id: int) -> int:
    with existing_log():
        from runs.core.export import export_run

        try:
            sys.stdout.buffer.writelines(export_run(run_id, actor=COMMAND_LINE))
            sys.stdout.flush()
        except BrokenPipeError:
            # `head` has read enough. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
