"""Joins search to the worker's agents and jobs."""

from runs.pipeline.extensions import registered
from runs.search.actions import SEARCH_JOB
from runs.search.jobs import answer_search
from runs.search.tool import search_tools

registered.tools.append(search_tools)
registered.answers[SEARCH_JOB] = answer_search
