"""A file with several jobs counts as test configuration only for its part on tests."""

import pytest

from sandbox.toolchains.paths import changes_test_config

PYPROJECT = '[project]\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-q"\n'
SETUP_CFG = "[metadata]\nversion = 1\n[tool:pytest]\naddopts = -q\n"
TOX = "[flake8]\nwidth = 1\n[base]\noptions = -q\n[testenv]\ncommands = pytest {[base]options}\n"
PACKAGE = '{"version": "1", "scripts": {"test": "npm run unit", "unit": "jest -q", "docs": "make 1"}}'
MAKEFILE = "FLAGS = -O\nall: app\ntest: unit\nunit:\n\trun -q $(FLAGS)\n# 1\ndocs:\n\tsphinx 1\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", PYPROJECT),
        ("app/setup.cfg", SETUP_CFG),
        ("tox.ini", TOX),
        ("package.json", PACKAGE),
        ("Makefile", MAKEFILE),
    ],
)
def test_v1_only_the_part_on_tests_counts(path, text):
    old = text.encode()
    assert not changes_test_config(path, old, old.replace(b"1", b"2"))
    assert changes_test_config(path, old, old.replace(b"-q", b"-k easy"))
    assert changes_test_config(path, old, None) and changes_test_config(path, None, old)
    assert changes_test_config(path, old, old + b"\xff")


@pytest.mark.parametrize(
    ("path", "old", "new", "changes"),
    [
        ("pyproject.toml", None, "[project]", False),
        ("pyproject.toml", None, "[tool.pytest.ini_options]", True),
        ("pyproject.toml", "", "[project.entry-points.pytest11]\na = 'b'", True),
        ("pyproject.toml", "", "tool = 1", True),
        ("pyproject.toml", "", "[", True),
        ("package.json", "{}", '{"jest": {"testPathIgnorePatterns": ["a"]}}', True),
        ("package.json", "{}", "[]", True),
        ("Makefile", MAKEFILE, MAKEFILE.replace("-O", "--skip"), True),
        ("Makefile", MAKEFILE, MAKEFILE + ".IGNORE:\n", True),
        ("conftest.py", "", "# anything", True),
        ("conftest.py", "same", "same", False),
        ("code.py", "", "pytest", False),
    ],
)
def test_v1_what_cannot_be_told_counts(path, old, new, changes):
    assert changes_test_config(path, old if old is None else old.encode(), new.encode()) is changes
