"""Installs a Python project's dependencies and build tools, and leaves the project itself out."""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote, urlparse

from python_build import (  # type: ignore[import-not-found]
    ENV,
    PROJECTS,
    ROOT,
    SITE,
    ask_backend,
    script_entry_points,
    write_script,
)

KIT = Path(os.environ["FORGEAI_KIT"])
REQUEST = json.loads((KIT / "request.json").read_text())
VENV = ENV / "venv"
IMAGE_SITES = ENV / "image-sites.json"


def tell(name: str, text: str) -> None:
    with (KIT / "facts").open("a") as facts:
        facts.write(f"{name} {text}\n")


def give_up(problem: str) -> NoReturn:
    tell("problem", problem)
    sys.exit(1)


def site_of(folder: Path) -> Path:
    return next(folder.glob("lib/*/site-packages"))


def make_venv(folder: Path) -> None:
    """It sees the image's packages, pip among them, even where those are in a venv of their own."""
    venv.create(folder, symlinks=True)
    lines = [f"import site; site.addsitedir({path!r})\n" for path in json.loads(IMAGE_SITES.read_text())]
    (site_of(folder) / "zz-forgeai-image.pth").write_text("".join(lines))


def can_import(folder: Path, module: str) -> bool:
    code = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({module!r}))"
    return subprocess.call([str(folder / "bin" / "python"), "-I", "-c", code]) == 0


def pip_install(folder: Path, *arguments: str, versioned: bool = False) -> None:
    if not REQUEST["network"]:
        return
    python = str(folder / "bin" / "python")
    if not can_import(folder, "pip") and subprocess.call([python, "-I", "-m", "ensurepip"]):
        give_up("The sandbox image has no pip. Add python3-pip to it, or unset FORGEAI_SANDBOX_IMAGE.")
    # The project's version must not become that of a dependency which is built from source.
    variables = {k: v for k, v in os.environ.items() if versioned or not re.search("SCM.*VERSION|_BYPASS", k)}
    command = [python, "-I", "-m", "pip", "install", "--progress-bar=off", *arguments]
    subprocess.run(command, env=variables, check=True)


def add_command(name: str, module: str) -> None:
    """The image's own command would start the image's Python, outside the environment."""
    if not (VENV / "bin" / name).exists():
        run = f"if __name__ == '__main__':\n    runpy.run_module({module!r}, run_name='__main__')\n"
        write_script(VENV / "bin" / name, f"#!{VENV / 'bin' / 'python'}\nimport runpy\n{run}")


def create() -> None:
    sites = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    IMAGE_SITES.write_text(json.dumps(sites))
    make_venv(VENV)
    if not importlib.util.find_spec("pip") and importlib.util.find_spec("ensurepip"):
        subprocess.call([str(VENV / "bin" / "python"), "-I", "-m", "ensurepip"])
    add_command("pip", "pip")
    add_command("pip3", "pip")


def build_system(folder: Path) -> dict[str, Any]:
    legacy = {"requires": ["setuptools", "wheel"], "build-backend": "setuptools.build_meta:__legacy__"}
    if not (folder / "pyproject.toml").is_file():
        return legacy
    toml = importlib.import_module("tomllib" if importlib.util.find_spec("tomllib") else "pip._vendor.tomli")
    return {**legacy, **toml.loads((folder / "pyproject.toml").read_text("utf-8")).get("build-system", {})}


def prepare_build(folder: str, projects: list[dict[str, Any]]) -> Path:
    """Sets the folder's build tools aside, proves them by building its wheel, and adds it to `projects`."""
    system = build_system(ROOT / folder)
    tools = Path(tempfile.mkdtemp(prefix="build-", dir=ENV))
    project = {
        "folder": folder,
        "tools": tools.name,
        "backend": system["build-backend"],
        "backend_path": system.get("backend-path", []),
    }
    make_venv(tools)
    if system["requires"]:
        # The image's copies may satisfy a loose requirement and still be too old for the project.
        pip_install(tools, "--ignore-installed", "--", *system["requires"])
    out = Path(tempfile.mkdtemp())
    if REQUEST["network"] and (more := ask_backend(project, "requires", out)):
        pip_install(tools, "--", *more)
    wheel: Path = out / ask_backend(project, "build", out)
    projects.append(project)
    return wheel


def prepare_root(projects: list[dict[str, Any]]) -> Path | None:
    if REQUEST["build"] == "no":
        return None
    try:
        return prepare_build(".", projects)
    except (subprocess.CalledProcessError, ValueError):
        compiled = any(path.suffix in (".c", ".cpp", ".pyx", ".rs") for path in ROOT.rglob("*"))
        if REQUEST["build"] == "yes" and REQUEST["network"]:
            raise
    parts = " Its compiled parts, if they are needed, are missing." if compiled else ""
    tell("note", f"The base could not be built as a package, so tests import it from its folders.{parts}")
    return None


