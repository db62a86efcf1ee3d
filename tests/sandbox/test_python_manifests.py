"""What is read from a Python project's files, and what of a change's may reach a job with a network."""

import json
import tomllib

import pytest

from sandbox import InstallError, ProjectSettings, detect_recipe
from sandbox.toolchains import toolchain_for
from sandbox.toolchains.base import NotInstalledError
from sandbox.toolchains.paths import manifests_of
from sandbox.toolchains.python_poetry import requirements
from tests.sandbox.projects import PASSING
from tests.support.repositories import snapshot_of

PROJECT = '[project]\nname = "a"\nversion = "1"\n'
SIX = PROJECT + 'dependencies = ["six"]\n'
POETRY = '[tool.poetry.dependencies]\npython = "^3.10"\n'
CASE = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass"


@pytest.fixture
def detect(tmp_path):
    return lambda files, **settings: detect_recipe(snapshot_of(tmp_path, files), ProjectSettings(**settings))


@pytest.fixture
def plans(tmp_path):
    def call(files, changes):
        base, tree = (snapshot_of(tmp_path, PASSING | files | more) for more in ({}, changes))
        recipe = detect_recipe(base, ProjectSettings())
        return toolchain_for(recipe).change_plans(recipe, base, tree)

    return call


def request(plans):
    return json.loads(plans.download.files["request.json"])


@pytest.mark.parametrize(
    ("files", "versions", "asked_in"),
    [
        ({"pyproject.toml": PROJECT + 'requires-python = ">=3.12"'}, ">=3.12", "pyproject.toml"),
        ({"pyproject.toml": POETRY}, ">=3.10,<4", "pyproject.toml"),
        ({"setup.py": "setup(python_requires='>=3.9')"}, ">=3.9", "setup.py"),
        ({"pyproject.toml": POETRY, ".python-version": "# ours\n3.12.4"}, "==3.12.*", ".python-version"),
        ({"pyproject.toml": POETRY, ".python-version": "3.8"}, ">=3.10,<4", "pyproject.toml"),
        ({"pyproject.toml": PROJECT + 'requires-python = "$(new)"', ".python-version": "my-venv"}, "", ""),
    ],
)
def test_the_image_follows_the_python_that_the_project_asks_for(detect, files, versions, asked_in):
    need = detect(PASSING | files).image
    assert (need.language, need.versions, need.asked_in) == ("python", versions, asked_in)


@pytest.mark.parametrize(
    ("written", "standard"),
    [
        ("^1.2.3", "a>=1.2.3,<2"),
        ("^0.0.3", "a>=0.0.3,<0.0.4"),
        ("~1.2", "a>=1.2,<1.3"),
        ("1.2.*", "a==1.2.*"),
        (">= 1, != 1.5", "a>=1,!=1.5"),
        ("^1.5 || ^2", "a>=1.5,<3"),
        ({"version": "*", "extras": ["b"], "python": "<3.11"}, "a[b]; python_version < '3.11'"),
        ({"path": "../lib"}, "./../lib"),
        ({"git": "https://host/a.git", "tag": "v1"}, "a @ git+https://host/a.git@v1"),
    ],
)
def test_poetrys_notation_becomes_the_standard_one(written, standard):
    assert requirements({"a": written, "b": {"version": "1", "optional": True}}) == [standard]


def test_a_folders_manifests_are_its_own_and_those_of_its_path_dependencies(tmp_path):
    files = {
        "app/test_a.py": "",
        "app/pyproject.toml": PROJECT + '[tool.uv.sources]\nlib = {path = "../libs/one"}',
        "app/requirements-test.txt": "-r ../pins.txt",
        "app/examples/pyproject.toml": "",
        "app/package.json": "",
        "pins.txt": "-e ../libs/two[fast]",
        "libs/one/pyproject.toml": "",
        "libs/two/setup.py": "",
        "libs/three/setup.py": "",
    }
    base = snapshot_of(tmp_path, files)
    recipe = detect_recipe(base, ProjectSettings(folder="app"))
    unread = {"app/test_a.py", "app/examples/pyproject.toml", "app/package.json", "libs/three/setup.py"}
    assert manifests_of(base, recipe.manifests, "app", "python", deep=False).keys() == files.keys() - unread


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"tests.py": CASE}, "pytest -o 'python_files=test*.py *_test.py'"),
        ({"manage.py": "import django", "shop/tests.py": CASE}, "python manage.py test"),
        ({"manage.py": "import django", "pytest.ini": "", "shop/tests.py": CASE}, "pytest"),
    ],
)
def test_tests_that_pytest_would_miss_are_found(detect, files, command):
    assert detect(files).test_command == command


def test_the_test_command_decides_only_whether_pytest_is_installed(detect):
    commands = ("", "uv run pytest -q", "python -W error -m unittest", "python check.py")
    recipes = [detect({"test_a.py": CASE}, test_command=command) for command in commands]
    assert [recipe.per_test for recipe in recipes] == [True, True, True, False]
    plans = [toolchain_for(recipe).install_plan(recipe, network=True) for recipe in recipes]
    requests = [json.loads(plan.files["request.json"]) for plan in plans]
    wanted = [(request.pop("pytest"), request.pop("offer_pytest")) for request in requests]

    assert plans[0] == plans[1]
    assert wanted == [(True, False), (True, False), (False, False), (False, True)]
    assert requests == [requests[0]] * 4


