"""Decides whether an agent's shell command may run in the sandbox without asking a person."""

import re
import shlex
from dataclasses import dataclass
from enum import StrEnum

from policy.decisions import Decision, Effect, allow, deny

MAX_COMMAND_CHARS = 4000

# None of these has an option that writes a file or starts another program.
READ_ONLY_PROGRAMS = frozenset(
    ("cat", "cmp", "cut", "du", "echo", "grep", "head", "ls", "nl", "pwd", "stat", "tail", "wc", "which")
)
_FIND_ACTION = re.compile(r"-(exec|ok|delete|fprint|fls)")
# Quoted text in which the shell does nothing. Any other quote is left standing, and so asks.
_INERT_QUOTES = re.compile(r"""'[^']*'|"[^"$`\\]*\"""")
_PLAIN_WORDS = re.compile(r"[\w \t./:=,+@%^*?\[\]-]*")


class CommandMode(StrEnum):
    OFF = "off"
    ASK = "ask"
    ALLOWLIST = "allowlist"
    ON = "on"


@dataclass(frozen=True, slots=True)
class CommandRules:
    mode: CommandMode = CommandMode.OFF
    # Whole words that a command may start with, such as "ruff format".
    prefixes: tuple[str, ...] = ()


def plain_words(command: str) -> list[str] | None:
    """The words of one simple command. None if it chains, pipes, redirects, substitutes or cannot be read."""
    if not command.replace("\t", " ").isprintable() or not _PLAIN_WORDS.fullmatch(_unquoted(command)):
        return None
    return shlex.split(command) or None


def check_command(rules: CommandRules, command: object) -> Decision:
    if rules.mode == CommandMode.OFF:
        return deny("commands-off", "Commands are off for this repository. Use the other tools.")
    if not isinstance(command, str) or not command.strip() or len(command) > MAX_COMMAND_CHARS:
        return deny("invalid-argument", f"Give a command of 1 to {MAX_COMMAND_CHARS} characters.")
    if not re.sub("[\t\n]", " ", command).isprintable():
        return deny(
            "invalid-argument", "The command holds a character that a person could not see. Remove it."
        )
    if rules.mode == CommandMode.ON:
        return allow("commands-on", "Commands are on for this repository.")
    if rules.mode == CommandMode.ASK:
        return _ask("commands-ask", "This repository asks about every command.")

    words = plain_words(command.strip())
    if words is None:
        return _ask("command-not-simple", "It chains, pipes, redirects or substitutes.")
    for prefix in rules.prefixes:
        if (start := plain_words(prefix)) and words[: len(start)] == start:
            return allow("command-prefix", f"It starts with the allowed `{prefix}`.")
    if words[0] in READ_ONLY_PROGRAMS or _is_reading_find(command, words):
        return allow("command-read-only", f"{words[0]} only reads.")
    return _ask("command-not-listed", "It is not on the repository's allowlist.")


def _is_reading_find(command: str, words: list[str]) -> bool:
    # A bare * could expand to a file named -delete.
    expands = re.search(r"[*?\[]", _unquoted(command))
    return words[0] == "find" and not expands and not any(map(_FIND_ACTION.match, words))


def _unquoted(command: str) -> str:
    return _INERT_QUOTES.sub("_", command)


def _ask(rule: str, reason: str) -> Decision:
    return Decision(Effect.ASK, rule, reason)