def install_detected(wheel: Path | None) -> None:
    # One call each: files with hashes, or that name the project itself, do not mix with other requirements.
    for name in REQUEST["requirement_files"]:
        names_itself = re.search(r"(?m)^(-e *)?\.", (ROOT / name).read_text(errors="replace"))
        pip_install(VENV, "-r", name, versioned=bool(names_itself))
    extras = f"[{','.join(REQUEST['extras'])}]" if REQUEST["extras"] else ""
    own = [f"{wheel}{extras}"] if wheel else REQUEST["dependencies"]
    wanted = [*own, *REQUEST["requirements"]]
    if not REQUEST["network"] and (wanted or REQUEST["requirement_files"]):
        tell("note", "Installs have no network, so the tests had only the packages in the image.")
    if wanted := [*wanted, *(["pytest"] if REQUEST["pytest"] else [])]:
        pip_install(VENV, "--", *wanted)


def local_folder(dist_info: Path) -> str | None:
    """The repository's folder that a distribution was installed from, if any."""
    origin = json.loads(metadata.PathDistribution(dist_info).read_text("direct_url.json") or "{}")
    path = Path(unquote(urlparse(origin.get("url", "")).path))
    return str(path.relative_to(ROOT)) if "dir_info" in origin and ROOT in (path, *path.parents) else None


def uninstall(dist_info: Path) -> None:
    """Leaves only entry point scripts, which hold none of the project's code."""
    site, scripts = dist_info.parent, script_entry_points(dist_info)
    for file in metadata.PathDistribution(dist_info).files or ():
        path = Path(os.path.normpath(site / file))
        if VENV in path.parents and not (path.parent == VENV / "bin" and path.name in scripts):
            path.unlink(missing_ok=True)
    shutil.rmtree(dist_info, ignore_errors=True)
    # An empty folder would still import, as a namespace package.
    for folder, _, _ in os.walk(site, topdown=False):
        if not any(Path(folder).iterdir()):
            Path(folder).rmdir()


def remove_egg(egg: Path) -> None:
    """What `setup.py install` leaves, with no list of its files."""
    names = egg / "top_level.txt"
    for name in filter(str.isidentifier, names.read_text().split() if names.is_file() else ()):
        shutil.rmtree(egg.parent / name, ignore_errors=True)
        for module in egg.parent.glob(f"{name}.*"):
            module.unlink()
    shutil.rmtree(egg) if egg.is_dir() else egg.unlink()


def name_of(file: Path) -> str:
    return re.sub(r"[_.]+", "_", file.name.partition("-")[0]).lower()


def refuse_copies_elsewhere() -> None:
    """Only our own venv gets each tree's build, so a copy in another would hide every change."""
    for dist_info in ROOT.glob("*/lib/python*/site-packages/*.dist-info"):
        if local_folder(dist_info) and '"editable"' not in (dist_info / "direct_url.json").read_text():
            give_up(
                "The install command copies the project into a venv of its own, where tests would never see "
                "a change. Use `pip install -e`, or install into the venv that is already active."
            )


def complete() -> None:
    refuse_copies_elsewhere()
    projects: list[dict[str, Any]] = []
    before_build = set(ROOT.rglob("*"))
    wheel = prepare_root(projects)
    if not REQUEST["configured"]:
        install_detected(wheel)
    elif REQUEST["pytest"] and not can_import(VENV, "pytest"):
        pip_install(VENV, "pytest")

    site = site_of(VENV)
    for dist_info in sorted(site.glob("*.dist-info")):
        folder = local_folder(dist_info)
        if folder and folder != ".":
            prepare_build(folder, projects)
        if folder or (wheel and name_of(dist_info) == name_of(wheel)):
            uninstall(dist_info)
    for egg in [*site.glob("*.egg"), *site.glob("*.egg-info")]:
        if wheel and name_of(egg) == name_of(wheel):
            remove_egg(egg)
    # Each test run's own build makes these again.
    for path in set(ROOT.rglob("*")) - before_build:
        if not path.is_dir():
            path.unlink()
    for project in projects:
        for copy in [
            *(ROOT / project["folder"]).glob("build/lib*"),
            *(ROOT / project["folder"]).glob("build/temp*"),
        ]:
            shutil.rmtree(copy, ignore_errors=True)

    if projects:
        PROJECTS.write_text(json.dumps(projects))
    folders = [SITE.name, *([] if wheel else [f"{ROOT.name}/src"])]
    work = f"os.environ.get('FORGEAI_WORK', {str(SITE.parent)!r})"
    lines = [f"import os, site; site.addsitedir(os.path.join({work}, {folder!r}))\n" for folder in folders]
    (site / "00-forgeai-project.pth").write_text("".join(lines))

    if can_import(VENV, "pytest"):
        add_command("pytest", "pytest")
    elif REQUEST["pytest"] and not (wheel and name_of(wheel) == "pytest"):
        give_up(
            "pytest is not in the sandbox image, and installs have no network. Set FORGEAI_SANDBOX_IMAGE to "
            "an image that has pytest, or set FORGEAI_SANDBOX_INSTALL_NETWORK=true."
        )


if __name__ == "__main__":
    try:
        {"create": create, "complete": complete}[sys.argv[1]]()
    except subprocess.CalledProcessError:
        # The program has said why, and a traceback of ours would push that out of sight.
        sys.exit(1)