@pytest.mark.parametrize(
    "changes",
    [
        {"pyproject.toml": SIX.replace('"1"', '"2"') + "[tool.pytest.ini_options]\naddopts = '-q'"},
        {"pyproject.toml": SIX.replace('"six"', '"Six"')},
        {"requirements.txt": "# Sorted.\na\nb  # why"},
        {"setup.py": "from setuptools import setup\nsetup(install_requires=['c'], zip_safe=True)"},
    ],
)
def test_v7_a_manifest_can_change_with_no_change_of_dependencies(plans, changes):
    files = {"pyproject.toml": SIX, "requirements.txt": "b\na", "setup.py": "setup(install_requires=['c'])"}
    assert plans(files, changes) is None


@pytest.mark.parametrize(
    "changes",
    [
        {"requirements.txt": "-r more/deps.txt", "more/deps.txt": "Six==1.16 \\\n  --hash=sha256:00"},
        {"setup.cfg": "[options]\ninstall_requires =\n  six==1.16"},
        {"setup.py": "NEEDS = ['six==1.16']\nsetup(install_requires=NEEDS)"},
        {"pyproject.toml": PROJECT + 'optional-dependencies = {test = ["a[b]"], b = ["six==1.16"]}'},
        {"pyproject.toml": '[tool.poetry.group.test.dependencies]\nsix = "1.16"'},
    ],
)
def test_v7_a_new_dependency_is_found_wherever_it_is_declared(plans, changes):
    assert request(plans({}, changes))["wanted"] == ["six==1.16"]


@pytest.mark.parametrize(
    "changes",
    [
        *(
            {"requirements-test.txt": line}
            for line in (
                "b @ git+https://example.invalid/b",
                "https://example.invalid/b.tar.gz",
                "-e ./tools",
                "b-1.0.tar.gz",
                "--extra-index-url https://example.invalid",
                "--no-binary :all:",
                "-r https://example.invalid/more.txt",
                "b --config-settings=a=b",
                "b; os_name != ' --index-url=x'",
                "${NAME}",
            )
        ),
        {"pyproject.toml": SIX + '[dependency-groups]\ndocs = ["b @ file:///b"]'},
        {"pyproject.toml": SIX + '[build-system]\nrequires = ["b @ https://example.invalid/b.whl"]'},
        {"pyproject.toml": SIX + '[tool.uv.sources]\nsix = {git = "https://example.invalid/six"}'},
        {"pyproject.toml": SIX + '[[tool.uv.index]]\nurl = "https://example.invalid"'},
        {"pyproject.toml": SIX + POETRY + 'b = {file = "b", optional = true}'},
        {"pyproject.toml": SIX + POETRY + 'b = {version = "1", source = "other"}'},
        {"uv.toml": 'index-url = "https://example.invalid"'},
    ],
    ids=str,
)
def test_v7_a_change_cannot_choose_where_packages_come_from(plans, changes):
    with pytest.raises(InstallError, match="by name and version"):
        plans({"pyproject.toml": SIX, "uv.lock": ""}, changes)


def test_v7_the_download_gets_checked_requirements_and_nothing_else_of_the_change(plans):
    lock = '[[package]]\nname = "six"\nversion = "{}"\nwheels = [{{url = "https://{}/a.whl"}}]'
    base = {
        "pyproject.toml": SIX + '[tool.other]\n"é" = [{a = 1.5}]',
        "uv.lock": lock.format("1.15", "pypi.org"),
    }
    theirs = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "agent"\nbackend-path = ["agent"]'
    changes = {
        "pyproject.toml": SIX.replace('"six"', '"six", "b>1"') + theirs,
        "uv.lock": lock.format("1.16", "agent"),
    }
    made = plans(base, changes)
    asked = request(made)
    assert "agent" not in json.dumps(asked) and "backends.json" not in made.download.files
    assert (asked["upgrades"], asked["tools"], made.locks) == (
        ["six==1.16"],
        {".": ["flit-core"]},
        ("uv.lock",),
    )
    assert tomllib.loads(asked["pyprojects"]["pyproject.toml"]) == tomllib.loads(
        base["pyproject.toml"].replace('"six"', '"six", "b>1"')
    )


def test_v7_what_only_running_setup_py_would_tell_is_not_guessed(plans):
    with pytest.raises(NotInstalledError, match="computes its dependencies"):
        plans({"setup.py": "setup(install_requires=read())"}, {"setup.py": "setup(install_requires=more())"})


def test_v7_a_manifest_that_no_longer_parses_is_not_read_as_having_no_dependencies(plans):
    with pytest.raises(InstallError, match="not valid TOML"):
        plans({"pyproject.toml": SIX}, {"pyproject.toml": SIX + "["})
