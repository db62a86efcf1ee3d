from dataclasses import replace

import pytest

from runs.options.model_options import ModelOptions
from runs.pipeline import presence
from tests.runs.pipeline.conftest import sandbox as sandbox
from tests.runs.pipeline.conftest import workshop as workshop
from tests.support import calculator
from tests.support.ollama_server import OllamaServer

FILES = {"calc.py": calculator.CODE}
LOCAL, HOSTED, SMALL = "ollama:coder:7b", "anthropic:claude-sonnet-5-5", "anthropic:claude-haiku-4-5"


@pytest.fixture
def configure(workshop, settings):
    """Changes the worker's variables, and has it tell the console."""

    def change(by_role=None, fallbacks=(), **options):
        settings.FORGEAI = replace(settings.FORGEAI, models=ModelOptions(by_role or {}, fallbacks), **options)
        presence.announce("worker")

    return change


@pytest.fixture
def local(workshop, settings, configure):
    """An Ollama beside the workshop's hosted model, which stays the worker's default."""
    with OllamaServer(calculator.script([calculator.FIX, calculator.FINISH])) as server:
        configure(endpoints=settings.FORGEAI.endpoints | {"ollama": server.endpoint()})
        workshop.connect(FILES)
        yield server
