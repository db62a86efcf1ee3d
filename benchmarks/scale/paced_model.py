"""A model stand-in in its own process, which streams 100 chunks in 2 seconds for each of a run's 10 turns."""

import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from json import dumps, loads
from pathlib import Path
from typing import Any

from tests.support import calculator
from tests.support.model_script import Message, Seen
from tests.support.model_server import EVENT_STREAM, ModelServer, call, calls, say
from tests.support.waiting import wait_until

CHUNKS = 100
SECONDS = 2.0
TURNS = 10
# With no tests, a run starts no container: what is measured is the agents' stages.
FILES = {"calc.py": calculator.CODE, "README.md": "A calculator.\n"}
WORD = "Hm, so "
READ = call("read_file", path="calc.py")


def script_of(case: str) -> Callable[[Seen], Any]:
    """Each run makes a change of its own, or they would find each other's objects in memory."""
    script: Callable[[Seen], Any] = calculator.script(
        planner=[call("list_directory", path="."), READ, calculator.PLAN],
        coder=[
            call("grep_search", pattern="def add"),
            READ,
            call("apply_edit", path="calc.py", old="a - b", new=f"a + b  # {case}"),
            call("write_file", path="NEWS.md", content=f"add adds, {case}.\n"),
            calculator.FINISH,
        ],
        reviewer=[READ, calculator.APPROVE],
    )
    return script


def task(number: int) -> str:
    return f"Make add add, case {number}."


class PacedServer(ModelServer):
    def __init__(self) -> None:
        super().__init__(self.reply)

    def reply(self, seen: Seen) -> Message:
        self.requests.clear()
        [case] = set(re.findall(r"add, case (\d+)\.", seen.text))
        sys.stdout.write(f"{case}\n")
        sys.stdout.flush()
        message: Message = calls(say(WORD), script_of(case)(seen))
        return message

    def send_stream(self, exchange: Any, events: str) -> None:
        frames = [f"{frame}\n\n".encode() for frame in events.split("\n\n") if frame]
        word = next(at for at, frame in enumerate(frames) if WORD.encode() in frame)
        frames[word:word] = [frames[word]] * (CHUNKS - len(frames))
        exchange.start(200, {**EVENT_STREAM, "transfer-encoding": "chunked"})
        began = time.monotonic()
        for number, frame in enumerate(frames, 1):
            time.sleep(max(began + SECONDS * number / CHUNKS - time.monotonic(), 0))
            exchange.wfile.write(b"%x\r\n%s\r\n" % (len(frame), frame))
        exchange.wfile.write(b"0\r\n\r\n")


@dataclass(frozen=True)
class PacedModel:
    environment: dict[str, str]
    log: Path

    def calls_by_case(self) -> Counter[int]:
        return Counter(map(int, self.log.read_text().splitlines()[1:]))


@contextmanager
def paced_model(folder: Path) -> Iterator[PacedModel]:
    log = folder / "model-calls.txt"
    command = [sys.executable, "-m", __name__]
    with log.open("w") as output, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output):
        wait_until(lambda: "\n" in log.read_text(), "the model stand-in to start")
        yield PacedModel(loads(log.read_text()), log)


if __name__ == "__main__":
    with PacedServer() as server:
        print(dumps(server.environment()), flush=True)
        # It ends with the benchmark, however that ends.
        sys.stdin.read()
