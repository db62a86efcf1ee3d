"""For development only: jobs as plain processes on this machine, with only a time limit."""

import getpass
import hashlib
import json
import os
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path

from policy.errors import StoppedError
from sandbox.drivers.base import Clock, Exit, Feeder, Image, Job, Published, Streams
from sandbox.drivers.surroundings import HostSurroundings
from sandbox.settings import ANY_IMAGE, ImageNeed, SandboxSettings
from sandbox.watch import POLL_SECONDS, Watch

WARNING = (
    "The process driver runs repository code on the host, with its network and files. "
    "None of the sandbox's promises holds."
)


class Folders:
    """Stores as folders. A key is a file, published by a hard link, which never replaces another."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def create(self, *, run: str) -> str:
        store = f"env-{uuid.uuid4().hex}"
        (self.root / store).mkdir(parents=True)
        return store

    def remove(self, store: str) -> None:
        shutil.rmtree(self.root / store, ignore_errors=True)

    def publish(self, key: str, entry: Published) -> Published:
        with tempfile.NamedTemporaryFile("w", dir=self.root) as draft, suppress(FileExistsError):
            json.dump(asdict(entry), draft)
            draft.flush()
            os.link(draft.name, self.root / key)
        return self.find(key) or entry

    def find(self, key: str) -> Published | None:
        with suppress(FileNotFoundError):
            return Published(**json.loads((self.root / key).read_text()))
        return None

    def withdraw(self, key: str, store: str) -> None:
        entry = self.find(key)
        if entry and entry.store == store:
            (self.root / key).unlink(missing_ok=True)
        self.remove(store)


class ProcessDriver:
    name = "process"
    confined = False
    notes: tuple[str, ...] = (WARNING,)

    def __init__(self, settings: SandboxSettings) -> None:
        self.stores = Folders(settings.data_dir.absolute() / "sandbox" / "environments")
        self.surroundings = HostSurroundings()
        self._running: set[_Process] = set()

    def describe(self) -> str:
        return WARNING

    def find_image(self) -> Image:
        return Image("host", hashlib.sha256(f"{sys.version} {_search_path()}".encode()).hexdigest())

    def ensure_image(self, watch: Watch, need: ImageNeed = ANY_IMAGE) -> Image:
        return self.find_image()

    def run(self, job: Job, streams: Streams) -> Exit:
        with closing(self.open(job)) as process:
            ended = process.exchange(streams, Clock(job.limits.seconds, streams.on_tick))
            return process.wait() if ended else Exit(None)

    def open(self, job: Job) -> "_Process":
        return _Process(job, self.stores.root, self._running)

    def remove_leftovers(self, run: str) -> None:
        """A dead worker's processes carry no label, so none can be told to be ours."""

    def close(self) -> None:
        for process in self._running.copy():
            self._running.discard(process)
            process.kill()


def _search_path() -> str:
    return os.environ.get("PATH", os.defpath)


class _Process:
    def __init__(self, job: Job, stores: Path, running: set["_Process"]) -> None:
        self._work = tempfile.TemporaryDirectory(prefix="forgeai-", ignore_cleanup_errors=True)
        environment = {
            "FORGEAI_WORK": os.path.realpath(self._work.name),
            "FORGEAI_ENV": str(stores / job.store),
            "FORGEAI_PARENT": str(stores / job.parent_store),
            "PATH": _search_path(),
            "USER": getpass.getuser(),
            "LANG": "C.UTF-8",
        }
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            ["sh", "-c", job.script],
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            bufsize=0,
            cwd=self._work.name,
            env=environment,
            start_new_session=True,
        )
        self._running = running
        running.add(self)

    def exchange(self, streams: Streams, clock: Clock, until: Callable[[], bool] | None = None) -> bool:
        in_time = self._serve(streams, clock, until)
        if self not in self._running:
            raise StoppedError("The sandbox was closed.")
        return in_time

    def wait(self) -> Exit:
        code = self._process.wait()
        return Exit(code if code >= 0 else 128 - code)

    def close(self) -> None:
        self._running.discard(self)
        with self._work, self._process:
            self.kill()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def _serve(self, streams: Streams, clock: Clock, until: Callable[[], bool] | None) -> bool:
        stdin, stdout, stderr = self._process.stdin, self._process.stdout, self._process.stderr
        assert stdin and stdout and stderr
        os.set_blocking(stdin.fileno(), False)
        feeder = Feeder(streams.stdin, lambda data: os.write(stdin.fileno(), data))
        with selectors.DefaultSelector() as selector:
            selector.register(stdin, selectors.EVENT_WRITE)
            selector.register(stdout, selectors.EVENT_READ, streams.on_stdout)
            selector.register(stderr, selectors.EVENT_READ, streams.on_stderr)
            while not (until and until()):
                if not clock.has_time():
                    return False
                if ended := self._process.poll() is not None:
                    # Children that it left behind would hold the pipes open.
                    self.kill()
                events = selector.select(0 if ended else POLL_SECONDS / 4)
                if ended and not events:
                    break
                for key, _ in events:
                    if key.fileobj is stdin:
                        if not feeder.feed():
                            selector.unregister(stdin)
                            if until is None:
                                stdin.close()
                    elif data := os.read(key.fd, 64 * 1024):
                        key.data(data)
                    else:
                        selector.unregister(key.fileobj)
        return True
