"""Joins chat to the worker's stages and jobs."""

from runs.chat.browsing import answering, places
from runs.pipeline.extensions import registered

registered.answers[places.JOB] = answering.answer
