"""Where the layers above join the worker. Each app's `extensions` module adds itself to `registered`."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from django.utils.module_loading import autodiscover_modules

from policy import Role

if TYPE_CHECKING:
    from runs.agent.extra_tools import ExtraTool
    from runs.core.models import Run
    from runs.pipeline.context import RunContext
    from sandbox.workspace import Snapshot
    from sandbox.workspace.merging import Merged


@dataclass(frozen=True)
class Extensions:
    # By state: asked in turn before its stage. One that has moved the run returns True.
    gates: dict[str, list[Callable[["RunContext"], bool]]] = field(default_factory=lambda: defaultdict(list))
    # By a run's kind and state: stands in for the usual stage.
    stages: dict[tuple[str, str], Callable[["RunContext"], None]] = field(default_factory=dict)
    # Each gives a rendered prompt for an agent's opening turn, or "".
    briefings: list[Callable[["RunContext", Role], str]] = field(default_factory=list)
    # Each gives an agent more tools. Asked at a run's start, which fixes their names, and at each stage.
    tools: list[Callable[["RunContext", Role], Sequence["ExtraTool"]]] = field(default_factory=list)
    # By a run's kind: takes the locked run and whatever stopped its stage, in place of the usual handling.
    faults: dict[str, Callable[["Run", Exception], None]] = field(default_factory=dict)
    # Each is called once a change's base is fixed, before the install. It may be called again.
    preparations: list[Callable[["RunContext"], None]] = field(default_factory=list)
    # Each may settle conflicts of a rebase, given the new base.
    merges: list[Callable[["RunContext", "Snapshot", "Merged"], "Merged"]] = field(default_factory=list)
    # By a job's kind.
    answers: dict[str, Callable[..., dict[str, Any]]] = field(default_factory=dict)


registered = Extensions()


@cache
def extensions() -> Extensions:
    # Not at start, since the web process needs none of what these import.
    autodiscover_modules("extensions")
    return registered
