"""`forgeai eval`: sets up a throwaway installation, and takes it down however the command ends."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from forgeai.cli.eval_scratch import scratch_installation
from forgeai.cli.startup import checked_config, installed_git, warn_of_process_driver
from policy import StoppedError, UserError

INTERRUPTED = 130
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Request:
    file: Path | None
    list_only: bool
    check: bool
    make_from: str | None
    models: list[str]
    patterns: list[str]
    limit: int | None
    grep: str
    repos: list[Path]
    test_command: str
    install_command: str
    jobs: int
    max_cost: Decimal | None
    max_task_cost: Decimal | None
    output: Path | None
    as_json: bool
    suite: str = "tasks"


class Interruption:
    """A signal ends the set-up at once. Once threads are at work it only asks them to stop."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.raises = True
        for number in STOP_SIGNALS:
            # As under nohup.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self.handle)

    def handle(self, *_: object) -> None:
        if self.stopping.is_set():
            return
        self.stopping.set()
        with suppress(OSError):
            os.write(2, b"\nStopping, and removing the containers.\n")
        if self.raises:
            raise KeyboardInterrupt
        from runs.pipeline.leases import keeper

        keeper.stop_all()

    @contextmanager
    def sparing_what_follows(self) -> Iterator[None]:
        try:
            yield
        finally:
            self.raises = False


def evaluate(**arguments: Any) -> int:
    request = Request(**arguments)
    refuse_misfits(request)
    config = checked_config()
    warn_of_process_driver(config)
    installed_git()
    folders = [*(folder.resolve() for folder in request.repos), *config.variables.local_repo_roots]
    interruption = Interruption()
    code = INTERRUPTED
    with scratch_installation(config) as inherited, interruption.sparing_what_follows():
        from forgeai.cli.eval_commands import EvalCommand

        with suppress(StoppedError):
            code = EvalCommand(request, folders, inherited, interruption).execute()
    return INTERRUPTED if interruption.stopping.is_set() else code


def refuse_misfits(request: Request) -> None:
    making = request.make_from is not None
    for_models = request.models or request.max_cost or request.max_task_cost or request.output
    if for_models and (making or request.check or request.list_only):
        raise UserError("--model, --output and the cost caps are for running a model. Leave them out.")
    for_own_tasks = request.file or request.repos or request.test_command or request.install_command
    if request.suite == "search" and (making or request.check or for_own_tasks):
        raise UserError(
            "The search suite has its own tasks and no tests. Leave out the file, --check, --make-from, "
            "--repos and the commands."
        )
    if making and (request.file is None or request.patterns):
        raise UserError("Name the file to write, and no --task: forgeai eval --make-from REPO TASKS.jsonl")
    if request.grep and not making:
        raise UserError("--grep chooses commits for --make-from. Choose tasks with --task.")
    for folder in request.repos:
        if not folder.is_dir():
            raise UserError(f"--repos: there is no folder {folder}. Name the folder that holds the clones.")
