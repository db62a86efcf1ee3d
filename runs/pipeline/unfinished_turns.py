"""Keeps a turn's steps up to a command, so that whoever takes the turn up does not run that command again."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from policy import Decision, Effect
from runs.agent.toolbox import Step
from runs.core.models import Run, UnfinishedTurn
from runs.pipeline.stored_edits import save_edits
from runs.providers import Reply, ToolCall


def save(run: Run, steps: Sequence[Step], tree: str) -> None:
    """`tree` is what the steps lead to. The caller holds the run's lock."""
    results = [
        {
            "lead": step.lead,
            "content": step.content,
            "is_error": step.is_error,
            "keep": step.keep,
            "denial": asdict(step.denial) if step.denial else None,
        }
        for step in steps
    ]
    UnfinishedTurn.objects.update_or_create(run=run, defaults={"steps": json.dumps(results)})
    save_edits(run, [edit for step in steps for edit in step.edits], tree)


def load(run: Run, reply: Reply) -> list[Step]:
    """They carry no edits: those are in the run's tree already."""
    row = UnfinishedTurn.objects.filter(run=run).first()
    return list(map(step_of, reply.calls, json.loads(row.steps))) if row else []


def forget(run: Run) -> None:
    UnfinishedTurn.objects.filter(run=run).delete()


def step_of(call: ToolCall, result: dict[str, Any]) -> Step:
    if denial := result["denial"]:
        result["denial"] = Decision(**denial | {"effect": Effect(denial["effect"])})
    return Step(call, **result)
