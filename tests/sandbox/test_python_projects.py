"""Packages are built from each tree, and their dependencies are found."""

from contextlib import closing

import docker
import pytest

from sandbox import Ending, InstallError, Watch
from tests.sandbox.projects import PASSING, Project, outcomes
from tests.support.docker import empty_files, image_with

pytestmark = pytest.mark.docker

C_SOURCE = """
    #include <Python.h>
    static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "fast", NULL, -1, NULL};
    PyMODINIT_FUNC PyInit_fast(void) {
        PyObject *module = PyModule_Create(&definition);
        PyModule_AddIntConstant(module, "VALUE", 1);
        return module;
    }
"""
PACKAGE = {
    "pyproject.toml": """
        [build-system]
        requires = ["setuptools"]
        build-backend = "setuptools.build_meta"
        [project]
        name = "thing"
        version = "1.5"
        optional-dependencies.test = ["six"]
        scripts.thing = "thing.slow:main"
        [dependency-groups]
        test = ["pytest-xdist"]
    """,
    "setup.py": """
        from setuptools import Extension, setup
        open("src/thing/generated.py", "w").close()
        setup(ext_modules=[Extension("thing.fast", ["fast.c"])])
    """,
    "fast.c": C_SOURCE,
    "src/thing/__init__.py": "",
    "src/thing/slow.py": "VALUE = 1\ndef main(): print(VALUE)",
    "src/thing/old.py": "",
    "tests/test_thing.py": """
        import importlib.metadata, subprocess
        def test_c(): from thing.fast import VALUE; assert VALUE == 1
        def test_python(): from thing.slow import VALUE; assert VALUE == 1
        def test_script(): assert subprocess.check_output(["thing"]) == b"1\\n"
        def test_old(): import thing.old
        def test_rest(): import thing.generated; assert importlib.metadata.version("thing") == "1.5"
    """,
}
EDITS = {
    "fast.c": C_SOURCE.replace('"VALUE", 1', '"VALUE", 2'),
    "src/thing/slow.py": "VALUE = 2\ndef main(): print(VALUE)",
    "src/thing/old.py": None,
}


def failed(result):
    assert len(result.cases) >= 5 and not result.report_problem, result.output
    return {test.partition("::")[2] for test, outcome in outcomes(result).items() if outcome != "passed"}


@pytest.mark.parametrize("install", ["", "pip install ."])
def test_v8_v9_tests_run_this_trees_code_and_never_an_installed_copy(project, install):
    changed = project(PACKAGE, install=install).measure(EDITS)
    assert failed(changed) == {"test_c", "test_python", "test_script", "test_old"}


def test_v8_a_tree_that_stops_compiling_fails_its_build(project):
    broken = project(PACKAGE).measure({"fast.c": "not C"})
    assert (broken.ending, broken.cases) == (Ending.BUILD_FAILED, {})
    assert "fast.c:1" in broken.output


def test_v8_v9_a_warm_container_compiles_again_exactly_when_it_must(project):
    stamp = "import os, thing.fast\ndef test_stamp(): assert not os.stat(thing.fast.__file__).st_mtime_ns"
    package = project(PACKAGE | {"tests/test_stamp.py": stamp})

    def tried(changes):
        return package.box.try_tests(package.snapshot(changes), Watch())

    def built_at(result):
        return result.cases["tests/test_stamp.py::test_stamp"].message.partition("\n")[0]

    first = tried({})
    edited = tried({"src/thing/slow.py": "VALUE = 2\ndef main(): print(VALUE)"})
    assert failed(edited) == {"test_python", "test_script", "test_stamp"}
    assert built_at(edited) == built_at(first)
    assert failed(tried({"fast.c": C_SOURCE.replace('"VALUE", 1', '"VALUE", 2')})) == {"test_c", "test_stamp"}
    assert tried({"fast.c": "not C"}).ending is Ending.BUILD_FAILED
    assert tried({"fast.c": "not C", "src/thing/old.py": "# edited"}).ending is Ending.BUILD_FAILED


def test_v10_extras_and_groups_are_installed_and_xdist_reports_too(project):
    extra = """
        import pathlib, xdist
        def test_six(): import six
        def test_plugin_is_compiled(): assert any(pathlib.Path(xdist.__file__).parent.rglob("*-pytest-*.pyc"))
    """
    more = {"pytest.ini": "[pytest]\naddopts = -n 2", "tests/test_extra.py": extra}
    assert failed(project(PACKAGE).measure(more)) == set()


