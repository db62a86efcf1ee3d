"""Runs a plan on a snapshot through a driver, and reads what comes back as bounded, untrusted input."""

import re
import time
import uuid
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from policy import Redactor
from policy.errors import UserError
from sandbox import scripts
from sandbox.drivers.base import Driver, Exit, Image, Job, Streams
from sandbox.output import OutputLog, clean
from sandbox.results import Ending
from sandbox.scripts import Plan
from sandbox.settings import Limits
from sandbox.slots import Slot, Slots
from sandbox.watch import Watch

if TYPE_CHECKING:
    from collections.abc import Generator

    from sandbox.workspace import Snapshot

REPORT_BYTES = 32 * 1024 * 1024
_FACT_BYTES = 32 * 1024
_LIMITS = {"memory": Ending.MEMORY_LIMIT, "processes": Ending.PROCESS_LIMIT, "disk": Ending.DISK_LIMIT}
_END_OF_TAR = bytes(1024)


@dataclass(frozen=True)
class Execution:
    ending: Ending
    exit_code: int | None
    seconds: float
    output: str
    facts: dict[str, list[str]]
    # None when it was larger than REPORT_BYTES.
    report: bytes | None
    # The lines of the output that could be TAP.
    tap: bytes = b""

    def reached(self, step: str) -> bool:
        return step in self.facts.get("step", ())

    def number(self, fact: str) -> int | None:
        text = self.facts.get(fact, [""])[0]
        return int(text) if re.fullmatch("[0-9]{1,15}", text) else None

    @property
    def unpacked(self) -> bool:
        """Repository code can add facts, but not take back the step that started it."""
        return len(self.facts.get("step", ())) > 1

    @property
    def store_missing(self) -> bool:
        return "store" in self.facts and not self.unpacked


@dataclass(frozen=True)
class Executor:
    driver: Driver
    redactor: Redactor
    image: Image
    run: str
    slots: Slots = field(default_factory=Slots)
    repository: str = ""

    def slot(self, watch: Watch) -> Slot:
        """Waits for room for one container, with its services or its proxy."""
        return self.slots.take(self.repository, watch)

    def execute(
        self,
        plan: Plan,
        snapshot: "Snapshot | None",
        limits: Limits,
        watch: Watch,
        *,
        store: str = "",
        store_writable: bool = False,
        network: str = "",
        parent_store: str = "",
    ) -> Execution:
        watch.raise_if_stopped()
        # A name that no repository can have guessed.
        kit = f".kit-{uuid.uuid4().hex}"
        script = scripts.render(plan, kit=kit, restore=bool(store) and not store_writable)
        job = Job(script, self.image, limits, self.run, store, store_writable, network, parent_store)
        collector = Collector(self, limits, watch)
        with closing(_input(plan, kit, snapshot)) as stdin:
            streams = Streams(stdin, collector.keep_answer, collector.log.feed, collector.tick)
            return collector.finish(self.driver.run(job, streams))


class Collector:
    """Gathers one job's output and answer."""

    def __init__(self, executor: Executor, limits: Limits, watch: Watch) -> None:
        self.log = OutputLog(executor.redactor, limits.output_bytes, watch.on_output)
        self.started = time.monotonic()
        self._executor = executor
        self._watch = watch
        self._answer = bytearray()

    def keep_answer(self, data: bytes) -> None:
        self._answer += data[: REPORT_BYTES + 1 - len(self._answer)]

    def tick(self) -> None:
        self._watch.raise_if_stopped()
        self.log.pass_on()

    def finish(self, end: Exit, *, check: bool = True) -> Execution:
        """`check` blames the image if no step started."""
        seconds = round(time.monotonic() - self.started, 3)
        header, _, report = bytes(self._answer).partition(b"\nreport\n")
        facts = self._facts(header)
        whole = len(self._answer) <= REPORT_BYTES
        done = Execution(
            _ending(end, facts),
            end.code,
            seconds,
            self.log.finish(),
            facts,
            report if whole else None,
            self.log.tap.finish(),
        )
        if check and done.ending is Ending.EXITED and not done.unpacked and not done.store_missing:
            raise UserError(
                f"The files could not be unpacked in the image {self._executor.image.name}. It needs sh, "
                "tar, head and timeout; set FORGEAI_SANDBOX_IMAGE to one that has them. "
                f"It said: {done.output[-500:]}"
            )
        return done

    def _facts(self, header: bytes) -> dict[str, list[str]]:
        facts: dict[str, list[str]] = {}
        for line in header[:_FACT_BYTES].decode(errors="replace").split("\n"):
            name, _, value = line.partition(" ")
            facts.setdefault(name, []).append(clean(value, self._executor.redactor, 500))
        return facts


def _input(plan: Plan, kit: str, snapshot: "Snapshot | None") -> "Generator[bytes]":
    # Newer than all that an install kept, and not in the future for a daemon whose clock lags a little.
    mtime = int(time.time()) - 60
    yield from scripts.members({"facts": b"", **plan.files}, folder=kit, mtime=mtime)
    files: Iterator[bytes] = snapshot.tar(mtime=mtime) if snapshot is not None else iter([_END_OF_TAR])
    yield from files


def _ending(end: Exit, facts: dict[str, list[str]]) -> Ending:
    if end.store_overfull:
        return Ending.DISK_LIMIT
    if end.code is None:
        return Ending.TIME_LIMIT
    if end.out_of_memory:
        return Ending.MEMORY_LIMIT
    reached = (ending for name, ending in _LIMITS.items() if name in facts.get("limit", ()))
    steps = facts.get("step", ())
    failed_build = scripts.BUILD in steps and scripts.TEST not in steps
    return next(reached, Ending.BUILD_FAILED if failed_build else Ending.EXITED)


def describe_limit(ending: Ending, limits: Limits) -> str:
    """Empty for an ending that no limit caused."""
    return {
        Ending.TIME_LIMIT: f"the time limit of {limits.seconds} seconds",
        Ending.MEMORY_LIMIT: f"the memory limit of {limits.memory_mb} MB",
        Ending.PROCESS_LIMIT: f"the limit of {limits.pids} processes and threads",
        Ending.DISK_LIMIT: f"the disk limit of {limits.disk_mb} MB",
    }.get(ending, "")
