"""Rows for checks of the set-up and for command cards."""

import pytest

from runs.core import actions
from runs.core.evidence import CaseNote
from runs.core.models import CommandRequest, Run
from runs.core.setup_report import ProjectReport, SetupReport, SkipGroup
from runs.core.states import State
from sandbox import Limits
from tests.support.repositories import make_repository
from tests.support.runs import make_run

WORKING = ProjectReport(
    name="",
    works=True,
    advice=(),
    toolchain="python",
    image="forgeai-sandbox",
    install_command="pip install -e .",
    test_command="pytest -q",
    passed=41,
    seconds=3.2,
    peak_memory_mb=88,
    peak_pids=5,
    proposed_limits=Limits(seconds=60, memory_mb=512),
    output="41 passed",
)
BROKEN = WORKING.model_copy(
    update={
        "works": False,
        "advice": ("Mark keys/signing.pem as a test fixture.", "Read the skips."),
        "failed": 1,
        "skipped": 3,
        "failures": (CaseNote(id="test_keys.py::test_signing", detail="FileNotFoundError"),),
        "skips": (SkipGroup(reason="No module named yaml", count=3, examples=("test_yaml.py::test_load",)),),
        "notes": ("The install was refused example.invalid.",),
    }
)


def report_of(*projects, withheld=(), notes=()):
    report = SetupReport(base_commit="b" * 40, projects=projects, withheld=withheld, notes=notes)
    return report.model_dump(mode="json")


def make_check(repository, owner, *projects, state=State.COMPLETED, reason="", **report):
    fields = {"kind": Run.Kind.CHECK, "task": "Check set-up", "model": "", "reason": reason}
    if projects:
        fields["setup_report"] = report_of(*projects, **report)
    return make_run(repository, owner, state, **fields)


def make_card(repository, owner, command="ruff format .", **fields):
    run = make_run(repository, owner, State.AWAITING_INPUT, left_state=State.CODING)
    return add_card(run, command, **fields)


def add_card(run, command, reason="It is not on the repository's allowlist.", **fields):
    return CommandRequest.objects.create(run=run, call_id=command, command=command, reason=reason, **fields)


@pytest.fixture
def keyed_repository(cast, local_source, tmp_path):
    """Connected, with files that the policy withholds."""
    source = make_repository(tmp_path.resolve() / "keyed", {"keys/a.pem": "key\n", ".env": "A=1\n"})
    return actions.connect_repository(str(source), actor=cast["admin"].as_actor())
