"""Builds the project from the files at hand, offline, with the tools that the install set aside.

The environment holds no copy of the project's code. A build makes an editable wheel and unpacks it into a
folder that the environment's Python reads, so compiled parts, metadata and scripts are this tree's own.
Each build records what it read. Where that is all of pure Python and unchanged, its result is used again.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

ENV = Path(os.environ["FORGEAI_ENV"])
ROOT = Path(os.environ["FORGEAI_ROOT"])
PROJECT = Path(os.environ["FORGEAI_PROJECT"])
SITE = Path(os.environ["FORGEAI_WORK"], "site")
# The last build in this container, and the install's build of the base.
BUILT = SITE.with_name("built")
PREBUILT = ENV / "prebuilt"
PROJECTS = ENV / "projects.json"

# These read files through Python alone, where we see it.
WATCHABLE = ("setuptools.", "hatchling.", "flit_core.", "flit_scm", "poetry.core.", "pdm.backend")
QUERIES = re.compile(r"git|hg|uname|lsb_release")
COMPILERS = re.compile(r"(.*-)?(gcc|g\+\+|cc|c\+\+|clang|clang\+\+|ld|ar)(-\d+)?")
POINTERS = re.compile(r"[^/]*\.pth|_+editable[^/]*\.py|[^/]*\.dist-info/.*")


def ask_backend(project: dict[str, Any], action: str, folder: Path) -> Any:
    """Calls the build backend in the project's build environment. Its answer comes back in a file."""
    import subprocess

    tools = ENV / project["tools"] / "bin"
    subprocess.run(
        [str(tools / "python"), "-I", __file__, action, json.dumps(project), str(folder)],
        cwd=PROJECT / project["folder"],
        env={**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
        check=True,
    )
    return json.loads((folder / "answer").read_text())


def answer_as_backend(action: str, project: dict[str, Any], folder: str) -> None:
    import importlib
    from functools import reduce

    read: set[str] = set()
    programs: set[str] = set()

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
            read.add(re.sub(r"__pycache__/([^./]+)\.[^/]*$", r"\1.py", path))
        elif event in ("subprocess.Popen", "os.posix_spawn"):
            programs.add(os.fsdecode(arguments[0]).rpartition("/")[2])
        elif event in ("os.system", "os.exec", "os.fork", "os.spawn", "os.link", "os.symlink"):
            programs.add(event)

    sys.addaudithook(watch)
    sys.path[:0] = [str(Path(path).resolve()) for path in project["backend_path"]]
    module, _, attributes = project["backend"].partition(":")
    backend = reduce(getattr, filter(None, attributes.split(".")), importlib.import_module(module))
    kind = "editable" if hasattr(backend, "build_editable") else "wheel"
    if action == "requires":
        answer: object = getattr(backend, f"get_requires_for_build_{kind}", list)()
    else:
        wheel = getattr(backend, f"build_{kind}")(folder)
        programs.update(name for name in list(sys.modules) if name.startswith("multiprocessing.popen"))
        paths = {found for path in list(read) for found in (path, os.path.realpath(path))}
        inside = [os.path.relpath(path, ROOT) for path in paths if path.startswith(f"{ROOT}/")]
        answer = {"wheel": wheel, "read": inside, "programs": sorted(programs)}
    Path(folder, "answer").write_text(json.dumps(answer))


def script_entry_points(dist_info: Path) -> dict[str, str]:
    import configparser

    parser = configparser.RawConfigParser(delimiters=("=",), strict=False)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    parser.read(dist_info / "entry_points.txt", encoding="utf-8")
    groups = [group for group in ("console_scripts", "gui_scripts") if parser.has_section(group)]
    return {name: target for group in groups for name, target in parser.items(group)}


def write_script(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o755)


def unpack(wheel: Path) -> list[str]:
    """Returns the names that it holds."""
    import zipfile

    (SITE / "bin").mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(SITE)
    for libraries in [*SITE.glob("*.data/purelib"), *SITE.glob("*.data/platlib")]:
        shutil.copytree(libraries, SITE, dirs_exist_ok=True)
    first_line = f"#!{ENV / 'venv' / 'bin' / 'python'}"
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
    return archive.namelist()


def list_files(projects: list[dict[str, Any]]) -> set[str]:
    """The files in the projects' folders, from the repository's root, without what tools leave behind."""
    found: set[str] = set()
    for project in projects:
        for folder, folders, names in os.walk(PROJECT / project["folder"]):
            folders[:] = [
                name for name in folders if not name.endswith(("_cache", "__pycache__", ".egg-info"))
            ]
            prefix = f"{os.path.relpath(folder, ROOT)}/"
            found.update(names if prefix == "./" else (prefix + name for name in names))
    return found


def stamp(path: str) -> list[int]:
    try:
        status = os.lstat(f"{ROOT}/{path}")
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]


def digest(path: str) -> str:
    try:
        return hashlib.sha256((ROOT / path).read_bytes()).hexdigest()
    except OSError:
        return ""


