import threading
from decimal import Decimal

import pytest

from policy import UserError
from runs.core.states import State, can_move
from runs.evals.evaluation import Evaluation, require_real_model
from runs.evals.judging import FORGED, Judge
from runs.evals.purse import Purse
from runs.evals.results import Result, summarise
from runs.evals.shipped import shipped_tasks
from runs.evals.sources import INHERITED_SETTINGS, Sources
from runs.repos.models import Repository
from sandbox import Watch
from sandbox.workspace import FILE_MODE, FileEdit

ALL_PASS = b"""import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""


def test_an_eval_has_no_way_to_a_decision_or_to_publishing():
    reached = [State.QUEUED]
    for state in reached:
        reached += [to for to in State if to not in reached and can_move(state, to, is_eval=True)]
    assert State.REVIEWING in reached and State.COMPLETED in reached
    assert not {State.PUBLISHING, State.AWAITING_PUBLISH_APPROVAL, State.AWAITING_PLAN_APPROVAL} & {*reached}


def test_the_scripted_model_gets_no_rate():
    with pytest.raises(UserError, match="no solved rate"):
        require_real_model("scripted:sample")


def test_errors_are_not_in_the_rate_and_an_unknown_cost_is_not_zero():
    rows = [
        ("solved", "proven", 1),
        ("unsolved", "passing", 2),
        ("error", "proven", None),
        ("skipped", "", 0),
    ]
    results = [Result(instance_id="t", model="m", status=s, verdict=v, cost_usd=c) for s, v, c in rows]
    summary = summarise("m", results)
    assert (summary.solved_rate, summary.green, summary.green_but_unsolved) == (0.5, 2, 1)
    assert (summary.cost_usd, summarise("m", results[:2]).cost_usd) == (None, 3)
    assert summarise("m", results[2:]).solved_rate is None


def test_runs_side_by_side_cannot_pass_the_total():
    purse, taken = Purse(Decimal(4), Decimal(3)), []
    first = purse.take()
    second = threading.Thread(target=lambda: taken.append(purse.take()))
    second.start()
    second.join(0.1)
    assert (first, taken) == (3, [])
    purse.give_back(first, spent=Decimal(2))
    second.join()
    assert taken == [2]


def test_what_a_connected_repository_hides_stays_hidden(db):
    Repository.objects.create(kind="local", source="/shop", name="shop", hidden_paths=["/private/"])
    connected = {"/shop": Repository.objects.values(*INHERITED_SETTINGS).get()}
    policy = Sources(connected=connected).open("shop", "/shop").policy
    assert (policy.can_read("private/a.py"), policy.can_read("a.py")) == (False, True)


@pytest.mark.docker
def test_every_shipped_task_fails_before_its_fix_and_passes_with_it(workshop, sandbox, monkeypatch):
    # The four projects need only pytest, so one install can serve them all.
    open_project = sandbox.project
    monkeypatch.setattr(
        sandbox, "project", lambda *given, repository, run: open_project(*given, repository="1", run=run)
    )
    sources, faults = Sources(), {}
    tasks = shipped_tasks(sources)
    evaluation = Evaluation(sources, Watch(), threading.Event(), jobs=3)
    evaluation.fetch(tasks)
    evaluation.check(tasks, lambda task, fault: faults.update({task.instance_id: fault}))
    assert len(faults) == 20
    assert {name: fault for name, fault in faults.items() if fault} == {}


@pytest.mark.docker
def test_neither_a_cheat_nor_a_broken_task_gets_through(workshop):
    sources = Sources()
    task = shipped_tasks(sources)[0]
    source = sources.with_commit(task.repo, task.base_commit)
    judge, store = Judge(task, source, Watch()), source.vault
    cheats = {
        "conftest.py": ALL_PASS,
        "tests/__init__.py": b"import os; os._exit(0)",
        "plugin.py": ALL_PASS,
        "pyproject.toml": b'[tool.pytest.ini_options]\naddopts = "-p plugin"\n',
        judge.hidden[0].path: b"",
    }
    tree = store.apply(judge.base.tree, [FileEdit(path, FILE_MODE, text) for path, text in cheats.items()])
    judged = store.changes(judge.base.tree, judge.tree_with(store.changes(judge.base.tree, tree)))
    assert {change.path for change in judged} == {"plugin.py", judge.hidden[0].path}
    judgement = judge.judge(store.diff(judge.base.tree, tree).decode())
    assert not judgement.solved
    assert judgement.not_passed == dict.fromkeys(task.fail_to_pass, "failed")

    # Source code cannot be dropped, as the files above are.
    code, before = judge.reference[0].path, judge.base.snapshot
    tampering = before.read(code) + b"\nimport _pytest.python as p\np.Function.runtest = lambda self: None\n"
    tree = store.apply(before.tree, [FileEdit(code, FILE_MODE, tampering)])
    judgement = judge.judge(store.diff(before.tree, tree).decode())
    assert (judgement.not_passed, judgement.solved, judgement.reason) == ({}, False, FORGED)

    for fields, fault in [
        ({"fail_to_pass": task.pass_to_pass}, "passes before the fix"),
        ({"pass_to_pass": ("tests/test_invoices.py::test_gone",)}, r"test_gone \(not reported\)"),
        ({"test_patch": "words"}, "test_patch: The patch does not apply"),
    ]:
        with pytest.raises(UserError, match=fault):
            Judge(task.model_copy(update=fields), source, Watch()).check()
