"""The real application on a port, the real pipeline in threads, and a checkout to work in."""

import io
import sys
import threading
from dataclasses import dataclass

import pytest
from django.db import connection

from forgeai.accounts.actions import create_token
from forgeai.cli import main
from runs.audit.actors import COMMAND_LINE
from runs.core import queue
from runs.pipeline.answers import answer_job
from runs.pipeline.runner import advance_run
from tests.forgeai.client.terminal import Terminal
from tests.runs.pipeline.conftest import sandbox as sandbox
from tests.runs.pipeline.conftest import workshop as workshop
from tests.support import calculator
from tests.support.web_server import web_server

# With no tests in it, no container starts.
FILES = {"calc.py": calculator.CODE, "docs/notes.md": "Notes\n"}


@dataclass
class Done:
    status: int
    out: str
    err: str


@pytest.fixture(scope="package")
def url():
    with web_server() as address:
        yield address


@pytest.fixture
def desk(workshop, url, monkeypatch, tmp_path):
    """A workshop whose runs go on by themselves. The current folder is its repository."""
    threads = []

    def work(task, row_id):
        try:
            (advance_run if task == queue.ADVANCE_RUN else answer_job)(row_id)
        finally:
            connection.close()

    def send(task, row_id):
        thread = threading.Thread(target=work, args=(task, row_id), daemon=True)
        thread.start()
        threads.append(thread)

    monkeypatch.setattr(queue, "send", send)
    workshop.repository = workshop.connect(FILES)
    workshop.repository.default_branch = "main"
    workshop.repository.save()
    workshop.model.script = calculator.script([calculator.FIX, calculator.FINISH])
    monkeypatch.setenv("FORGEAI_URL", url)
    monkeypatch.setenv("FORGEAI_TOKEN", create_token(workshop.person.username, actor=COMMAND_LINE))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.chdir(workshop.remote)
    yield workshop
    workshop.model.closing.set()
    for thread in threads:
        thread.join(60)


@pytest.fixture
def forgeai(capfdbinary, monkeypatch):
    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        capfdbinary.readouterr()
        status = main(list(map(str, arguments)))
        return Done(status, *(each.decode(errors="surrogateescape") for each in capfdbinary.readouterr()))

    return run


@pytest.fixture
def terminal():
    opened = []

    def start(*arguments, **options):
        opened.append(Terminal(*arguments, **options))
        return opened[-1]

    yield start
    for each in opened:
        each.close()
