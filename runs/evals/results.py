"""What became of each attempt, the figures for each model, and the files that hold them."""

import json
import threading
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from statistics import mean
from typing import Annotated
from urllib.parse import quote

from pydantic import BaseModel, Field, PlainSerializer

from policy import UserError
from runs.core.states import Verdict

Dollars = Annotated[Decimal, PlainSerializer(float, when_used="json")]
GREEN = (Verdict.PROVEN, Verdict.PASSING)


class Status(StrEnum):
    SOLVED = "solved"
    UNSOLVED = "unsolved"
    # A fault of the task, the set-up or an outside service, which says nothing of the model.
    ERROR = "error"
    # Not begun or not finished, for the total cap or an interruption.
    SKIPPED = "skipped"


class Result(BaseModel):
    instance_id: str
    model: str
    status: Status
    reason: str = ""
    # ForgeAI's own, which knows nothing of the hidden tests.
    verdict: str = ""
    flags: list[str] = []
    not_passed: dict[str, str] = {}
    # None: unknown.
    cost_usd: Dollars | None = Decimal(0)
    tokens: int = 0
    turns: int = 0
    seconds: float = 0
    patch: str = Field(default="", exclude=True)
    log: str = Field(default="", exclude=True)


class Summary(BaseModel):
    model: str
    tasks: int
    solved: int
    unsolved: int
    errors: int
    skipped: int
    # Of the solved and the unsolved. None if there are none.
    solved_rate: float | None
    green: int
    green_but_unsolved: int
    # These two are of all attempts; the means are of those that were judged.
    cost_usd: Dollars | None
    tokens: int
    mean_turns: float | None
    mean_seconds: float | None


def summarise(model: str, results: Sequence[Result]) -> Summary:
    own = [result for result in results if result.model == model]
    counts = Counter(result.status for result in own)
    judged = [result for result in own if result.status in (Status.SOLVED, Status.UNSOLVED)]
    green = [result for result in judged if result.verdict in GREEN]
    costs = [result.cost_usd for result in own if result.cost_usd is not None]
    return Summary(
        model=model,
        tasks=len(own),
        solved=counts[Status.SOLVED],
        unsolved=counts[Status.UNSOLVED],
        errors=counts[Status.ERROR],
        skipped=counts[Status.SKIPPED],
        solved_rate=counts[Status.SOLVED] / len(judged) if judged else None,
        green=len(green),
        green_but_unsolved=sum(result.status is Status.UNSOLVED for result in green),
        cost_usd=sum(costs, Decimal(0)) if len(costs) == len(own) else None,
        tokens=sum(result.tokens for result in own),
        mean_turns=round(mean(result.turns for result in judged), 1) if judged else None,
        mean_seconds=round(mean(result.seconds for result in judged), 1) if judged else None,
    )


class ResultFolder:
    """Each result is on the disk as soon as it is known. Safe to share between threads."""

    def __init__(self, path: Path, models: Sequence[str], *, has_patches: bool = True) -> None:
        self.path, self.models, self.has_patches = path, models, has_patches
        self.results: list[Result] = []
        self._lock = threading.Lock()
        try:
            path.mkdir(parents=True, exist_ok=True)
            if any(path.iterdir()):
                raise UserError(f"{path} is not empty. Name a new folder with `--output`.")
            (path / "results.jsonl").touch()
        except OSError as error:
            raise UserError(f"Cannot write to {path}: {error.strerror}. Name another `--output`.") from None

    def summaries(self) -> list[Summary]:
        return [summarise(model, self.results) for model in self.models]

    def add(self, result: Result) -> None:
        folder = self.path / file_name(result.model)
        with self._lock:
            self.results.append(result)
            append(self.path / "results.jsonl", result.model_dump(mode="json"))
            folder.mkdir(exist_ok=True)
            if self.has_patches and (result.patch or result.status in (Status.SOLVED, Status.UNSOLVED)):
                names = {"instance_id": result.instance_id, "model_name_or_path": result.model}
                append(folder / "predictions.jsonl", names | {"model_patch": result.patch})
            if result.log:
                (folder / f"{file_name(result.instance_id)}.log").write_bytes(
                    result.log.encode(errors="replace")
                )
            summaries = [summary.model_dump(mode="json") for summary in self.summaries()]
            (self.path / "summary.json").write_text(json.dumps(summaries, indent=2) + "\n")


def file_name(text: str) -> str:
    return quote(text.replace(":", "--").replace("/", "__"), safe="")[-240:]


def append(path: Path, record: object) -> None:
    with path.open("a") as file:
        file.write(json.dumps(record) + "\n")