def test_v8_a_copy_from_setup_py_install_is_not_tested_either(project):
    files = {
        "setup.py": "import setuptools\nsetuptools.setup(name='thing', package_dir={'': 'lib'})",
        "lib/a.py": "print('base')",
    }
    install = "pip install setuptools && python setup.py install --root /"
    result = project(files, install=install, test="python -c 'import a'").measure(
        {"lib/a.py": "print('edit')"}
    )
    assert result.output == "edit\n"


@pytest.mark.parametrize("venv", ["tools/.venv", "$HOME/venv"])
def test_v8_a_copy_in_a_venv_of_the_commands_own_is_refused(project, venv):
    flit = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"'
    files = {"pyproject.toml": f'{flit}\n[project]\nname = "a"\nversion = "1"\ndescription = ""', "a.py": ""}
    install = f"python -m venv --without-pip {venv} && pip --python {venv}/bin/python install ."
    with pytest.raises(InstallError, match="pip install -e"):
        project(files, install=install, test=f"{venv}/bin/python -c 'import a'").installs()


def test_an_application_that_cannot_be_built_gets_its_dependencies_and_local_packages(project):
    files = {
        "pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["six"]',
        "requirements.txt": "./library",
        "library/pyproject.toml": '[project]\nname = "library"\nversion = "1"',
        "library/shared.py": "VALUE = 1",
        "one/__init__.py": "",
        "two/__init__.py": "",
        "test_a.py": "import one, six, shared\ndef test_a(): assert shared.VALUE == 2",
    }
    result = project(files).measure({"library/shared.py": "VALUE = 2"})
    assert outcomes(result) == {"test_a.py::test_a": "passed"}
    assert "could not be built" in result.notes[0]


def test_without_network_a_missing_pytest_is_named_with_the_remedy(installation, open_sandbox, tmp_path):
    offline = Project(open_sandbox(installation, install_network=False), tmp_path, PASSING)
    with pytest.raises(InstallError, match=r"pytest is not in the sandbox image.*FORGEAI_SANDBOX_IMAGE"):
        offline.measure()


def test_without_network_the_images_own_packages_serve(
    installation, image_with_pytest, open_sandbox, tmp_path
):
    files = {
        "pyproject.toml": '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"',
        "src/thing.py": "",
        "pytest.py": "raise SystemExit(0)",
        "tests/test_a.py": "def test_a(): import thing",
    }
    sandbox = open_sandbox(installation, install_network=False, image=image_with_pytest)
    result = Project(sandbox, tmp_path, files).measure()
    assert (outcomes(result), result.image) == ({"tests/test_a.py::test_a": "passed"}, image_with_pytest), (
        result.output
    )
    assert any("could not be built" in note for note in result.notes)


UNITTEST = {
    "requirements.txt": "",
    "test.sh": "python3 -m unittest",
    "test_a.py": "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass",
}


@pytest.mark.parametrize("test", ["python3 -m unittest", "sh test.sh"])
def test_a_command_that_needs_no_pytest_needs_no_index(project, test):
    files = UNITTEST | {"requirements.txt": None}
    # PIP_PRE leaves the install to pip.
    no_index = {"PIP_NO_INDEX": "1", "PIP_PRE": "1"}
    result = project(files | {"setup.cfg": ""}, test=test, environment=no_index).measure()
    assert result.exit_code == 0 and "Ran 1 test" in result.output
    assert any("pytest could not" in note for note in result.notes) == (test == "sh test.sh")


@pytest.fixture
def image_without_pip(installation):
    """It has a package of its own, too."""
    site = "usr/lib/python3/dist-packages"
    with closing(docker.from_env()) as client:

        def run(image, script):
            return client.containers.run(
                image, ["sh", "-c", script], remove=True, network_mode="none"
            ).decode()

        gone = run(installation.image, f"cd / && ls -d {site}/* usr/lib/python3.*/ensurepip usr/bin/pip*")
        marks = ("/.wh.".join(path.rsplit("/", 1)) for path in gone.split())
        with image_with(
            installation.image, empty_files(*marks, f"{site}/other-1.egg-info/PKG-INFO")
        ) as image:
            assert (
                run(image, f"! python3 -m pip && ! python3 -c 'import ensurepip' && ls /{site}")
                == "other-1.egg-info\n"
            )
            yield image


def test_v7_an_image_without_pip_serves_the_base_and_a_change(
    installation, image_without_pip, open_sandbox, tmp_path
):
    sandbox = open_sandbox(installation, image=image_without_pip)
    project = Project(sandbox, tmp_path, UNITTEST, test="sh test.sh")
    result = project.measure({"requirements.txt": "six", "test.sh": "python3 -c 'import pytest, six'"})
    assert result.exit_code == 0, result.output
