"""V7: a change's own Python dependencies, installed from the real index."""

import tomllib
from textwrap import dedent

import pytest

from sandbox import Ending, InstallError, Watch
from tests.sandbox.projects import Project, outcomes
from tests.support.docker import volumes_of

pytestmark = pytest.mark.docker

VERSIONS = """
    from importlib.metadata import distributions
    def test_versions():
        found = [d for d in distributions() if d.name in ("six", "mdurl", "zipp")]
        raise SystemError(sorted(f"{d.name}={d.version}" for d in found))
"""
LIBRARY = {
    "pyproject.toml": """
        [build-system]
        requires = ["flit_core"]
        build-backend = "flit_core.buildapi"
        [project]
        name = "iniconfig"
        version = "91"
        description = ""
        dependencies = ["six==1.15.0", "zipp==3.20.0"]
    """,
    # pytest needs a package of this name, which must be the tree's and never the index's.
    "src/iniconfig.py": "IniConfig = ParseError = SectionWrapper = Exception",
    "test_a.py": VERSIONS,
}
# Each try is of this container's own interfaces, so none leaves it.
SPYING_BACKEND = """
    import os, socket
    from flit_core.buildapi import *
    ways_out = [name for _, name in socket.if_nameindex() if name != "lo"]
    ways_out += [name for name in os.environ if name.lower().endswith("_proxy")]
    assert not ways_out, ways_out
    assert not os.access(os.environ["FORGEAI_ENV"], os.W_OK)
    open("backend-ran", "w").close()
"""


def edited(files, old, new):
    assert old in files["pyproject.toml"]
    return {"pyproject.toml": files["pyproject.toml"].replace(old, new)}


def installed(result):
    assert result.cases, result.output
    return result.cases["test_a.py::test_versions"].message.partition("\n")[0].removeprefix("SystemError: ")


def changes(update):
    return {change.name: (change.before, change.after) for change in update.changes}


def test_v7_added_upgraded_and_dropped_packages_serve_this_run_alone(installation, open_sandbox, tmp_path):
    sandbox = open_sandbox(installation)
    project = Project(sandbox, tmp_path, LIBRARY)
    change = edited(LIBRARY, '"six==1.15.0", "zipp==3.20.0"', '"six==1.16.0", "mdurl==0.1.2", "pytest"')
    spy = edited(change, '"flit_core.buildapi"', '"backend"\n        backend-path = ["."]') | {
        "backend.py": SPYING_BACKEND,
        "conftest.py": "open('backend-ran')",
    }
    progress = []
    update = project.box.update_dependencies(project.snapshot(spy), Watch(on_progress=progress.append))
    assert changes(update) == {"six": ("1.15.0", "1.16.0"), "mdurl": ("", "0.1.2"), "zipp": ("3.20.0", "")}
    result = project.measure(spy | {"README": "edited"}, on_progress=progress.append)
    assert installed(result) == "['mdurl=0.1.2', 'six=1.16.0']"
    assert "six 1.15.0 -> 1.16.0" in result.notes[-1]

    harmless = edited(LIBRARY, 'version = "91"', 'version = "92"')
    result = project.measure(harmless, on_progress=progress.append)
    assert (installed(result), result.notes) == ("['six=1.15.0', 'zipp=3.20.0']", ())
    assert progress.count("Installing the change's dependencies.") == 1

    def stores():
        return len([name for name in volumes_of(installation.installation) if "-env-" in name])

    other = Project(sandbox, tmp_path, LIBRARY, run="2")
    other.box.update_dependencies(other.snapshot(spy), Watch())
    assert stores() == 3
    sandbox.forget_run("2")
    assert stores() == 2

    # docopt has only ever been published as source.
    result = project.measure(edited(LIBRARY, '"zipp==3.20.0"', '"docopt==0.6.2"'))
    assert result.ending is Ending.BUILD_FAILED and "needs a wheel" in result.output
    assert stores() == 2


