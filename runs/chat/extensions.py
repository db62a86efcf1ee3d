"""Joins chat to the worker's stages and jobs."""

from runs.chat.browsing import answering, places
from runs.chat.worker import handover, stages
from runs.core.models import Run
from runs.core.states import State
from runs.pipeline.extensions import registered

registered.answers[places.JOB] = answering.answer
registered.stages[Run.Kind.CHAT, State.QUEUED] = stages.begin
registered.stages[Run.Kind.CHAT, State.PREPARING] = stages.prepare
registered.stages[Run.Kind.CHAT, State.CODING] = stages.work
registered.faults[Run.Kind.CHAT] = stages.record_fault
registered.gates[State.PREPARING].append(handover.keep_the_chats_base)
registered.gates[State.PLANNING].append(handover.skip_planning)
registered.gates[State.CODING].append(handover.take_the_chats_edits)
