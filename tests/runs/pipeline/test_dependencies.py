from sandbox import ProjectSandbox
from sandbox.results import DependencyUpdate
from sandbox.workspace import FileEdit
from tests.support.calculator import FILES, FINISH, script
from tests.support.model_server import call, calls

USES_SIX = "import six\n\n\ndef test_six():\n    assert six.__version__ == '1.16.0'\n"


def test_v7_a_new_dependency_is_installed_and_flagged_with_its_versions(workshop):
    files = {**FILES, "requirements.txt": "six==1.15.0\n"}
    upgrade = call("write_file", path="requirements.txt", content="six==1.16.0\n")
    add_test = call("write_file", path="test_six.py", content=USES_SIX)

    workshop.start(script([calls(upgrade, add_test), FINISH]), files=files)

    evidence = workshop.evidence()
    assert evidence.verdict == "proven"
    assert [(flag.kind, flag.detail) for flag in evidence.flags] == [
        ("dependencies_changed", "six: 1.15.0 before, 1.16.0 after")
    ]


def test_v7_an_updated_lock_file_joins_the_diff_but_only_through_the_policy(workshop, monkeypatch):
    edits = tuple(FileEdit(path, "100644", b"new") for path in ("uv.lock", ".github/workflows/ci.yml"))
    monkeypatch.setattr(ProjectSandbox, "update_dependencies", lambda *_: DependencyUpdate(edits))
    coder = [call("write_file", path="deps", content="more"), FINISH]

    run = workshop.start(
        script(coder), files={"uv.lock": "old"}, project={"test_command": "grep new uv.lock"}
    )

    assert [file.path for file in workshop.evidence().files] == ["deps", "uv.lock"]
    assert run.revision.verdict == "proven"
    assert workshop.audited("policy.denied")[0].detail["rule"] == "ci-config"
    workshop.approve()
    assert workshop.work().state == "completed"
