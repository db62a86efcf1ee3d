"""Building blocks of the command line's parser."""

from __future__ import annotations

import argparse
from argparse import ArgumentParser
from functools import cache
from gettext import gettext

# Importing `typing` would make `forgeai --help` a tenth slower.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import _SubParsersAction
    from typing import TypeAlias

Commands: TypeAlias = "_SubParsersAction[ArgumentParser]"
# A function's name is relative to `forgeai.cli`.
CLIENT = ".client.commands."

# argparse searches the disk for the same three translations for each command: half of building the parser.
# Without this, `--help` takes a fifth longer and is near its limit. It does no harm if argparse drops `_`.
vars(argparse)["_"] = cache(gettext)


def add_group(commands: Commands, name: str, summary: str) -> Commands:
    group = commands.add_parser(name, help=summary, description=summary)
    return group.add_subparsers(metavar="COMMAND", required=True)


def add_command(commands: Commands, name: str, function: str, summary: str) -> ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(command=function)
    return parser
