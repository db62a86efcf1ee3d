"""The search suite: does a planner reach for sem_search on a concept, and for grep_search on exact text?"""

import threading
import tomllib
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from importlib.resources import files
from typing import Any

from django.db import transaction

from runs.audit.actors import Actor
from runs.budgets.models import Budget, Cap
from runs.core.actions.starting import create_run
from runs.core.models import Event, Run
from runs.core.states import State
from runs.evals import attempts
from runs.evals.evaluation import MOST_ERRORS_IN_A_ROW, describe
from runs.evals.purse import Purse
from runs.evals.results import Result, Status
from runs.evals.tasks import Task
from runs.options import current_options
from runs.pipeline.runner import OWN_FAULT
from runs.repos.models import Repository
from sandbox.workspace.seeding import seed_repository

EXPECTED = {"concept": "sem_search", "exact": "grep_search"}
# Room to look around first. The rest of a plan would cost money and show nothing more.
MAX_TURNS = 3
NAME, BRANCH = "forgeai/search-suite", "main"
NO_TESTS: dict[str, Any] = {"base_commit": "", "test_patch": "", "fail_to_pass": (), "pass_to_pass": ()}


class ToolChoice:
    def __init__(self, stopping: threading.Event) -> None:
        self.stopping = stopping
        self._errors_in_a_row: Counter[str] = Counter()
        path = current_options().data_dir.resolve() / "examples" / "search-suite.git"
        seed_repository(path, project_files(), branch=BRANCH, message="Add the projects\n")
        self.repository = Repository.objects.create(
            kind=Repository.Kind.LOCAL, source=str(path), name=NAME, no_tests=True
        )

    def tasks(self) -> list[Task]:
        """The kinds take turns, so that --limit keeps them even."""
        texts = tomllib.loads((files("runs.evals") / "tool_choice.toml").read_text(encoding="utf-8"))
        return [
            # Unchecked, since these have no hidden tests.
            Task.model_construct(
                instance_id=f"{kind}-{name}", repo=NAME, problem_statement=statement, **NO_TESTS
            )
            for pair in zip(*(texts[kind].items() for kind in EXPECTED), strict=True)
            for kind, (name, statement) in zip(EXPECTED, pair, strict=True)
        ]

    def attempt(self, task: Task, model: str, purse: Purse, actor: Actor) -> Result:
        result = Result(instance_id=task.instance_id, model=model, status=Status.SKIPPED)
        if self.stopping.is_set() or purse.is_empty:
            result.reason = "The total cost cap was reached." if purse.is_empty else "Interrupted."
            return result
        if self._errors_in_a_row[model] >= MOST_ERRORS_IN_A_ROW:
            result.reason = f"The model could not be used in {MOST_ERRORS_IN_A_ROW} tasks in a row."
            return result
        spent = cap = purse.take()
        try:
            run = attempts.drive(self.start(task, model, cap, actor).pk, self.stopping)
            cap_was_cut, interrupted = cap < purse.each, self.stopping.is_set()
            result = attempts.result_of(run, task, cap_was_cut=cap_was_cut, interrupted=interrupted)
            spent = result.cost_usd or Decimal(0)
            purse.is_empty |= result.status is Status.SKIPPED and not interrupted
            judge(result, run)
        except Exception as fault:
            result.status, result.reason, result.cost_usd = Status.ERROR, describe(fault), None
        finally:
            purse.give_back(cap, spent=spent)
        self._errors_in_a_row[model] = self._errors_in_a_row[model] + 1 if not result.turns else 0
        return result

    @transaction.atomic
    def start(self, task: Task, model: str, cap: Decimal, actor: Actor) -> Run:
        """It stops at its plan, which nobody approves."""
        run = create_run(
            self.repository,
            task.problem_statement,
            base=BRANCH,
            model=model,
            model_is_chosen=True,
            plan_approval=True,
            max_cost_usd=cap,
            actor=actor,
        )
        Budget.objects.filter(pk=run.budget_id).update(max_turns=MAX_TURNS)
        return run


def project_files() -> dict[str, bytes]:
    projects = [
        (file.name.removesuffix(".toml"), tomllib.loads(file.read_text(encoding="utf-8"))["files"])
        for file in (files("runs.evals") / "projects").iterdir()
    ]
    return {f"{name}/{path}": text.encode() for name, texts in projects for path, text in texts.items()}


def judge(result: Result, run: Run) -> None:
    """By the first search that was carried out, the planner's own or its explorer's."""
    steps = run.events.filter(kind=Event.Kind.TOOL).order_by("number")
    used = (step.data["tool"] for step in steps if not step.data["is_error"])
    first = next((tool for tool in used if tool in EXPECTED.values()), None)
    expected = EXPECTED[kind_of(result)]
    if first:
        result.status = Status.SOLVED if first == expected else Status.UNSOLVED
        result.reason = "" if first == expected else f"It searched with {first}, not {expected}."
    elif had_its_chance(run) and result.turns:
        result.status, result.reason = Status.UNSOLVED, "It did not search."


def had_its_chance(run: Run) -> bool:
    if run.state == State.FAILED:
        return OWN_FAULT not in run.reason
    return (
        run.state in (State.AWAITING_PLAN_APPROVAL, State.AWAITING_INPUT) or run.budget.reached == Cap.TURNS
    )


def kind_of(result: Result) -> str:
    return result.instance_id.partition("-")[0]


def scores_of(model: str, results: Sequence[Result]) -> dict[str, dict[str, int]]:
    """By kind of task."""
    counts = Counter((kind_of(result), result.status) for result in results if result.model == model)
    return {
        kind: {
            "right": counts[kind, Status.SOLVED],
            "judged": counts[kind, Status.SOLVED] + counts[kind, Status.UNSOLVED],
        }
        for kind in EXPECTED
    }
