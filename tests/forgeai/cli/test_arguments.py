import json
import subprocess
import sys

import pytest

from forgeai.cli import main
from forgeai.cli.arguments import ROLES
from runs.audit.actors import Role


def test_help_loads_neither_django_nor_pydantic():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "forgeai", "--help"], capture_output=True, text=True
    )
    assert "doctor" in done.stdout
    assert "forgeai.cli" in done.stderr
    assert "django" not in done.stderr
    assert "pydantic" not in done.stderr


def test_python_m_forgeai_imports_nothing_from_the_current_folder(tmp_path):
    (tmp_path / "policy.py").write_text("raise SystemExit('the wrong policy')")
    done = subprocess.run(
        [sys.executable, "-m", "forgeai", "-h"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "line", ["", "user", "up --port 65536", "up --port=-1", "user add ann --role root", "user grant ann one"]
)
def test_bad_usage_is_refused_with_the_usage(line, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    assert "usage: forgeai" in capsys.readouterr().err


def test_the_roles_offered_are_the_real_ones():
    assert list(ROLES) == Role.values


def test_policy_check_gives_both_decisions_with_their_rules(capsys):
    assert main(["policy", "check", "--json", "src/app.py", "CODEOWNERS", "a/../.ENV", "../out"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [(row["path"], row["read"]["effect"], row["write"]["effect"]) for row in rows] == [
        ("src/app.py", "allow", "allow"),
        ("CODEOWNERS", "allow", "deny"),
        ("a/../.ENV", "deny", "deny"),
        ("../out", "deny", "deny"),
    ]
    assert rows[3]["read"]["rule"] == "invalid-path"


def test_policy_check_prints_no_control_character(capsys):
    main(["policy", "check", ".env", "a\x1b[2Jb\udcff"])
    output = capsys.readouterr().out
    assert "read   deny   env-file: " in output
    assert "\x1b" not in output
