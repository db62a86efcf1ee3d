"""What `forgeai eval` does and prints, once Django runs on the throwaway installation."""

import json
import shlex
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from django.utils import timezone

from forgeai.accounts.models import User
from forgeai.cli.eval_arguments import DEFAULT_TASK_USD, DEFAULT_TASKS_MADE, DEFAULT_TOTAL_USD
from forgeai.cli.eval_scratch import Inherited
from forgeai.cli.eval_text import describe_choices, describe_result, describe_summaries, printable
from forgeai.cli.evaluate import Interruption, Request
from forgeai.cli.startup import warn
from policy import StoppedError, UserError
from runs.audit.actors import Role
from runs.budgets.caps import dollars
from runs.core.actions.settings import merged_project
from runs.evals import mining
from runs.evals.evaluation import Evaluation, describe, has_price, require_real_model
from runs.evals.purse import Purse
from runs.evals.results import Result, ResultFolder, Status
from runs.evals.shipped import shipped_tasks
from runs.evals.sources import Sources
from runs.evals.tasks import Task, read_tasks, select_tasks
from runs.evals.tool_choice import ToolChoice, scores_of
from runs.options import current_options
from runs.pipeline import services
from runs.providers import preload_sdks
from sandbox import Watch
from sandbox.workspace.history import Commit, ordinary_commits

MOST_COMMITS = 2000


def say(text: str) -> None:
    # A closed terminal must not keep results from their files.
    with suppress(OSError):
        sys.stderr.write(printable(text) + "\n")
        sys.stderr.flush()


