import pytest
from pydantic import ValidationError

from sandbox import Limits, ProjectSettings, Recipe, detect_recipe
from sandbox.toolchains import is_test_config_path, is_test_path
from tests.sandbox.projects import PASSING
from tests.support.repositories import snapshot_of

BUILT = '[build-system]\nrequires = ["hatchling"]\n'
EXTRAS = BUILT + "[project.optional-dependencies]\n"


@pytest.fixture
def detect(tmp_path):
    def call(files, version_tag=None, **settings):
        return detect_recipe(
            snapshot_of(tmp_path, files), ProjectSettings(**settings), version_tag=version_tag
        )

    return call


@pytest.mark.parametrize(
    ("files", "install"),
    [
        ({}, "pytest"),
        ({"pyproject.toml": "[tool.ruff]"}, "pytest"),
        ({"pyproject.toml": BUILT}, "-e . pytest"),
        ({"pyproject.toml": EXTRAS + "Tests = []\ndev = []\ndocs = []"}, "-e '.[tests]' pytest"),
        ({"pyproject.toml": EXTRAS + "dev = []\ndocs = []"}, "-e '.[dev]' pytest"),
        ({"setup.py": "import setuptools\nsetup(extras_require={'test': []})"}, "-e '.[test]' pytest"),
        ({"setup.cfg": "[metadata]\nname=a\n[options.extras_require]\ntesting=b"}, "-e '.[testing]' pytest"),
        (
            {"pyproject.toml": '[dependency-groups]\ntest = ["a", {include-group = "B"}]\ndev = ["c"]\n'
             'b = ["b", "--index-url=x", {include-group = "test"}]'},
            "a b pytest",
        ),
        (
            {"pyproject.toml": BUILT, "tox.ini": "[testenv]\nextras =\n  crypto: crypto\n  docs: docs\n"
             "deps =\n  mock\n  dj4: django<5\n  {[base]deps}"},
            "-e '.[crypto]' mock pytest",
        ),
        ({"pyproject.toml": BUILT + '[tool.tox.env_run_base]\nextras = ["fast"]'}, "-e '.[fast]' pytest"),
        ({"pyproject.toml": '[project]\ndependencies = ["a"]\n[tool.uv]\npackage = false'}, "a pytest"),
        (
            {"requirements.txt": "", "requirements-test.txt": "", "requirements-dev.txt": ""},
            "-r requirements.txt -r requirements-test.txt pytest",
        ),
        ({"requirements/dev.txt": "", "requirements/docs.txt": ""}, "-r requirements/dev.txt pytest"),
        ({"pyproject.toml": "not [ TOML", "tox.ini": "no section", "setup.cfg": b"\xff\0"}, "pytest"),
        ({"pyproject.toml": "project = 1\ndependency-groups = {test = 2}\ntool = []"}, "-e . pytest"),
        ({"pyproject.toml": "a = " + "[" * 5000}, "pytest"),
    ],
)  # fmt: skip
def test_a_pytest_project_needs_no_configuration(detect, files, install):
    recipe = detect(PASSING | files)
    assert (recipe.test_command, recipe.install_command) == ("pytest", f"pip install {install}")
    assert Recipe.model_validate_json(recipe.model_dump_json()) == recipe


def test_nothing_is_guessed_for_other_projects(detect):
    files = {"pom.xml": "", "requirements.txt": "mkdocs", "tools/release.py": ""}
    assert detect(files) is None
    assert detect(files, test_command="mvn test").install_command == ""


@pytest.mark.parametrize(
    ("command", "per_test"),
    [
        ("pytest -q", True),
        ("python -m pytest tests", True),
        ("python3 -m pytest", True),
        ("A=b pytest -k 'a and (b or c)' tests/*.py", True),
        ("pytest || true", False),
        ("pytest | tee log", False),
        ("pytest\ntrue", False),
        ("A=b;c pytest", False),
        ("pytest-watch", False),
        ("make test", False),
    ],
)
def test_only_a_plain_call_of_pytest_is_read_test_by_test(detect, command, per_test):
    recipe = detect({"pyproject.toml": BUILT}, test_command=command)
    assert (recipe.test_command, recipe.per_test) == (command, per_test)
    assert recipe.install_command.startswith("pip install -e .")


def test_files_that_the_install_reads_count_as_manifests(detect):
    files = PASSING | {"ci/deps.txt": "-r ../pins.txt", "pins.txt": "-r ci/deps.txt"}
    assert detect(files, install_command="pip install -r ci/deps.txt").manifests == (
        "ci/deps.txt",
        "pins.txt",
    )


@pytest.mark.parametrize(
    ("tag", "files", "version"),
    [
        (("v1.2.3", 0), {}, "1.2.3"),
        (("thing-1.2", 4), {}, "1.3.dev4"),
        (("2.0rc1", 1), {}, "2.0rc2.dev1"),
        (("$(nightly)", 1), {}, "0.1.dev0"),
        (None, {"PKG-INFO": "Name: a\nVersion: 25.1.0\n"}, "25.1.0"),
    ],
)
def test_r5_a_version_from_git_is_worked_out_from_the_tag(detect, tag, files, version):
    assert (
        detect({"pyproject.toml": '[build-system]\nrequires = ["hatch-vcs"]'} | files, tag).version == version
    )


@pytest.mark.parametrize("name", Limits.model_fields)
def test_a_limit_cannot_be_switched_off(name):
    with pytest.raises(ValidationError):
        Limits(**{name: 0})


def test_paths_are_told_apart():
    tests = [
        "tests/data/a.json",
        "pkg/test_a.py",
        "a_test.go",
        "src/a.spec.ts",
        "conftest.py",
        "app/tests.py",
    ]
    config = ["conftest.py", "a/pytest.ini", "tox.ini", "pyproject.toml", "a.dist-info/entry_points.txt"]
    code = ["src/contest.py", "latest/a.py", "numpy/testing/utils.py", "attest.py", "docs/testing.md"]
    everything = {*tests, *config, *code}
    assert set(filter(is_test_path, everything)) == set(tests)
    assert set(filter(is_test_config_path, everything)) == set(config)
