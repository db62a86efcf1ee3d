"""A real `forgeai up`, timed from the model's side and by the run's own events."""

import itertools
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from benchmarks.speed.workloads import Files
from tests.support import calculator
from tests.support.docker import containers_of
from tests.support.installation import Installation, wait_until
from tests.support.model_script import Message, Seen
from tests.support.model_server import ModelServer
from tests.support.repositories import commit_files, make_repository

AWAITING = "awaiting_publish_approval"
Reply = Message | Callable[[Seen], Message]


@dataclass(frozen=True)
class Repository:
    id: int
    path: Path


@dataclass(frozen=True)
class Exchange:
    request: Seen
    asked: float
    answered: float


@dataclass
class Run:
    """Times are seconds since the epoch, as in the run's events."""

    posted: float
    exchanges: list[Exchange] = field(default_factory=list)
    events: list[dict[str, Any]] = field(default_factory=list)
    verdict: str = ""

    @property
    def coder(self) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if exchange.request.role == "coder"]

    @property
    def to_first_request(self) -> float:
        return self.exchanges[0].asked - self.posted

    @property
    def to_approval(self) -> float:
        last = next(event for event in self.events if event["data"].get("state") == AWAITING)
        return datetime.fromisoformat(last["at"]).timestamp() - self.posted

    @property
    def test_runs(self) -> list[str]:
        labels = [event["data"]["label"] for event in self.events if event["kind"] == "tests"]
        return [label for label in labels if "measured earlier" not in label]


class Product(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._commits = itertools.count()

    def start(self) -> None:
        self._server = self.enter_context(ModelServer(calculator.script()))
        environment = {**self._server.environment(), "FORGEAI_LOCAL_REPO_ROOTS": self._folder}
        self.installation = self.enter_context(Installation(self._folder, environment))
        self._api = self.installation.add_user("timer", "admin")
        [(self._key,)] = self.installation.installation_keys()

    def connect(self, name: str, files: Files) -> Repository:
        path = make_repository(self._folder / f"{name}.git", files, bare=True)
        return Repository(
            self._api.post("/repos", json={"source": str(path)}).raise_for_status().json()["id"], path
        )

    def commit(self, repository: Repository, files: Mapping[str, str | bytes | None]) -> None:
        """None deletes."""
        commit_files(repository.path, files)

    def containers(self) -> list[dict[str, Any]]:
        return list(containers_of(self._key))

    def run(self, repository: Repository, coder: Sequence[Reply], *, new_commit: bool) -> Run:
        """With a new commit, neither the tree nor its baseline has been seen before."""
        if new_commit:
            self.commit(repository, {"NEWS": str(next(self._commits))})
        script, reviewed = calculator.script(coder=coder), threading.Event()

        def answer(request: Seen) -> Message:
            asked = time.time()
            reply: Message = script(request)
            run.exchanges.append(Exchange(request, asked, time.time()))
            if request.role == "reviewer":
                reviewed.set()
            return reply

        self._server.script = answer
        run = Run(time.time())
        posted = self._api.post("/runs", json={"repo_id": repository.id, "task": "Make add add."})
        number = posted.raise_for_status().json()["id"]
        # Asking takes the processor from what is measured, so ask seldom until it is all but over.
        while not reviewed.wait(15) and not self._api.get(f"/runs/{number}").json()["reason"]:
            pass
        time.sleep(0.1)
        run.verdict = self._api.wait_for(number, AWAITING)["verdict"]
        page: dict[str, Any] = {"next": ""}
        while page["next"] is not None:
            cursor = {"cursor": page["next"]} if page["next"] else {}
            page = self._api.get(f"/runs/{number}/events", params=cursor).raise_for_status().json()
            run.events += page["items"]
        if failed := [event for event in run.events if event["data"].get("is_error")]:
            raise RuntimeError(f"A scripted step failed, so its time means nothing: {failed[0]}")
        wait_until(lambda: not self.containers(), "the run's containers to go")
        return run
