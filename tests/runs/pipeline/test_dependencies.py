from sandbox import InstallError, ProjectSandbox
from sandbox.results import DependencyUpdate
from sandbox.workspace import FileEdit
from tests.support.calculator import CODE, FILES, FINISH, script
from tests.support.model_server import call, calls

USES_SIX = "import six\n\n\ndef test_six():\n    assert six.__version__ == '1.16.0'\n"
PYPROJECT = "[dependency-groups]\ntest = [{}]\n"


def test_v7_a_new_dependency_is_installed_and_flagged_even_beside_new_test_settings(workshop):
    manifest = PYPROJECT.format("'six==1.16.0'") + "[tool.pytest.ini_options]\nmarkers = ['slow']\n"
    edits = {"pyproject.toml": manifest, "calc.py": f"import six\n{CODE}", "test_six.py": USES_SIX}
    coder = [calls(*(call("write_file", path=path, content=text) for path, text in edits.items())), FINISH]

    workshop.start(script(coder), files={**FILES, "pyproject.toml": PYPROJECT.format("")})

    evidence = workshop.evidence()
    assert (evidence.verdict, evidence.tests.newly_failing) == ("passing", ()), evidence
    assert [(flag.kind, flag.detail) for flag in evidence.flags] == [
        ("dependencies_changed", "six: absent before, 1.16.0 after"),
        ("test_config_changed", "Changed: pyproject.toml."),
    ]


def test_v7_a_download_that_fails_once_does_not_lose_the_flag(workshop, monkeypatch):
    def fail(*_):
        raise InstallError("The index did not answer.", "")

    monkeypatch.setattr(ProjectSandbox, "update_dependencies", fail)
    coder = [call("write_file", path="deps", content="more"), FINISH]
    workshop.start(script(coder), files={"deps": ""}, project={"test_command": "true"})
    assert [flag.kind for flag in workshop.evidence().flags] == ["dependencies_changed"]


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
