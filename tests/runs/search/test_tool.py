import threading
from decimal import Decimal

from runs.core import actions
from runs.core.models import Run
from runs.evals.purse import Purse
from runs.evals.tool_choice import ToolChoice, scores_of
from runs.search.models import IndexedBlob
from tests.runs.chat.conftest import Talk
from tests.runs.pipeline.conftest import sandbox as sandbox
from tests.runs.pipeline.conftest import workshop as workshop
from tests.support import calculator
from tests.support.model_script import by_role, call, http_error, say

FIND = call("sem_search", query="doubling a walrus")
APPROVE = call("submit_review", verdict="approve")


def test_each_agent_searches_the_tree_that_it_sees_with_no_sync(workshop):
    write = call("write_file", path="zoo.py", content="def feed_walrus():\n    return 1\n")
    script = by_role(
        planner=[FIND, calculator.PLAN],
        coder=[write, FIND, call("explore", question="Where?"), calculator.FINISH],
        explorer=[FIND, call("submit_answer", answer="In zoo.py")],
        reviewer=[FIND, APPROVE],
    )

    run = workshop.start_untested(script, files={"calc.py": calculator.CODE, ".env": "walrus=tusk\n"})

    found = {each.data["role"]: each.data["result"] for each in run.events.filter(data__tool="sem_search")}
    assert {role: "zoo.py:1-2 feed_walrus" in text for role, text in found.items()} == {
        "planner": False,
        "coder": True,
        "explorer": True,
        "reviewer": True,
    }
    assert "def double" in found["planner"] and "keywords alone" in found["planner"]
    assert "tusk" not in workshop.everything_stored_or_sent()
    assert not IndexedBlob.objects.exists()


def test_a_run_from_before_search_does_not_gain_it(workshop):
    coder = [call("explore", question="Where?"), calculator.FINISH]
    script = by_role(planner=[calculator.PLAN], coder=coder, explorer=[call("submit_answer", answer="No")])
    run = workshop.start_untested(script, plan_approval=True)
    Run.objects.update(terms={})
    actions.approve_plan(run.pk, actor=workshop.actor)

    workshop.work()

    offered = {seen.role: "sem_search" in seen.tools for seen in workshop.model.requests}
    assert offered == {"planner": True, "coder": False, "explorer": False}


def test_the_eval_suite_judges_the_first_search(workshop):
    suite, purse = ToolChoice(threading.Event()), Purse(Decimal(9), Decimal(1))
    concept, exact = suite.tasks()[:2]
    grep, look = call("grep_search", pattern="retry"), call("list_directory")

    def attempt(task, *answers):
        workshop.model.script = by_role(planner=answers)
        return suite.attempt(task, workshop.model.model(), purse, workshop.actor)

    results = [
        attempt(concept, look, FIND, grep, look),
        attempt(exact, FIND, grep, calculator.PLAN),
        attempt(exact, calculator.PLAN),
        attempt(exact, http_error(401)),
    ]

    assert [(result.status, result.reason) for result in results[:3]] == [
        ("solved", ""),
        ("unsolved", "It searched with sem_search, not grep_search."),
        ("unsolved", "It did not search."),
    ]
    assert (results[0].turns, results[3].status) == (3, "error")
    assert scores_of(results[0].model, results) == {
        "concept": {"right": 1, "judged": 1},
        "exact": {"right": 0, "judged": 2},
    }


def test_a_chat_finds_an_edit_that_was_applied(workshop):
    talk = Talk(workshop)
    talk.start(
        call("write_file", path="zoo.py", content="def feed_walrus(): ...\n"), FIND, say("Done"), mode="agent"
    )
    talk.say()

    talk.apply()

    assert "zoo.py:1-1 feed_walrus" in workshop.model.requests[-1].last
