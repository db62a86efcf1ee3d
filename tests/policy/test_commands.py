import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policy import CommandMode, CommandRules, Policy, Role, evaluate
from policy.commands import check_command, plain_words

ALLOWLIST = CommandRules(CommandMode.ALLOWLIST, ("ruff format", "make docs"))


def effect(command, rules=ALLOWLIST):
    return check_command(rules, command).effect


@pytest.mark.parametrize(("mode", "expected"), [("off", "deny"), ("ask", "ask"), ("on", "allow")])
def test_the_plain_modes_treat_every_command_alike(mode, expected):
    assert {effect(command, CommandRules(CommandMode(mode))) for command in ("ls", "a | b")} == {expected}


def test_commands_are_off_by_default_and_only_ever_the_coders():
    assert evaluate(Policy(), Role.CODER, "run_command", {"command": "ls"}).rule == "commands-off"
    policy = Policy(commands=CommandRules(CommandMode.ON))
    allowed = [role for role in Role if evaluate(policy, role, "run_command", {"command": "ls"}).allowed]
    assert allowed == [Role.CODER, Role.CHAT]


@pytest.mark.parametrize(
    "command",
    [
        "ruff format",
        " ruff  format src/*.py ",
        "ls -la",
        "grep -rn 'a|b;$(c)' .",
        'cat "a b"',
        "find . -name '*.py'",
    ],
)
def test_an_exact_prefix_or_a_read_only_command_runs(command):
    assert effect(command) == "allow"


@pytest.mark.parametrize(
    "command",
    [
        *(
            "ruff",
            "ruff formatter",
            "ruff check",
            "./ruff format",
            "make docs-deploy",
            "X=1 ruff format",
            "./ls",
        ),
        *("ruff format; id", "ruff format && id", "ruff format | sh", "ruff format & id", "ruff format\nid"),
        *(
            "ls > a",
            "cat < a",
            "ls $(id)",
            "ls `id`",
            'ls "$(id)"',
            "ls $HOME",
            "ls {a,b}",
            "ls 'a",
            "ls \\; id",
        ),
        *(
            """ls "'" ; id "'" """,
            "ls #'\nid #'",
            "find . -delete",
            "find . '-exec' id +",
            "find *",
            "sort -o a b",
        ),
    ],
)
def test_anything_else_asks(command):
    assert effect(command) == "ask"


@pytest.mark.parametrize(
    "command",
    ["", " ", None, "x" * 4001, "ls\r", "ls \u202e", "ls \0", "ls \ud800"],
    ids=lambda command: ascii(command)[:20],
)
def test_a_command_that_a_person_could_not_read_is_denied_in_every_mode(command):
    assert {effect(command, CommandRules(mode)) for mode in CommandMode} == {"deny"}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("ab '\"\\$;#\n=-~", max_size=8))
def test_what_we_take_for_plain_words_are_the_same_words_to_a_real_shell(arguments):
    command = f"printf '[%s]' x {arguments}"
    if (words := plain_words(command)) is not None:
        printed = subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=True).stdout
        assert printed == "".join(f"[{word}]" for word in words[2:])