class EvalCommand:
    def __init__(
        self, request: Request, folders: Sequence[Path], inherited: Inherited, interruption: Interruption
    ) -> None:
        self.request, self.interruption = request, interruption
        self.default_model = inherited.model or current_options().model
        given = {"test_command": request.test_command, "install_command": request.install_command}
        self.sources = Sources(folders, inherited.repositories, merged_project({}, given))
        self.watch = Watch(should_stop=interruption.stopping.is_set, on_progress=say)
        self.evaluation = Evaluation(self.sources, self.watch, interruption.stopping, request.jobs)
        self.lock = threading.Lock()

    def execute(self) -> int:
        request = self.request
        if request.make_from is not None and request.file:
            return self.make(request.make_from, request.file)
        suite = ToolChoice(self.interruption.stopping) if request.suite == "search" else None
        if suite:
            whole = suite.tasks()
        else:
            whole = read_tasks(request.file) if request.file else shipped_tasks(self.sources)
        tasks = select_tasks(whole, request.patterns, request.limit)
        if request.list_only:
            return self.list_tasks(tasks)
        return self.check(tasks) if request.check else self.run(tasks, suite)

    def answer(self, data: object, text: str) -> None:
        print(json.dumps(data, indent=2) if self.request.as_json else printable(text))

    def begin_work(self) -> None:
        self.interruption.raises = False
        services.shared_sandbox().ensure_image(self.watch)

    def list_tasks(self, tasks: Sequence[Task]) -> int:
        titles = {task.instance_id: task.problem_statement.strip().splitlines()[0][:100] for task in tasks}
        width = max(map(len, titles))
        self.answer(
            [{"instance_id": name, "title": title} for name, title in titles.items()],
            "\n".join(f"{name:{width}}  {title}" for name, title in titles.items()),
        )
        return 0

    def check(self, tasks: Sequence[Task]) -> int:
        self.evaluation.fetch(tasks)
        self.begin_work()
        faults: dict[str, str] = {}

        def report(task: Task, fault: str) -> None:
            with self.lock:
                faults[task.instance_id] = fault
                say(f"[{len(faults)}/{len(tasks)}] {task.instance_id}: {fault or 'ok'}")

        self.evaluation.check(tasks, report)
        sound = sum(not fault for fault in faults.values())
        self.answer(
            [{"instance_id": name, "ok": not fault, "reason": fault} for name, fault in faults.items()],
            f"{sound} of {len(tasks)} tasks fail before their reference fix and pass with it.",
        )
        return 0 if sound == len(tasks) else 1

    def run(self, tasks: Sequence[Task], suite: ToolChoice | None = None) -> int:
        request, models = self.request, self.usable_models()
        # Or the first attempt's time would include loading them.
        preload_sdks(current_options().endpoints)
        if suite:
            self.interruption.raises = False
        else:
            self.evaluation.fetch(tasks)
            self.begin_work()
        path = request.output or Path(f"forgeai-eval-{timezone.now():%Y%m%d-%H%M%S}")
        folder = ResultFolder(path, models, has_patches=suite is None)
        total = request.max_cost or DEFAULT_TOTAL_USD
        purse = Purse(total, request.max_task_cost or DEFAULT_TASK_USD)
        actor = User.objects.create(username="eval", role=Role.ADMIN).as_actor(via="cli")
        attempts = len(tasks) * len(models)
        say(f"Tasks: {len(tasks)}. Models: {', '.join(models)}. Results go to {path}.")
        say(f"Cost caps: {dollars(total)} in all, {dollars(purse.each)} an attempt.")

        def report(result: Result) -> None:
            with self.lock:
                folder.add(result)
                if result.status is not Status.SKIPPED or result.turns:
                    say(f"[{len(folder.results)}/{attempts}] {describe_result(result)}")

        if suite:
            self.evaluation.for_each(
                product(tasks, models), lambda pair: report(suite.attempt(*pair, purse, actor))
            )
        else:
            self.evaluation.run(tasks, models, purse, actor, report)
        data: dict[str, object] = {
            "models": [summary.model_dump(mode="json") for summary in folder.summaries()],
            "results": [result.model_dump(mode="json") for result in folder.results],
            "output": str(path),
        }
        if suite:
            data["choices"] = {model: scores_of(model, folder.results) for model in models}
        in_words = (describe_choices if suite else describe_summaries)(folder.summaries(), folder.results)
        self.answer(data, f"\n{in_words}\nResults: {path}")
        return int(any(result.status in (Status.ERROR, Status.SKIPPED) for result in folder.results))

    def usable_models(self) -> list[str]:
        models = list(dict.fromkeys(self.request.models)) or [self.default_model]
        for model in models:
            require_real_model(model)
            if has_price(model):
                continue
            problem = f"{model} has no known price, so no cost cap can hold for it."
            remedy = "An admin can set its price on the Budgets page"
            if self.request.max_cost or self.request.max_task_cost:
                raise UserError(f"{problem} {remedy}; or leave the caps out.")
            warn(f"{problem} Each run still has its caps on tokens, turns and time. {remedy}.")
        return models

    def make(self, repository: str, file: Path) -> int:
        source, head = self.sources.with_history(repository)
        wanted, text = self.request.limit or DEFAULT_TASKS_MADE, self.request.grep.lower()
        commits = [c for c in ordinary_commits(source.vault, head, MOST_COMMITS) if text in c.message.lower()]
        self.begin_work()
        try:
            written = file.open("x")
        except OSError as error:
            raise UserError(f"Cannot make {file}: {error.strerror}. Name a new file.") from None
        made: list[str] = []

        def try_commit(commit: Commit) -> None:
            name = f"{commit.id[:12]} {commit.message.strip().partition(chr(10))[0][:60]}"
            try:
                if len(made) >= wanted or self.watch.should_stop() or not mining.is_candidate(source, commit):
                    return
                task = mining.task_from(source, commit, self.watch)
            except StoppedError:
                return
            except UserError as fault:
                say(f"left out {name}: {describe(fault)}")
                return
            with self.lock:
                if len(made) < wanted:
                    made.append(task.instance_id)
                    print(task.as_line(), end="", file=written, flush=True)
                    say(f"[{len(made)}/{wanted}] {name}")

        try:
            with written:
                self.evaluation.for_each(commits, try_commit)
        finally:
            if not made:
                file.unlink()
        self.watch.raise_if_stopped()
        if not made:
            raise UserError(
                f"None of {len(commits)} commits makes a task: it must change code and tests, and one of "
                "those tests must fail before it and pass after it."
            )
        options = {
            "--repos": Path(repository).resolve().parent if Path(repository).is_dir() else "",
            "--test-command": self.request.test_command,
            "--install-command": self.request.install_command,
        }
        given = [f"{name}={shlex.quote(str(value))}" for name, value in options.items() if value]
        command = " ".join(["forgeai eval", shlex.quote(str(file)), *given])
        self.answer(
            {"file": str(file), "tasks": made},
            f"Tasks written to {file}: {len(made)}. Read their statements, then: {command}",
        )
        return 0
