"""One container and its attached stream: loaded with a tree, then given plans in turns."""

import re
import tarfile
import time
import uuid
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING

from sandbox import scripts, turns
from sandbox.drivers.base import Clock, Exit, Job, Streams
from sandbox.execution import Collector, Execution, Executor
from sandbox.mirror import Delta, Mirror
from sandbox.plans import with_access
from sandbox.results import Ending
from sandbox.scripts import Plan
from sandbox.surveys import SURVEY_BYTES, Survey, read_survey
from sandbox.toolchains import Recipe
from sandbox.turns import Parts, Turn, path_list
from sandbox.watch import Watch

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

LOAD_SECONDS = 120
# How long a container that was started ahead, or is kept warm, may be put to use.
WAIT_SECONDS = 900
ANSWER_SECONDS = 30
# How many parts of stdout have ended once each of these is so.
_BEGUN, _READY, _ANSWERED, _SURVEYED = 1, 3, 5, 7


class ConfusedError(Exception):
    """The container does not keep to the protocol. `ran` says whether the plan may have started."""

    def __init__(self, *, ran: bool = False) -> None:
        self.ran = ran


class NoSlotError(Exception):
    """There is no room for a container that nobody needs yet."""


class _Answer:
    """One turn's two streams, taken apart."""

    def __init__(self, collector: Collector, *, last: bool) -> None:
        self.marker = uuid.uuid4().hex
        self.stray, self.before, self.code, self.limits, self.after = (bytearray() for _ in range(5))
        facts = collector.keep_answer
        kept = [_keep(part) for part in (self.stray, self.before, self.code, self.limits, self.after)]
        readers = [kept[0], facts, kept[1], facts]
        # In evidence, a forged mark must not hide what follows it.
        self.stdout = Parts(self.marker, readers if last else [*readers, *kept[2:]], endless=last)
        self.stderr = Parts(self.marker, [collector.log.feed], endless=last)
        self.tick = collector.tick

    @property
    def in_order(self) -> bool:
        return not (self.stray or self.stdout.surplus or self.stderr.surplus)


def _keep(part: bytearray) -> Callable[[bytes], None]:
    return lambda data: part.extend(data[: SURVEY_BYTES + 1 - len(part)])


def _tar(snapshot: "Snapshot | None", delta: Delta) -> Generator[bytes, None, None]:
    if snapshot and delta.sent:
        yield from snapshot.tar(delta.sent, mtime=delta.mtime)


