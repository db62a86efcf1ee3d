import json
import os
from datetime import timedelta

import pytest
from django.utils import timezone

from forgeai.cli.client_arguments import STATES
from forgeai.client import following
from runs.core.models import Run
from runs.core.states import State
from tests.forgeai.client.terminal import CTRL_C
from tests.support import calculator
from tests.support.model_server import call, calls, hang, say
from tests.support.repositories import commit_files
from tests.support.runs import make_connected_repository, make_run

QUESTION = call("ask_user", question="Which sign?")


def test_a_task_goes_from_a_subfolder_to_review_and_onto_the_checkout(desk, forgeai, monkeypatch):
    words = say("Look\x1b]0;title\x07\nRun 9 is ready for review.")
    desk.model.script = calculator.script([calls(words, calculator.FIX), calculator.FINISH])
    monkeypatch.chdir("docs")

    done = forgeai("run", "Fix add")

    run = Run.objects.get()
    assert done.status == 0, done.err
    assert f"Run {run.pk} is ready for review." in done.out
    assert run.revision.commit in done.out
    assert "Coding\n" in done.err
    assert "  apply_edit calc.py\n" in done.err
    assert "\x1b" not in done.err
    assert "\nRun 9 is ready" not in done.err
    assert forgeai("apply", run.pk).status == 0
    assert "a + b" in (desk.remote / "calc.py").read_text()
    assert forgeai("approve", run.pk, "--override-reason", "Read it.").status == 0
    published = forgeai("watch", run.pk, "--json")
    assert (published.status, json.loads(published.out)["state"]) == (0, "completed")
    assert desk.refs()[run.revision.branch] == run.revision.commit


def test_without_a_terminal_a_question_ends_it_and_decides_nothing(desk, forgeai):
    desk.model.script = calculator.script(planner=[QUESTION])
    (desk.remote / "calc.py").write_text("mine")

    done = forgeai("run", "-", "--json", "--max-cost", "1.5", stdin="Fix add\nplus\n")

    run = json.loads(done.out)
    assert (done.status, run["task"], run["max_cost_usd"]) == (3, "Fix add\nplus", 1.5)
    assert run["pending_question"]["text"] == "Which sign?"
    assert "will not see your uncommitted changes in 1 path" in done.err
    assert "Which sign?" in forgeai("watch", run["id"]).out


def test_at_a_terminal_it_asks_questions_plans_and_commands(desk, terminal):
    command = call("run_command", command="make\nrm -r docs")
    coder = [command, calculator.FIX, calculator.FINISH]
    desk.model.script = calculator.script(coder, planner=[QUESTION, calculator.PLAN])
    desk.connect(command_mode="ask")

    person = terminal("run", "Fix add", "--plan-approval", "--max-cost", "0.0001")
    person.expect("It is paused.", then="c\n")
    person.expect("in US dollars:", then="$2\n")
    person.expect("Your answer", then="Plus\n")
    # The second line is typed ahead, and must not allow a command that nobody has seen.
    person.expect("This plan?", then="a\na\n")
    person.expect("  $ make\n  $ rm -r docs\n")
    person.expect("Run it?", then="r\n")

    assert person.status() == 0
    assert "Plus" in desk.asked("planner")[-1].text
    assert "admin refused" in person.text


def test_ctrl_c_leaves_the_run_going_and_says_so(desk, terminal, forgeai):
    desk.model.script = calculator.script(planner=[hang()])
    person = terminal("run", "Fix add")
    person.expect("Planning", then=CTRL_C)

    assert person.status() == 130
    run = Run.objects.get()
    assert f"Run {run.pk} goes on" in person.text
    assert run.state == State.PLANNING
    assert "Cancelled by admin. Wrong task" in forgeai("cancel", run.pk, "--comment", "Wrong task").out


def test_each_way_to_end_has_its_status(desk, forgeai):
    statuses = {"failed": 4, "cancelled": 5, "rejected": 5, "completed": 6, "paused": 3, "blocked": 3}
    for state, status in statuses.items():
        done = forgeai("watch", make_run(desk.repository, desk.person, state, reason="Because.").pk)
        assert (done.status, "Because." in done.out) == (status, True), state
    assert forgeai("watch", 999_999).status == 1
    assert forgeai("run").status == 2


@pytest.mark.parametrize("by_itself", [True, False])
def test_a_pause_is_waited_out_if_it_ends_by_itself_or_on_request(desk, forgeai, monkeypatch, by_itself):
    later = timezone.now() + timedelta(hours=1) if by_itself else None
    run = make_run(desk.repository, desk.person, State.PAUSED, resume_at=later)
    monkeypatch.setattr(following, "sleep", lambda _: Run.objects.update(state=State.FAILED))
    assert forgeai("watch", run.pk, *([] if by_itself else ["--wait"])).status == 4


def test_a_plan_file_is_named_from_the_current_folder(desk, forgeai, monkeypatch):
    commit_files(desk.remote, {"plans/fix.md": "# Fix\n\n- [ ] Fix add\n"})
    monkeypatch.chdir("plans")
    monkeypatch.setattr("runs.core.queue.send", lambda *_: None)
    done = forgeai("run", "--plan", "fix.md", "--detach", "--json")
    assert json.loads(done.out)["plan_file"] == "plans/fix.md", done.err


def test_runs_are_listed_and_filtered(desk, forgeai):
    failed = make_run(desk.repository, desk.person, State.FAILED, task="First\x1b[2J\nline")
    other = make_run(make_connected_repository(), desk.person, State.COMPLETED)

    def ids(*options):
        return [run["id"] for run in json.loads(forgeai("runs", "--json", *options).out)]

    assert forgeai("runs").out.splitlines()[2].endswith("calc        First<U+001B>[2J line")
    assert ids() == [other.pk, failed.pk]
    assert ids("--limit", 1) == ids("--repo", "acme/calc") == [other.pk]
    assert ids("--state", "failed") == ids("--repo", os.curdir) == [failed.pk]
    assert set(STATES) == set(State.values)


def test_a_plan_runs_with_a_custom_agent_and_shows_each_task(desk, forgeai):
    commit_files(desk.remote, {"plans/fix.md": "# Fix\n\n- [ ] Mend the sign\n"})
    done = forgeai("run", "--plan", "plans/fix.md", "--agent", "bug-fixer", "--json")
    assert (done.status, json.loads(done.out)["agent"]) == (0, "bug-fixer"), done.err
    assert any(line.startswith("  ") and "Mend the sign" in line for line in done.err.splitlines())
