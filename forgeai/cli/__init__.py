"""The `forgeai` command. Each command's module is imported only when it is asked for."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from forgeai.cli.arguments import build_parser

__all__ = ["main"]

INTERRUPTED = 130
# The commands in these modules also run beside the web process, which lacks the keys that the file names.
NEED_NO_KEYS = (
    "audit",
    "backup",
    "database",
    "export",
    "health",
    "policy_check",
    "restore",
    "upkeep",
    "users",
)


def main(argv: Sequence[str] | None = None) -> int:
    # At the default of 700, the collector takes a twelfth of a start, and finds next to nothing.
    gc.set_threshold(max(gc.get_threshold()[0], 10_000))
    arguments = vars(build_parser().parse_args(argv))
    # Only now, since `--help` has no need of it.
    from policy import OutageError, UserError

    module, _, function = arguments.pop("command").partition(":")
    if module in NEED_NO_KEYS and os.environ.get("FORGEAI_CONFIG"):
        os.environ.setdefault("FORGEAI_WITHOUT_KEYS", "true")
    try:
        command = getattr(import_module(f".{module}", __name__), function)
        return int(command(**arguments) or 0)
    except (UserError, OutageError) as error:
        print(f"forgeai: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
