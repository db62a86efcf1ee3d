"""Joins automation to the worker's stages and jobs."""

from runs.automation.forge_tools.offer import forge_tools
from runs.automation.memory.stages import add_memory
from runs.automation.overlap import gates as overlap
from runs.automation.pulls import deeds, jobs
from runs.automation.roles.stages import add_roles
from runs.automation.triggers import answers as trigger_answers
from runs.automation.triggers.briefing import thread_so_far
from runs.automation.waits.holding import before_starting
from runs.core.states import State
from runs.pipeline.extensions import registered

registered.answers.update(trigger_answers.ANSWERS)
registered.briefings.append(thread_so_far)
add_roles(registered)
registered.answers[deeds.JOB] = jobs.carry_out
registered.gates[State.VERIFYING].append(overlap.before_verifying)
registered.gates[State.REVIEWING].append(overlap.before_reviewing)
registered.gates[State.PUBLISHING].append(overlap.before_publishing)
add_memory(registered)
registered.tools.append(forge_tools)
registered.gates[State.QUEUED].append(before_starting)
