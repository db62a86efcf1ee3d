"""The repositories that are measured, and what the scripted agents do in them."""

import shlex
import subprocess
import sys
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tests.support import calculator
from tests.support.model_script import Message, call

Files = Mapping[str, str | bytes]

DJANGO = "django==5.2.7"
PYTEST = "python -m pytest"
# Beside Django's own tests, only ours are to run.
CONFIG = {"pytest.ini": "[pytest]\ntestpaths = test_*.py\n"}
SMALL: Files = {
    **calculator.FILES,
    **CONFIG,
    **{f"parts/part{number}.py": f"def part{number}():\n    return 0\n" for number in range(6)},
}
# It keeps a core busy, so that no overhead can hide in an idle one, and lasts as long however many run.
SLOW_TEST = """\
import time


def test_slow():
    end = time.monotonic() + 10
    while time.monotonic() < end:
        pass
"""
SLOW: Files = {**SMALL, "test_slow.py": SLOW_TEST}
AS_FIXED: Files = {"test_add.py": calculator.NEW_TEST, "calc.py": calculator.CODE.replace("a - b", "a + b")}


@dataclass(frozen=True)
class Action:
    """One step, as ForgeAI's tool call and as a shell command."""

    reply: Message
    command: str


def edit(path: str, old: str, new: str) -> Action:
    return Action(
        call("apply_edit", path=path, old=old, new=new), shlex.join(["sed", "-i", f"s/{old}/{new}/", path])
    )


RUN_TESTS = Action(call("run_tests"), PYTEST)


def scripted_task() -> list[Action]:
    """Seven reads, seven searches and six edits, with a test run after every second edit."""

    def look(path: str, word: str) -> list[Action]:
        return [
            Action(call("grep_search", pattern=word), f"grep -rnI {word} ."),
            Action(call("read_file", path=path), f"cat {path}"),
        ]

    actions = look("calc.py", "double")
    for number in range(6):
        path = f"parts/part{number}.py"
        actions += [*look(path, f"part{number}"), edit(path, "return 0", "return 1")]
        actions += [RUN_TESTS] * (number % 2)
    return actions


def django_source(folder: Path) -> dict[str, bytes]:
    """Under a folder of its own, so that it is not taken for the project to build."""
    download = ["download", "--quiet", "--no-deps", "--no-binary", "django", "--dest", str(folder), DJANGO]
    subprocess.run([sys.executable, "-m", "venv", folder / "pip"], check=True)
    subprocess.run([folder / "pip/bin/pip", "install", "--quiet", "--upgrade", "pip"], check=True)
    subprocess.run([folder / "pip/bin/pip", *download], check=True)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        streams = ((member.name, archive.extractfile(member)) for member in archive if member.isfile())
        return dict(sorted((name, stream.read()) for name, stream in streams if stream))
