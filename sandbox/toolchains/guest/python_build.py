"""Builds the project from the files at hand, offline, with the tools that the install set aside.

The environment holds no copy of the project. Each test run builds an editable wheel and unpacks it into a
folder that the environment's Python reads, so compiled parts, metadata and scripts are this tree's own.
"""

from __future__ import annotations

import configparser
import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from functools import reduce
from pathlib import Path
from typing import Any

ENV = Path(os.environ["FORGEAI_ENV"])
ROOT = Path(os.environ["FORGEAI_PROJECT"])
SITE = Path(os.environ["FORGEAI_WORK"], "site")
PROJECTS = ENV / "projects.json"


def ask_backend(project: dict[str, Any], action: str, folder: Path) -> Any:
    """Calls the build backend in the project's build environment. Its answer comes back in a file."""
    tools = ENV / project["tools"] / "bin"
    subprocess.run(
        [str(tools / "python"), "-I", __file__, action, json.dumps(project), str(folder)],
        cwd=ROOT / project["folder"],
        env={**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
        check=True,
    )
    return json.loads((folder / "answer").read_text())


def answer_as_backend(action: str, project: dict[str, Any], folder: str) -> None:
    sys.path[:0] = [str(Path(path).resolve()) for path in project["backend_path"]]
    module, _, attributes = project["backend"].partition(":")
    backend = reduce(getattr, filter(None, attributes.split(".")), importlib.import_module(module))
    kind = "editable" if hasattr(backend, "build_editable") else "wheel"
    if action == "requires":
        answer: object = getattr(backend, f"get_requires_for_build_{kind}", list)()
    else:
        answer = getattr(backend, f"build_{kind}")(folder)
    Path(folder, "answer").write_text(json.dumps(answer))


def script_entry_points(dist_info: Path) -> dict[str, str]:
    parser = configparser.RawConfigParser(delimiters=("=",), strict=False)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    parser.read(dist_info / "entry_points.txt", encoding="utf-8")
    groups = [group for group in ("console_scripts", "gui_scripts") if parser.has_section(group)]
    return {name: target for group in groups for name, target in parser.items(group)}


def write_script(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o755)


def unpack(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(SITE)
    for libraries in [*SITE.glob("*.data/purelib"), *SITE.glob("*.data/platlib")]:
        shutil.copytree(libraries, SITE, dirs_exist_ok=True)
    first_line = f"#!{sys.executable}"
    for script in SITE.glob("*.data/scripts/*"):
        content = script.read_bytes()
        if content.startswith(b"#!python"):
            content = first_line.encode() + content[content.find(b"\n") :]
        (SITE / "bin" / script.name).write_bytes(content)
        (SITE / "bin" / script.name).chmod(0o755)
    for dist_info in SITE.glob("*.dist-info"):
        for name, target in script_entry_points(dist_info).items():
            module, _, function = (part.strip() for part in target.partition("[")[0].partition(":"))
            start = f"import sys\nfrom {module} import {function.partition('.')[0]}\n"
            call = f"if __name__ == '__main__':\n    sys.exit({function}())\n"
            write_script(SITE / "bin" / name, f"{first_line}\n{start}{call}")


def build_all() -> None:
    (SITE / "bin").mkdir(parents=True)
    for project in json.loads(PROJECTS.read_text()):
        with tempfile.TemporaryDirectory() as folder:
            unpack(Path(folder, ask_backend(project, "build", Path(folder))))


def build_quietly() -> int:
    """A build's chatter would crowd out the tests' output, so it shows only when the build fails."""
    with tempfile.TemporaryFile() as log:
        shown = os.dup(2)
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
        try:
            build_all()
        except (subprocess.CalledProcessError, OSError) as error:
            log.seek(0)
            with os.fdopen(shown, "wb", closefd=False) as output:
                shutil.copyfileobj(log, output)
                if isinstance(error, OSError):
                    output.write(f"{error}\n".encode())
            return 1
        finally:
            os.dup2(shown, 2)
    return 0


if __name__ == "__main__":
    if len(sys.argv) > 1:
        action, project_json, answer_folder = sys.argv[1:]
        answer_as_backend(action, json.loads(project_json), answer_folder)
    else:
        sys.exit(build_quietly())
