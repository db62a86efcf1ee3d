"""From a repository's history to a report. The project uses unittest, so that nothing is installed."""

import json
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from decimal import Decimal

import pytest
from django.db import connection

from policy import UserError
from runs.budgets.models import Price
from runs.evals.evaluation import Evaluation
from runs.evals.mining import is_candidate, task_from
from runs.evals.purse import Purse
from runs.evals.sources import Sources
from runs.repos.models import ModelDefault
from sandbox import Watch
from sandbox.workspace.history import ordinary_commits
from tests.support import calculator
from tests.support.docker import containers_of, networks_of, volumes_of
from tests.support.installation import scrubbed_environment
from tests.support.model_script import call, hang, http_error
from tests.support.repositories import commit_files, git, make_repository

pytestmark = pytest.mark.docker

TESTS = """import unittest
import calc

class Case(unittest.TestCase):
    def test_double(self):
        self.assertEqual(calc.double(2), 4)
"""
HIDDEN = TESTS + "\n    def test_unseen(self):\n        self.assertEqual(calc.add(2, 3), 5)\n"
UNITTEST = "python -m unittest"
WRONG_FIX = call("apply_edit", path="calc.py", old="a - b", new="a * b")
SEARCH = call("grep_search", pattern="test_")


@pytest.fixture
def mined(workshop):
    clone = make_repository(workshop.remote, {"calc.py": calculator.CODE, "test_calc.py": TESTS})
    fixed = calculator.CODE.replace("a - b", "a + b")
    commit_files(clone, {"calc.py": fixed, "test_calc.py": HIDDEN}, message="Adding gives the wrong sum")
    commit_files(clone, {"calc.py": fixed + "\n", "test_calc.py": HIDDEN + "\n"}, message="Tidy")
    commit_files(clone, {"README": "Sums"}, message="Say what this project is for")
    sources = Sources(commands={"test_command": UNITTEST})
    source, head = sources.with_history(str(clone))
    tidying, fix = [each for each in ordinary_commits(source.vault, head, 9) if is_candidate(source, each)]
    with pytest.raises(UserError, match="says too little"):
        task_from(source, tidying, Watch())
    return sources, task_from(source, fix, Watch())


def copy_installation(folder):
    folder.mkdir()
    with closing(sqlite3.connect(folder / "forgeai.sqlite3")) as copy:
        connection.connection.backup(copy)
    return folder / "forgeai.sqlite3"


def test_the_default_of_the_models_page_comes_before_the_variable(workshop, tmp_path):
    ModelDefault.objects.create(role="all", model="anthropic:chosen")
    ModelDefault.objects.create(role="coder", model="anthropic:other")
    real = copy_installation(tmp_path / "real")
    variables = {"FORGEAI_DATA_DIR": str(real.parent), "FORGEAI_MODEL": "anthropic:configured"}

    refused = subprocess.run(
        [sys.executable, "-m", "forgeai", "eval", "--suite=search", "--max-cost=1"],
        env=scrubbed_environment() | workshop.model.environment() | variables,
        capture_output=True,
        text=True,
    )

    assert "anthropic:chosen has no known price" in refused.stderr


def test_models_are_compared_until_ctrl_c_and_nothing_is_left(workshop, mined, tmp_path):
    task, server = mined[1], workshop.model
    assert (task.fail_to_pass, len(task.pass_to_pass)) == (("test_calc.py::Case::test_unseen",), 1)
    (tmp_path / "tasks.jsonl").write_text(task.as_line())
    ask = call("ask_user", question="Which sign?")
    scripts = {
        "good": calculator.script([SEARCH, ask, calculator.FIX, calculator.FINISH]),
        "bad": calculator.script([WRONG_FIX, calculator.FINISH]),
        "locked": lambda seen: http_error(401),
        "slow": lambda seen: hang(),
    }
    server.script = lambda seen: scripts[seen.body["model"]](seen)

    rates = dict.fromkeys(("input_usd", "output_usd", "cache_read_usd", "cache_write_usd"), 2)
    Price.objects.create(model="anthropic:good", **rates)
    (tmp_path / "tmp").mkdir()
    real = copy_installation(tmp_path / "real")
    before, refs = real.read_bytes(), workshop.refs()

    command = [sys.executable, "-m", "forgeai", "eval", "tasks.jsonl", "--repos=.", "--output=out", "--json"]
    variables = {"FORGEAI_DATA_DIR": str(real.parent), "TMPDIR": str(tmp_path / "tmp")}
    with subprocess.Popen(
        [*command, f"--test-command={UNITTEST}", *(f"--model=anthropic:{name}" for name in scripts)],
        cwd=tmp_path,
        env=scrubbed_environment() | server.environment() | variables,
        stdout=subprocess.PIPE,
    ) as process:
        try:
            while not server.hanging.wait(0.1):
                assert process.poll() is None
            label = next(tmp_path.glob("tmp/*/installation")).read_text()
            assert len((tmp_path / "out/results.jsonl").read_text().splitlines()) == 3
        finally:
            process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate(timeout=90)[0])

    assert process.returncode == 130
    assert [result["status"] for result in report["results"]] == ["solved", "unsolved", "error", "skipped"]
    good, bad, locked, _ = report["models"]
    assert good["cost_usd"] == pytest.approx(good["tokens"] * 2e-6) and good["tokens"]
    assert (good["solved_rate"], good["mean_turns"]) == (1, 6)
    assert (bad["solved_rate"], bad["green_but_unsolved"], bad["cost_usd"]) == (0, 1, None)
    assert locked["solved_rate"] is None
    sent = b"".join(seen.raw for seen in server.requests)
    assert b"test_double" in sent and b"test_unseen" not in sent

    prediction = json.loads((tmp_path / "out/anthropic--good/predictions.jsonl").read_text())
    assert prediction == {
        "instance_id": task.instance_id,
        "model_name_or_path": "anthropic:good",
        "model_patch": git(workshop.remote, "diff", "main~3", "main~2", "--", "calc.py") + "\n",
    }
    assert [*containers_of(label), *volumes_of(label), *networks_of(label)] == []
    assert list((tmp_path / "tmp").iterdir()) == []
    assert (real.read_bytes(), workshop.refs()) == (before, refs)
    assert all(path.name.startswith(real.name) for path in real.parent.iterdir())


def test_no_money_goes_on_a_broken_task_or_past_the_total(workshop, mined):
    sources, task = mined
    broken = task.model_copy(update={"instance_id": "broken", "fail_to_pass": task.pass_to_pass})
    tasks, results = [broken, task, task.model_copy(update={"instance_id": "last"})], []
    evaluation = Evaluation(sources, Watch(), threading.Event(), jobs=1)
    evaluation.fetch(tasks)
    purse = Purse(Decimal("0.0001"), Decimal(3))
    evaluation.run(tasks, [workshop.model.model()], purse, workshop.actor, results.append)
    assert [result.status for result in results] == ["error", "skipped", "skipped"]
    assert "total cost cap" in results[1].reason
    assert workshop.model.requests == []