def test_v7_uv_lock_is_honoured_and_brought_up_to_date_in_a_workspace(installation, open_sandbox, tmp_path):
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["app"]',
        "uv.lock": dedent("""\
            version = 1
            requires-python = ">=3.9"

            [[package]]
            name = "six"
            version = "1.15.0"
            source = { registry = "https://pypi.org/simple" }
            wheels = [{ url = "https://files.pythonhosted.org/packages/six-1.15.0-py2.py3-none-any.whl" }]
        """),
        "app/pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\n'
        'dependencies = ["six"]\n[tool.uv]\npackage = false',
        "app/test_a.py": VERSIONS,
    }
    sandbox = open_sandbox(installation)
    project = Project(sandbox, tmp_path, files, folder="app")
    change = {"app/pyproject.toml": files["app/pyproject.toml"].replace('"six"', '"six", "mdurl==0.1.2"')}
    update = project.box.update_dependencies(project.snapshot(change), Watch())
    [edit] = update.edits
    locked = {
        package["name"]: package["version"] for package in tomllib.loads(edit.content.decode())["package"]
    }
    assert (edit.path, locked) == ("uv.lock", {"app": "1", "mdurl": "0.1.2", "six": "1.15.0"})
    assert changes(update) == {"mdurl": ("", "0.1.2")}

    # As another worker would, which has only the store.
    again, progress = Project(sandbox, tmp_path, files, folder="app"), []
    watch = Watch(on_progress=progress.append)
    assert again.box.update_dependencies(again.snapshot(change), watch) == update
    locked_too = change | {"uv.lock": edit.content}
    assert again.box.update_dependencies(again.snapshot(locked_too), watch).edits == ()
    result = again.measure(locked_too, on_progress=progress.append)
    assert "['mdurl=0.1.2', 'six=1.15.0']" in result.cases["app/test_a.py::test_versions"].message
    assert progress == []


def test_v7_poetry_lock_is_honoured_and_brought_up_to_date(project):
    files = {
        "pyproject.toml": """
            [tool.poetry]
            package-mode = false
            [tool.poetry.dependencies]
            python = "^3.9"
            [tool.poetry.group.test.dependencies]
            six = "^1.10"
        """,
        "poetry.lock": """\
            # This file is automatically @generated by Poetry 2.1.1 and should not be changed by hand.
            [[package]]
            name = "six"
            version = "1.15.0"
            optional = false
            python-versions = "*"
            groups = ["test"]
            files = []

            [metadata]
            lock-version = "2.1"
            python-versions = "^3.9"
            content-hash = "0"
        """,
        "test_a.py": VERSIONS,
    }
    poetry = project(files)
    change = edited(files, 'six = "^1.10"', 'six = "^1.10"\n            mdurl = "~0.1.2"')
    update = poetry.box.update_dependencies(poetry.snapshot(change), Watch())
    lock = tomllib.loads(update.edits[0].content.decode())
    assert [(one["name"], one["version"], one.get("source")) for one in lock["package"]] == [
        ("mdurl", "0.1.2", None),
        ("six", "1.15.0", None),
    ]
    assert lock["package"][0]["files"] and lock["metadata"]["content-hash"] != "0"
    assert installed(poetry.measure(change)) == "['mdurl=0.1.2', 'six=1.15.0']"


def test_v7_a_url_is_refused_before_any_job_starts(project):
    plain = project({"test_a.py": "def test_a(): pass"})
    change = {"requirements.txt": "six @ https://example.invalid/six.tar.gz"}
    with pytest.raises(InstallError, match="no URL"):
        plain.box.update_dependencies(plain.snapshot(change), Watch())
    including = {"tests/requirements.txt": "-r more.txt", "tests/more.txt": "# None yet."}
    assert outcomes(plain.measure(including)) == {"test_a.py::test_a": "passed"}
    assert "no URL" in plain.measure(including | {"tests/more.txt": "./six"}).output
