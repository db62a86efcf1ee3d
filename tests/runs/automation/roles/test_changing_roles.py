"""A role's settings at work, the tester and devops."""

import pytest

from policy import UserError
from runs.core import actions
from runs.core.actions.automation import change_section
from runs.core.role_output import RoleOutput
from runs.repos.automation.roles import Roles
from runs.repos.models import Repository
from tests.support import calculator
from tests.support.model_server import call, calls
from tests.support.repositories import git

WORKFLOW = ".github/workflows/ci.yml"
OLD = "on: push\r\njobs: {}\r\n"
NEW = "on: pull_request\nenv:\n  PASSWORD: ${{ secrets.PASSWORD }}\njobs: {}\n"


def set_roles(workshop, **changes):
    repository = workshop.connect({"calc.py": calculator.CODE})
    change_section(repository.pk, Roles, changes, actor=workshop.actor)


def denials(run):
    return [event.data["rule"] for event in run.events.filter(kind="denied").order_by("number")]


def test_a_run_keeps_the_prompt_model_tools_and_turn_cap_that_it_began_with(workshop):
    settings = {"instructions": "Prefer tabs.", "model": "anthropic:other", "max_turns": 2}
    set_roles(workshop, implementer=settings | {"withheld_tools": ["delete_file"]})
    coder = [call("delete_file", path="calc.py"), calculator.FIX, calculator.FINISH]
    run = workshop.start_untested(calculator.script(coder), plan_approval=True)
    set_roles(workshop, implementer={"instructions": "", "withheld_tools": []})
    actions.approve_plan(run.pk, actor=workshop.actor)

    run = workshop.work()

    asked = workshop.asked("coder")[0]
    assert ("Prefer tabs." in asked.system, asked.body["model"]) == (True, "other")
    assert "delete_file" not in asked.tools
    assert denials(run) == ["tool-withheld"]
    assert (run.state, "2 turns in one stage" in run.reason) == ("paused", True)


def test_a_tester_changes_only_test_files(workshop):
    workshop.connect({"calc.py": calculator.CODE}, no_tests=True)
    move = call("move_file", path="calc.py", to="tests/calc.py")
    coder = [calls(calculator.FIX, move, calculator.ADD_TEST), calculator.FINISH]

    run = workshop.start_untested(calculator.script(coder), role="Tester")

    assert denials(run) == ["tests-only", "tests-only"]
    assert [file.path for file in workshop.evidence().files] == ["test_add.py"]
    assert all("This run is a tester's" in seen.system for seen in workshop.model.requests)
    assert "offer_file" not in workshop.asked("coder")[0].tools


def test_devops_offers_a_patch_that_applies_and_is_never_pushed(workshop, client, tmp_path):
    files = {"calc.py": calculator.CODE, WORKFLOW: OLD, ".env": "A=1\n", "fixture.pem": "x\n"}
    workshop.connect(files)
    Repository.objects.update(fixtures=["fixture.pem"])
    refused = {
        ".env": NEW,
        "fixture.pem": NEW,
        "calc.py": NEW,
        ".github/workflows/b.yml": "ghp_" + "a1B2" * 9,
    }
    offers = [
        call("offer_file", path=path, content=text) for path, text in (refused | {WORKFLOW: NEW}).items()
    ]
    coder = [calls(*offers, calculator.FIX), calculator.FINISH]

    run = workshop.start_untested(calculator.script(coder), role="devops")
    workshop.approve()
    workshop.work()

    assert list(RoleOutput.of(run).offered) == [WORKFLOW]
    assert "secrets.PASSWORD" in workshop.asked("reviewer")[0].text
    assert git(workshop.remote, "diff", "--name-only", "main", run.revision.branch).split() == ["calc.py"]
    client.force_login(workshop.person)
    assert "Download the patch" in client.get(f"/runs/{run.pk}").text
    (tmp_path / "offered.patch").write_bytes(client.get(f"/api/v1/runs/{run.pk}/offered-patch").content)
    git(tmp_path, "clone", str(workshop.remote), "clone")
    git(tmp_path / "clone", "apply", "../offered.patch")
    assert (tmp_path / "clone" / WORKFLOW).read_bytes() == NEW.replace("\n", "\r\n").encode()


@pytest.mark.parametrize(("role", "refusal"), [("boss", "no such role"), ("reviewer", "no pull requests")])
def test_a_role_that_cannot_work_here_is_refused(workshop, role, refusal):
    with pytest.raises(UserError, match=refusal):
        workshop.queue(role=role)
