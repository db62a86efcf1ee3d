"""The `forgeai` command. Each command's module is imported only when it is asked for."""

import pkgutil
import sys
from collections.abc import Sequence

from forgeai.cli.arguments import build_parser
from policy import OutageError, UserError

__all__ = ["main"]

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(build_parser().parse_args(argv))
    try:
        command = pkgutil.resolve_name(f"forgeai.cli.{arguments.pop('command')}")
        return int(command(**arguments) or 0)
    except (UserError, OutageError) as error:
        print(f"forgeai: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
