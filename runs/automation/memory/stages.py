"""Joins memory to the worker."""

from runs.automation.memory import compacting, remembering
from runs.core.models import Run
from runs.core.states import State
from runs.pipeline.extensions import Extensions


def add_memory(extensions: Extensions) -> None:
    extensions.gates[State.PUBLISHING].append(remembering.take_note)
    extensions.briefings.append(remembering.recall)
    extensions.stages[Run.Kind.MEMORY, State.PREPARING] = compacting.choose_model
    extensions.stages[Run.Kind.MEMORY, State.PLANNING] = compacting.compact
