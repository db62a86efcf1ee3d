"""`forgeai completion`: a script for the shell, made from the parser."""

from argparse import ArgumentParser, _SubParsersAction
from contextlib import suppress
from pathlib import Path

import shtab

from forgeai.cli.arguments import build_parser

PATH_METAVARS = ("FILE", "PATH", "FILE[:LINES]")


def completion(shell: str) -> None:
    parser = build_parser()
    mark_paths(parser)
    with suppress(BrokenPipeError):
        print(shtab.complete(parser, shell), flush=True)


def mark_paths(parser: ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for command in action.choices.values():
                mark_paths(command)
        elif action.metavar == "FOLDER":
            vars(action)["complete"] = shtab.DIRECTORY
        elif action.type is Path or action.metavar in PATH_METAVARS:
            vars(action)["complete"] = shtab.FILE
