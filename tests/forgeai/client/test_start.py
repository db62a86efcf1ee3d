"""What the command loads, and its completions in real shells."""

import os
import shutil
import subprocess
import sys

import pytest

HEAVY = {"django", "celery", "anthropic", "openai", "docker", "git", "github"}
EVERY_CLIENT_MODULE = """
import importlib, pkgutil, forgeai.client
from forgeai.cli import main
assert main(["runs"]) == 1
for module in pkgutil.walk_packages(forgeai.client.__path__, "forgeai.client."):
    importlib.import_module(module.name)
"""


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split())


def test_no_client_module_loads_django_or_a_model_sdk():
    loaded = loaded_by(EVERY_CLIENT_MODULE)
    assert "forgeai.client.commands.reviewing" in loaded
    assert loaded & HEAVY == set()


def test_the_parser_loads_nothing_slow():
    loaded = loaded_by("from forgeai.cli import build_parser; build_parser().format_help()")
    assert loaded & {"policy", "runs", "forgeai.client", "dataclasses", "json", "shtab"} == set()


@pytest.mark.parametrize(
    ("shell", "options", "setup"),
    [("bash", ["--norc"], ""), ("zsh", ["-f"], "autoload -U compinit; compinit -u -D; ")],
)
def test_tab_completes_in_a_real_shell(forgeai, terminal, tmp_path, monkeypatch, shell, options, setup):
    if not shutil.which(shell):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{shell} is not installed")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HISTFILE", os.devnull)
    (tmp_path / "completions").write_text(forgeai("completion", shell).out)
    (tmp_path / "my-plan.md").touch()
    person = terminal(*options, "-i", program=shell)
    person.type(f'{setup}eval "$(cat completions)"; forgeai() {{ echo "got: $*."; }}; echo re""ady\n')
    person.expect("ready\n")
    for typed, completed in (
        ("works\tsy\t--js\t", "workspace sync --json"),
        ("run --plan my-\t", "run --plan my-plan.md"),
        ("runs --state pau\t", "runs --state paused"),
    ):
        person.type(f"forgeai {typed}\n")
        person.expect(f"got: {completed}.")
