"""Runs a module or script that can start no program, and so no package's build, whatever its options miss."""

from __future__ import annotations

import runpy
import sys

STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork")


def refuse(event: str, _arguments: object) -> None:
    if event in STARTS:
        raise PermissionError("a change's dependencies are never built while the network is there")


if __name__ == "__main__":
    sys.addaudithook(refuse)
    del sys.argv[0]
    if sys.argv[0].endswith(".py"):
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        runpy.run_module(sys.argv[0], run_name="__main__")
