"""Source packages from PyPI, each set up as its own documents say."""

from benchmarks.real_projects_model import Bug, RealProject
from sandbox import ProjectSettings

VENV = "python3 -m venv /venv && "
UV = f"{VENV}pip install -q uv && UV_PROJECT_ENVIRONMENT=/venv uv sync --inexact --no-default-groups"

PROJECTS = (
    RealProject(
        "markupsafe",
        "3.0.4",
        "2e9ad7dd851bf45fab9f75cbff4cb493fee9979e8d8c7c9c3ee119022518edd6",
        "C extension, `src/`, uv.lock",
        install=f"{UV} --group tests",
        bugs=(
            Bug("src/markupsafe/_speedups.c", "*outp++ = '3';", "*outp++ = '4';"),
            Bug("src/markupsafe/_native.py", '"&gt;"', '"&lt;"'),
        ),
    ),
    RealProject(
        "itsdangerous",
        "2.2.0",
        "e0050c0b7da1eea53ffaf149c0cfbb5c6e2e2b69c4bef22c81fa6eb73e5f6173",
        "flit, `src/`, requirements files",
        install=f"{VENV}pip install -r requirements/tests.txt -e .",
        bugs=(Bug("src/itsdangerous/timed.py", "age > max_age", "age < max_age"),),
    ),
    RealProject(
        "pluggy",
        "1.7.0",
        "d1eaa46ebb595891b860ab086b4d09c8588af65ebd4361b8e8f4bb8920b90ba8",
        "version from a git tag, uv.lock, a dependency of pytest",
        install=f"{UV} --group testing",
        bugs=(Bug("src/pluggy/_manager.py", "self._name2plugin[name] = None", "pass"),),
        tag="1.7.0",
        leave_out=("PKG-INFO", "*.egg-info/*", "src/pluggy/_version.py"),
    ),
    RealProject(
        "pyjwt",
        "2.15.1",
        "4f259e80cdfb6b3fc18a7de51fd1ef9ec79652f25019bae68975ca2468a34df8",
        "an extra named in tox.ini, key files as fixtures",
        install=f"{VENV}pip install -e '.[crypto]' 'pytest>=8.4.2,<9'",
        bugs=(Bug("jwt/api_jwt.py", "exp <= (now - leeway)", "exp >= (now - leeway)"),),
        fixtures=("tests/keys/*",),
    ),
    RealProject(
        "tomlkit",
        "0.15.3",
        "b3c3020ec1a4bd469d12e31fb4da938e7f6ba758cdbec3fd9047db63120eaf81",
        "Poetry, a dependency group",
        install="python3 -m venv /poetry && /poetry/bin/pip install -q poetry && "
        f"{VENV}VIRTUAL_ENV=/venv /poetry/bin/poetry install",
        bugs=(Bug("tomlkit/items.py", "str(self._value).lower()", "str(self._value).upper()"),),
        leave_out=("PKG-INFO", "*/.git"),
    ),
    RealProject(
        "cachetools",
        "8.0.5",
        "cc2dbc2ee6c37e275b479eb2d3600582ac084a2018c19d2365be32f039264300",
        "`src/`, run by `python -m unittest`",
        install=f"{VENV}pip install -e . pytest",
        bugs=(Bug("src/cachetools/__init__.py", "links.move_to_end(key)", "pass"),),
        settings=ProjectSettings(test_command="python -m unittest"),
    ),
    RealProject(
        "simplejson",
        "4.3.0",
        "ffe34ab51a0d37e6d1c661a5672df00d2d5e18804e38eac07abffb83fa5ec3d7",
        "optional C extension, setup.py, tests inside the package",
        install=f"{VENV}pip install -e . pytest",
        bugs=(Bug("simplejson/_speedups.c", '"true"', '"True"'),),
    ),
)
