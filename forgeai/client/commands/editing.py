"""`forgeai acp`."""

import asyncio
import os
import stat
import sys

import acp

from forgeai.client.editors.agent import EditorAgent
from policy import UserError


def serve() -> None:
    for stream in (sys.stdin, sys.stdout):
        mode = os.fstat(stream.fileno()).st_mode
        if not (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
            raise UserError("An editor starts `forgeai acp`, on pipes. In a terminal, use `forgeai chat`.")
    asyncio.run(acp.run_agent(EditorAgent()))  # type: ignore[arg-type]
