"""A build is skipped only where running it could change nothing."""

import os
import subprocess
import sys

import pytest

from sandbox import Watch
from sandbox.toolchains import Recipe, toolchain_for
from tests.sandbox.projects import PASSING

# The hook gives each build a number of its own, and copies a value out of a module.
HOOKED = {
    "pyproject.toml": """
        [build-system]
        requires = ["hatchling", "hatch-vcs"]
        build-backend = "hatchling.build"
        [project]
        name = "thing"
        dynamic = ["version"]
        [tool.hatch.version]
        source = "vcs"
        [tool.hatch.build.hooks.custom]
    """,
    "hatch_build.py": """
        import uuid
        from pathlib import Path
        from hatchling.builders.hooks.plugin.interface import BuildHookInterface
        class Hook(BuildHookInterface):
            def initialize(self, version, data):
                seed = Path("src/thing/seed.py").read_text()
                Path("src/thing/built.py").write_text(f"BUILD = '{uuid.uuid4()}'; {seed}")
    """,
    "src/thing/__init__.py": "",
    "src/thing/seed.py": "SEED = 1",
    "src/thing/code.py": "CODE = 1",
    "show.py": """
        from importlib.metadata import version
        from thing import built, code
        print(built.BUILD, built.SEED, code.CODE, version("thing"))
    """,
}


@pytest.mark.docker
def test_r5_v8_v9_a_build_is_used_again_until_something_that_it_read_changes(project):
    hooked = project(HOOKED, test="python show.py", version_tag=("v2.5.0", 0))

    def shown(run, changes):
        result = run(hooked.snapshot(changes), Watch())
        assert result.exit_code == 0, result.output
        return result.output.split()

    fresh, warm = hooked.box.measure, hooked.box.try_tests
    build, *rest = shown(fresh, {})
    assert rest == ["1", "1", "2.5.0"]
    assert shown(warm, {"src/thing/code.py": "CODE = 2"}) == [build, "1", "2", "2.5.0"]
    assert shown(warm, {"src/thing/code.py": "CODE = 3", "tests/test_new.py": ""}) == [
        build,
        "1",
        "3",
        "2.5.0",
    ]
    assert shown(warm, {"src/thing/seed.py": "SEED = 2"})[1:3] == ["2", "1"]
    assert shown(fresh, {"src/thing/seed.py": "SEED = 3"})[1] == "3"
    assert shown(fresh, {"src/other/__init__.py": ""})[0] != build

    later = project(HOOKED, test="python show.py", version_tag=("v2.5.0", 3))
    assert not later.installs()
    assert later.measure().output.split()[3] == "2.5.1.dev3"


@pytest.mark.docker
def test_only_what_an_install_reads_makes_it_run_again(offline_project):
    project = offline_project
    files = {f"app/{name}": text for name, text in PASSING.items()} | {"other/pyproject.toml": ""}
    setting = {"folder": "app", "install": 'echo "$MODE" > mode.lock', "environment": {"MODE": "a $b"}}
    assert project(files, test="cat mode.lock", **setting).measure().output == "a $b\n"
    same = project(files | {"other/pyproject.toml": "#"}, test="true", pids=99, lint_command="a", **setting)
    assert not same.installs()
    assert project(files, test="true", **setting | {"environment": {"MODE": "c"}}).installs()


@pytest.mark.skipif(sys.platform != "linux", reason="needs the grep that the images have")
@pytest.mark.parametrize(
    ("changed", "starts_python"),
    [("", False), ("a b.py\0", False), ("a b.py\0setup.py\0", True), ("gone.py\0", True), (None, True)],
)
def test_python_does_not_start_for_an_edit_of_a_module_that_the_build_never_read(
    tmp_path, changed, starts_python
):
    (tmp_path / "built").mkdir()
    texts = {"built/unread": "a b.py\ngone.py\n", "built/outputs": "built\0", "changed": changed}
    for name, text in (dict.fromkeys(("projects.json", "a b.py", "setup.py"), "") | texts).items():
        if text is not None:
            (tmp_path / name).write_text(text)
    recipe = Recipe(toolchain="python", test_command="true")
    step = toolchain_for(recipe).test_plan(recipe, ()).steps[0]
    places = {f"FORGEAI_{name}": str(tmp_path) for name in ("ENV", "WORK", "KIT", "ROOT")}
    done = subprocess.run(["sh", "-c", step.command], env=os.environ | places, capture_output=True)
    assert (b"venv/bin/python" in done.stderr, done.returncode != 0) == (starts_python, starts_python)