def setting(paths: set[str], *, generates: bool) -> str:
    """All that a build may depend on without opening it, above all which files there are.

    A build finds packages, not their modules, unless it generates files, which may be an index of them.
    """

    def counts(path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if not name.endswith(".py") or name == "__init__.py":
            return True
        return not re.search(r"(^|/)tests?/", path) and (generates or f"{folder}/__init__.py" not in paths)

    known = [
        str(ROOT),
        str(ENV),
        os.environ.get("SETUPTOOLS_SCM_PRETEND_VERSION"),
        sorted(filter(counts, paths)),
    ]
    return hashlib.sha256(json.dumps(known).encode()).hexdigest()


class Build:
    """One build of all the projects, and the record of it."""

    def __init__(self, projects: list[dict[str, Any]]) -> None:
        self.projects = projects
        self.before = {path: stamp(path) for path in list_files(projects)}
        self.read: set[str] = set()
        # Whether we saw every module that it read, and every other file too.
        self.saw_modules = self.saw_all = True

    def add(self, project: dict[str, Any], folder: Path) -> Path:
        answer = ask_backend(project, "build", folder)
        names = unpack(folder / answer["wheel"])
        programs = [name for name in answer["programs"] if not QUERIES.fullmatch(name)]
        watchable = project["backend"].startswith(WATCHABLE) and not project["backend_path"]
        self.saw_modules &= watchable and all(map(POINTERS.fullmatch, names))
        self.saw_modules &= all(map(COMPILERS.fullmatch, programs))
        self.saw_all &= self.saw_modules and not programs
        self.read.update(path for path in answer["read"] if ".egg-info" not in path)
        return Path(folder, answer["wheel"])

    def record(self, *, whole: bool) -> dict[str, Any]:
        outputs = list_files(self.projects) - self.before.keys()
        untouched = all(stamp(path) == was for path, was in self.before.items())
        return {
            "reusable": whole and self.saw_all and untouched,
            "saw_modules": whole and self.saw_modules,
            "setting": setting(set(self.before), generates=bool(outputs)),
            "inputs": {path: digest(path) for path in self.read - outputs},
            "outputs": {path: [stamp(path), digest(path)] for path in outputs},
        }


def load(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "record.json").read_text()))
    except (OSError, ValueError):
        return {"reusable": False, "outputs": {}}


def holds_for(record: dict[str, Any], paths: set[str]) -> bool:
    return (
        record["reusable"]
        and record["setting"] == setting(paths, generates=bool(record["outputs"]))
        and all(digest(path) == was for path, was in record["inputs"].items())
    )


def remember(record: dict[str, Any], paths: set[str], *, whole: bool = True) -> None:
    """`unread` and `outputs` let the shell skip the next build without starting Python."""
    BUILT.mkdir(exist_ok=True)
    (BUILT / "record.json").write_text(json.dumps(record))
    (BUILT / "outputs").write_bytes(
        b"".join(os.fsencode(path) + b"\0" for path in [*record["outputs"], SITE])
    )
    modules = {path for path in paths if path.endswith(".py") and "\n" not in path and record["saw_modules"]}
    unread = modules - record["inputs"].keys() - record["outputs"].keys()
    if whole:
        (BUILT / "unread").write_bytes(b"".join(os.fsencode(path) + b"\n" for path in unread))


def save_prebuilt(record: dict[str, Any]) -> None:
    if record["reusable"]:
        shutil.copytree(SITE, PREBUILT / "site")
        for path in record["outputs"]:
            (PREBUILT / "outputs" / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / path, PREBUILT / "outputs" / path)
        (PREBUILT / "record.json").write_text(json.dumps(record))


def lay_out_prebuilt(record: dict[str, Any]) -> dict[str, Any]:
    shutil.copytree(PREBUILT / "site", SITE)
    for path in record["outputs"]:
        (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PREBUILT / "outputs" / path, ROOT / path)
    return {**record, "outputs": {path: [stamp(path), digest(path)] for path in record["outputs"]}}


def bring_up_to_date() -> int:
    projects = json.loads(PROJECTS.read_text())
    (BUILT / "unread").unlink(missing_ok=True)
    last = load(BUILT)
    # One that differs has been replaced by a file of the tree's.
    own = {path for path, was in last["outputs"].items() if [stamp(path), digest(path)] == was}
    paths = list_files(projects) - own
    if SITE.is_dir() and own == last["outputs"].keys() and holds_for(last, paths):
        remember(last, paths)
        return 0
    shutil.rmtree(BUILT, ignore_errors=True)
    shutil.rmtree(SITE, ignore_errors=True)
    for path in own:
        (ROOT / path).unlink(missing_ok=True)
    if holds_for(prebuilt := load(PREBUILT), paths):
        remember(lay_out_prebuilt(prebuilt), paths)
        return 0
    build = Build(projects)
    whole = build_quietly(build)
    remember(build.record(whole=whole), paths, whole=whole)
    return int(not whole)


def build_quietly(build: Build) -> bool:
    """A build's chatter would crowd out the tests' output, so it shows only when the build fails."""
    import subprocess
    import tempfile

    with tempfile.TemporaryFile() as log:
        shown = os.dup(2)
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
        try:
            for project in build.projects:
                with tempfile.TemporaryDirectory() as folder:
                    build.add(project, Path(folder))
        except (subprocess.CalledProcessError, OSError) as error:
            log.seek(0)
            with os.fdopen(shown, "wb", closefd=False) as output:
                shutil.copyfileobj(log, output)
                if isinstance(error, OSError):
                    output.write(f"{error}\n".encode())
            return False
        finally:
            os.dup2(shown, 2)
    return True


if __name__ == "__main__":
    if len(sys.argv) > 1:
        action, project_json, answer_folder = sys.argv[1:]
        answer_as_backend(action, json.loads(project_json), answer_folder)
    else:
        sys.exit(bring_up_to_date())
