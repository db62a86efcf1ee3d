"""Joins plan files to the worker."""

from runs.core.states import State
from runs.pipeline.extensions import registered
from runs.plans import briefing, marking, stages

registered.preparations.append(stages.read_checklist)
registered.gates[State.PLANNING].append(stages.in_place_of_planner)
registered.gates[State.CODING].append(stages.in_place_of_coding)
registered.tools.append(briefing.plan_tools)
registered.briefings.append(briefing.brief_reviewer)
registered.merges.append(marking.settle_conflict)
