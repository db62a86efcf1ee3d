from argparse import ArgumentTypeError
from decimal import Decimal, InvalidOperation
from pathlib import Path

from forgeai.cli.parsing import Commands, add_command

DEFAULT_TOTAL_USD = Decimal(25)
DEFAULT_TASK_USD = Decimal(3)
DEFAULT_TASKS_MADE = 20


def add_eval_commands(commands: Commands) -> None:
    parser = add_command(commands, "eval", "evaluate:evaluate", "measure models on tasks with hidden tests")
    parser.add_argument(
        "file", metavar="TASKS.jsonl", nargs="?", type=Path, help="in SWE-bench's format (the shipped tasks)"
    )
    instead = parser.add_argument_group("instead of running a model").add_mutually_exclusive_group()
    instead.add_argument("--list", dest="list_only", action="store_true", help="list the tasks")
    instead.add_argument(
        "--check",
        action="store_true",
        help="check that each task fails before its reference fix, and passes with it",
    )
    instead.add_argument(
        "--make-from",
        metavar="REPO",
        help="write TASKS.jsonl from the commits of a clone or a forge's repository",
    )

    add = parser.add_argument
    add(
        "--suite",
        choices=("tasks", "search"),
        default="tasks",
        help="search: whether a model picks sem_search or grep_search as it should (%(default)s)",
    )
    add(
        "--model",
        dest="models",
        metavar="PROVIDER:MODEL",
        action="append",
        default=[],
        help="repeat to compare",
    )
    add(
        "--task",
        dest="patterns",
        metavar="ID",
        action="append",
        default=[],
        help="an id or a glob; repeatable",
    )
    add("--limit", metavar="N", type=count, help=f"the first N tasks; or make N ({DEFAULT_TASKS_MADE})")
    add("--grep", metavar="TEXT", default="", help="make tasks only from commits whose message has this")
    add("--repos", metavar="FOLDER", type=Path, action="append", default=[], help="a folder of clones")
    add("--test-command", metavar="COMMAND", default="", help="in place of the detected one")
    add("--install-command", metavar="COMMAND", default="", help="in place of the detected one")
    add("--jobs", metavar="N", type=count, default=2, help="tasks at a time (%(default)s)")
    add("--max-cost", metavar="USD", type=money, help=f"for all tasks and models ({DEFAULT_TOTAL_USD})")
    add("--max-task-cost", metavar="USD", type=money, help=f"for one attempt ({DEFAULT_TASK_USD})")
    add("--output", metavar="FOLDER", type=Path, help="for the results (a new forgeai-eval-DATE-TIME)")
    add("--json", dest="as_json", action="store_true", help="print JSON")


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def money(text: str) -> Decimal:
    try:
        if Decimal("0.0001") <= (amount := Decimal(text.removeprefix("$"))) <= 100_000:
            return amount
    except InvalidOperation:
        pass
    raise ArgumentTypeError("must be US dollars from 0.0001 to 100000, such as 2.50")
