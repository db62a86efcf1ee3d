"""What `real_projects.py` needs to know of a project."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from xml.etree import ElementTree

from sandbox import ProjectSettings


def read_junit(report: str) -> dict[str, str]:
    outcomes = {}
    for case in ElementTree.fromstring(report).iter("testcase"):
        parts = {part.tag for part in case}
        outcome = "failed" if parts & {"failure", "error"} else "skipped" if "skipped" in parts else "passed"
        outcomes[f"{case.get('classname')}.{case.get('name')}".strip(".")] = outcome
    return outcomes


def as_junit_name(test: str) -> str:
    """JUnit's names cannot be turned back into pytest's, so ours are turned into them."""
    address, bracket, parameters = test.partition("[")
    path, *names = address.split("::")
    return ".".join([re.sub(r"\.py$", "", path).replace("/", "."), *names]) + bracket + parameters


@dataclass(frozen=True)
class Bug:
    """The first `old` in the file becomes `new`."""

    path: str
    old: str
    new: str


@dataclass(frozen=True)
class RealProject:
    name: str
    version: str
    sha256: str
    # What it is here for.
    kind: str
    # Shell text for a plain container. `install` has a network. `test` has none, and prints its report.
    install: str
    bugs: tuple[Bug, ...]
    test: str = "python -m pytest -q --junitxml=/tmp/report.xml >&2; cat /tmp/report.xml"
    # From that report to "passed", "failed" or "skipped" for each test, and from our ids to its names.
    read: Callable[[str], dict[str, str]] = read_junit
    rename: Callable[[str], str] = as_junit_name
    # A .tar.gz with one folder in it. Empty for the source package on PyPI.
    url: str = ""
    tag: str = ""
    # Patterns of files that only the packaging added, and of those to mark as fixtures.
    leave_out: tuple[str, ...] = ("PKG-INFO", "*.egg-info/*")
    fixtures: tuple[str, ...] = ()
    settings: ProjectSettings = field(default_factory=ProjectSettings)