class Session:
    """One thread at a time may use it. It is of no more use after anything that it raises."""

    def __init__(
        self,
        executor: Executor,
        recipe: Recipe,
        base: "Snapshot",
        store: str,
        watch: Watch,
        *,
        waits: bool,
        ahead: bool = False,
    ) -> None:
        """One that is started `ahead` of need does not queue for a slot."""
        self.store = store
        self.mirror = Mirror(base)
        self._executor, self._limits = executor, recipe.limits
        self.alive = True
        self._loaded = False
        self._unread: _Answer | None = None
        # Paths that changed since the project was last built. None until a plan has run.
        self._unbuilt: set[str] | None = None
        wait = WAIT_SECONDS if waits else 0
        # A command follows a build, and each has the time limit.
        lifetime = wait + LOAD_SECONDS + recipe.limits.seconds * (2 if waits else 1)
        with ExitStack() as stack:
            slot = executor.slots.take_if_free(executor.repository) if ahead else executor.slot(watch)
            if slot is None:
                raise NoSlotError
            stack.enter_context(slot)
            self._usable_until = time.monotonic() + wait
            surroundings, run = executor.driver.surroundings, executor.run
            self._access = stack.enter_context(
                surroundings.services(recipe.services, run=run, limits=recipe.limits, watch=watch)
            )
            job = Job(turns.LOOP, executor.image, recipe.limits, run, store, lifetime=lifetime)
            job = replace(job, network=self._access.network)
            self._channel = stack.enter_context(closing(executor.driver.open(job)))
            self.close = stack.pop_all().close

    @property
    def usable(self) -> bool:
        return self.alive and time.monotonic() < self._usable_until

    def load(self, snapshot: "Snapshot", watch: Watch) -> None:
        """Runs no repository code."""
        self._turn(None, snapshot, watch)

    def run(self, plan: Plan, snapshot: "Snapshot | None", watch: Watch, *, last: bool = False) -> Execution:
        """With no snapshot the files stay as they are. A last turn's exit code is the container's own."""
        return self._turn(with_access(plan, self._access), snapshot, watch, last=last)

    def built(self) -> None:
        self._unbuilt = set()

    def is_built(self, snapshot: "Snapshot") -> bool:
        return self._unbuilt == set() and not self.mirror.altered and self.mirror.files == snapshot.files

    def settle(self, watch: Watch) -> tuple[Survey, Survey] | None:
        """The files before and after the last plan. The container surveys them once it has answered."""
        answer, self._unread = self._unread, None
        if answer is None or not self.alive:
            return None
        self.alive = False
        answer.tick = watch.raise_if_stopped
        if not self._exchange(answer, (), ANSWER_SECONDS, lambda: answer.stdout.ended >= _SURVEYED):
            return None
        before, after = self.mirror.survey or {}, read_survey(answer.after)
        # Anything but the time there names a limit, whose counter would be blamed on later runs.
        clock = re.fullmatch(rb"([0-9]{1,10})\n", answer.limits)
        if answer.stdout.ended != _SURVEYED or not answer.in_order or after is None or clock is None:
            return None
        self.alive = self.mirror.finish(after, int(clock[1]))
        return before, after

    def _turn(
        self, plan: Plan | None, snapshot: "Snapshot | None", watch: Watch, *, last: bool = False
    ) -> Execution:
        watch.raise_if_stopped()
        self.settle(watch)
        if not self.alive:
            raise ConfusedError
        self.alive = False
        collector = Collector(self._executor, self._limits, watch)
        answer, first = _Answer(collector, last=last), not self._loaded
        if not (ready := self._send(answer, plan, snapshot, last=last)) and not first:
            raise ConfusedError
        if ready and plan is None:
            self.alive = True
            return collector.finish(Exit(0), check=False)
        collector.started = time.monotonic()

        def answered() -> bool:
            return not last and answer.stdout.ended >= _ANSWERED and answer.stderr.ended > 0

        in_time = ready is not None and self._exchange(answer, (), self._limits.seconds, answered)
        if not (in_time and answered()):
            answer.stdout.flush()
            answer.stderr.flush()
            return collector.finish(self._channel.wait() if in_time else Exit(None))
        if not (answer.in_order and re.fullmatch(rb"[0-9]{1,3}\n", answer.code)):
            raise ConfusedError(ran=True)
        done = collector.finish(Exit(int(answer.code)), check=False)
        self.alive, self._unread = done.ending in (Ending.EXITED, Ending.BUILD_FAILED), answer
        if done.reached(scripts.TEST):
            self.built()
        return done

    def _send(
        self, answer: _Answer, plan: Plan | None, snapshot: "Snapshot | None", *, last: bool
    ) -> bool | None:
        """True once the steps are about to start, False if the container has ended, None if it is silent."""
        mirror, first, self._loaded = self.mirror, not self._loaded, True
        delta = mirror.move_to(snapshot) if snapshot else Delta()
        size = snapshot.tar_bytes(delta.sent) if snapshot and delta.sent else 0
        turn = Turn(answer.marker, first, bool(self.store), size, plan, self._limits.seconds, last)
        if delta.newer:
            turn = replace(turn, newer_mtime=delta.mtime + 1)
        if plan and not last:
            turn = replace(turn, before="all" if mirror.survey is None else "sent", skipped=mirror.skipped)
        request = self._request(turn, delta)
        stdout = answer.stdout

        def begun() -> bool:
            return stdout.ended >= _BEGUN or not answer.in_order

        if not self._exchange(answer, request, LOAD_SECONDS if first else ANSWER_SECONDS, begun):
            return None
        if stdout.ended < _BEGUN or not answer.in_order:
            return False

        def ready() -> bool:
            return stdout.ended >= _READY and (plan is not None or answer.stderr.ended > 0)

        with closing(_tar(snapshot, delta)) as tar:
            if not self._exchange(answer, tar, LOAD_SECONDS, ready):
                return None
        if turn.before != "none":
            # Without it the container is not used again, as it seems to lack its files.
            mirror.start(read_survey(answer.before) or {})
        return ready()

    def _request(self, turn: Turn, delta: Delta) -> list[bytes]:
        kit = dict(turn.plan.files) if turn.plan else {}
        if self._unbuilt is not None:
            self._unbuilt |= {*delta.sent, *delta.removed}
            kit["changed"] = path_list(sorted(self._unbuilt), prefix="")
        elif turn.plan:
            self._unbuilt = set(self.mirror.files)
        files = {
            "script": turns.render(turn).encode(errors="replace"),
            "removed": path_list(delta.removed),
            "newer": path_list(delta.newer),
            "emptied": path_list(delta.emptied),
            "sent": path_list(delta.sent if turn.before == "sent" else ()),
        }
        mtime = int(time.time()) - 60
        tar = b"".join(
            (
                *scripts.members({"facts": b"", **kit}, folder="kit", mtime=mtime),
                *scripts.members(files, folder=turns.FOLDER, mtime=mtime),
                bytes(2 * tarfile.BLOCKSIZE),
            )
        )
        return [b"turn %d\n" % len(tar) + tar]

    def _exchange(
        self, answer: _Answer, stdin: Iterable[bytes], seconds: float, until: Callable[[], bool]
    ) -> bool:
        streams = Streams(stdin, answer.stdout.feed, answer.stderr.feed, answer.tick)
        return self._channel.exchange(streams, Clock(seconds, answer.tick), until)
