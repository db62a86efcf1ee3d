"""Installs a Python project's dependencies and build tools, and leaves the project itself out."""

from __future__ import annotations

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
from typing import Any
from urllib.parse import unquote, urlparse

from python_build import (  # type: ignore[import-not-found]
    PROJECT,
    PROJECTS,
    ROOT,
    SITE,
    Build,
    ask_backend,
    save_prebuilt,
    script_entry_points,
    write_script,
)
from python_locks import pins, read_toml  # type: ignore[import-not-found]
from python_tools import (  # type: ignore[import-not-found]
    ENV,
    IMAGE_SITES,
    REQUEST,
    VENV,
    can_import,
    compile_packages,
    find_uv,
    give_up,
    install,
    listing,
    name_in,
    site_of,
    tell,
    uv_sees_what_pip_sees,
    versions_in,
    warm_pytest,
)

OWN_PIP = ENV / "pip"


def choose_uv() -> str | None:
    if not REQUEST["network"]:
        return None
    if REQUEST["manager"] == "uv" or uv_sees_what_pip_sees():
        return find_uv(tool_table("uv").get("required-version", ""))  # type: ignore[no-any-return]
    return None


def pip_install(folder: Path, *arguments: str, **options: bool) -> None:
    # pip would compile every file, one at a time. compile_packages() does that better, and once.
    install(folder, "--no-compile", *arguments, uv=choose_uv(), **options)


def tool_table(name: str) -> dict[str, Any]:
    try:
        return dict(read_toml(PROJECT / "pyproject.toml")["tool"][name])
    except (ValueError, KeyError, TypeError):
        return {}


def make_venv(folder: Path) -> None:
    """It sees the image's packages, pip among them, even where those are in a venv of their own."""
    venv.create(folder, symlinks=True)
    lines = [f"import site; site.addsitedir({path!r})\n" for path in json.loads(IMAGE_SITES.read_text())]
    # Relative, because a change's download finds this environment at another path.
    lines.append(f"{os.path.relpath(OWN_PIP, site_of(folder))}\n")
    (site_of(folder) / "zz-forgeai-image.pth").write_text("".join(lines))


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
    if not importlib.util.find_spec("pip") and not can_import(VENV, "pip") and (uv := choose_uv()):
        # A change's dependencies need it. The base may not, so a failure is left to whatever does.
        subprocess.call([uv, "pip", "install", "--no-config", "--target", str(OWN_PIP), "pip"])
    add_command("pip", "pip")
    add_command("pip3", "pip")
    if tools := sorted({name for name in REQUEST["tools"] if not shutil.which(name) and REQUEST["network"]}):
        # For a configured command. Kept apart, since both remove from a venv what its project does not list.
        make_venv(ENV / "tools")
        pip_install(ENV / "tools", *tools)
        for name in tools:
            (VENV / "bin" / name).symlink_to(f"../../tools/bin/{name}")


def build_system(folder: Path) -> dict[str, Any]:
    legacy = {"requires": ["setuptools", "wheel"], "build-backend": "setuptools.build_meta:__legacy__"}
    return {**legacy, **read_toml(folder / "pyproject.toml").get("build-system", {})}


def prepare_build(folder: str, build: Any) -> Path:
    """Sets the folder's build tools aside, proves them by building its wheel, and adds it to the build."""
    system = build_system(PROJECT / folder)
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
        pip_install(tools, "--", *system["requires"], over_image=True)
    out = Path(tempfile.mkdtemp())
    if REQUEST["network"] and (more := ask_backend(project, "requires", out)):
        pip_install(tools, "--", *more)
    wheel: Path = build.add(project, out)
    build.projects.append({**project, "name": name_in(wheel.name.partition("-")[0])})
    return wheel


def prepare_root(build: Any) -> Path | None:
    if REQUEST["build"] == "no":
        return None
    try:
        return prepare_build(".", build)
    except (subprocess.CalledProcessError, ValueError):
        compiled = any(path.suffix in (".c", ".cpp", ".pyx", ".rs") for path in PROJECT.rglob("*"))
        if REQUEST["build"] == "yes" and REQUEST["network"]:
            raise
    parts = " Its compiled parts, if they are needed, are missing." if compiled else ""
    tell("note", f"The base could not be built as a package, so tests import it from its folders.{parts}")
    return None


def sync_with_uv(uv: str) -> None:
    """Never frozen: that would install an old version, silently, where the lock file is out of date."""
    lock, project = Path(REQUEST["lock"] or "uv.lock"), read_toml(PROJECT / "pyproject.toml")
    locked = set(pins(read_toml(lock)))
    declared = set(map(name_in, project.get("project", {}).get("optional-dependencies", ())))
    options = [f"--extra={name}" for name in REQUEST["extras"] if name in declared]
    options += ["--no-default-groups", *(f"--group={name}" for name in REQUEST["groups"])]
    options += ["--all-packages"] if "workspace" in tool_table("uv") else ["--no-install-project"]
    subprocess.run([uv, "sync", "--inexact", *options], check=True)
    if REQUEST["lock"] and (moved := sorted(set(pins(read_toml(lock))) - locked)):
        tell("note", f"The base's {lock.name} is out of date, so the install chose {', '.join(moved[:5])}.")


def install_wanted(wanted: list[str]) -> None:
    """Poetry itself is not used: it would not follow a mirror."""
    sources = [source for source in tool_table("poetry").get("source", ()) if "url" in source]
    options = [f"--extra-index-url={source['url']}" for source in sources]
    if lock := REQUEST["network"] and REQUEST["lock"]:
        locked = read_toml(Path(lock))
        wanted = [at_locked_commit(text, locked) for text in wanted]
        try:
            return pip_install(VENV, *options, "-c", listing(pins(locked)), "--", *wanted)
        except subprocess.CalledProcessError:
            tell("note", f"The versions in the base's {lock} could not be installed, so the newest were.")
    return pip_install(VENV, *options, "--", *wanted)


def at_locked_commit(text: str, lock: dict[str, Any]) -> str:
    for package in lock.get("package", ()):
        commit = package.get("source", {}).get("resolved_reference")
        if commit and name_in(package["name"]) == name_in(text):
            return re.sub(r"(git\+\w+://[^/]+/[^@#\s]+)(@[^#\s]+)?", rf"\1@{commit}", text)
    return text


def install_detected(wheel: Path | None) -> None:
    synced = REQUEST["manager"] == "uv" and (uv := choose_uv())
    if synced:
        sync_with_uv(str(uv))
    # One call each: files with hashes, or that name the project itself, do not mix with other requirements.
    for name in REQUEST["requirement_files"]:
        names_a_folder = re.search(r"(?m)^(-e *)?\.", (PROJECT / name).read_text(errors="replace"))
        pip_install(VENV, "-r", name, versioned=bool(names_a_folder))
    extras = f"[{','.join(REQUEST['extras'])}]" if REQUEST["extras"] else ""
    own = [f"{wheel}{extras}"] if wheel and REQUEST["manager"] == "pip" else REQUEST["dependencies"]
    wanted = [*own, *REQUEST["requirements"]]
    if not REQUEST["network"] and (wanted or REQUEST["requirement_files"]):
        tell("note", "Installs have no network, so the tests had only the packages in the image.")
    wanted += ["pytest"] if REQUEST["pytest"] else []
    if synced:
        wanted = [text for text in wanted if name_in(text) not in versions_in(site_of(VENV))]
    if wanted:
        install_wanted(wanted)


def offer_pytest() -> None:
    """For a script that may call it. Nothing shows that it does, so the install does not depend on it."""
    locked = pins(read_toml(Path(REQUEST["lock"]))) if REQUEST["lock"] else []
    try:
        pip_install(VENV, "-c", listing(locked), "pytest")
    except (subprocess.CalledProcessError, SystemExit):
        tell("note", "pytest could not be installed. If the tests need it, list it as a test dependency.")


def local_folder(dist_info: Path) -> str | None:
    """The repository's folder that a distribution was installed from, if any."""
    origin = json.loads(metadata.PathDistribution(dist_info).read_text("direct_url.json") or "{}")
    path = Path(os.path.normpath(unquote(urlparse(origin.get("url", "")).path)))
    return os.path.relpath(path, PROJECT) if "dir_info" in origin and ROOT in (path, *path.parents) else None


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
    origins = "site-packages/*.dist-info/direct_url.json"
    for origin in [*ROOT.rglob(origins), *Path.home().rglob(origins)]:
        cached = Path.home() / ".cache" in origin.parents
        if not cached and local_folder(origin.parent) and '"editable"' not in origin.read_text():
            give_up(
                "The install command copies the project into a venv of its own, where tests would never see "
                "a change. Use `pip install -e`, or install into the venv that is already active."
            )


def remove_new_files(before: set[Path]) -> None:
    """Each test run's own build makes them again."""
    for path in set(ROOT.rglob("*")) - before:
        if not path.is_dir():
            path.unlink()
    for empty in [path for path in ROOT.rglob("*.egg-info") if path not in before]:
        shutil.rmtree(empty, ignore_errors=True)


def build_together(projects: list[dict[str, Any]]) -> Any:
    """As a test run would, so that the record is of the same files."""
    shutil.rmtree(SITE, ignore_errors=True)
    build = Build(projects)
    for project in projects:
        build.add(project, Path(tempfile.mkdtemp()))
    return build.record(whole=True)


def complete() -> None:
    refuse_copies_elsewhere()
    before_build = set(ROOT.rglob("*"))
    build = Build([{"folder": "."}])
    projects = build.projects = []
    wheel = prepare_root(build)
    record = build.record(whole=True) if wheel else None
    if not REQUEST["configured"]:
        install_detected(wheel)
    elif REQUEST["pytest"] and not can_import(VENV, "pytest"):
        pip_install(VENV, "pytest")
    if REQUEST.get("offer_pytest") and not can_import(VENV, "pytest"):
        offer_pytest()

    site = site_of(VENV)
    for dist_info in sorted(site.glob("*.dist-info")):
        folder = local_folder(dist_info)
        if folder and folder != ".":
            prepare_build(folder, build)
        if folder or (wheel and name_of(dist_info) == name_of(wheel)):
            uninstall(dist_info)
    for egg in [*site.glob("*.egg"), *site.glob("*.egg-info")]:
        if wheel and name_of(egg) == name_of(wheel):
            remove_egg(egg)
    if len(projects) > 1 or (projects and not record):
        remove_new_files(before_build)
        record = build_together(projects)
    if record:
        save_prebuilt(record)
    remove_new_files(before_build)
    for project in projects:
        for copy in [
            *(PROJECT / project["folder"]).glob("build/lib*"),
            *(PROJECT / project["folder"]).glob("build/temp*"),
        ]:
            shutil.rmtree(copy, ignore_errors=True)

    if projects:
        PROJECTS.write_text(json.dumps(projects))
    folders = [SITE.name, *([] if wheel else [os.path.relpath(PROJECT / "src", SITE.parent)])]
    work = f"os.environ.get('FORGEAI_WORK', {str(SITE.parent)!r})"
    lines = [f"import os, site; site.addsitedir(os.path.join({work}, {folder!r}))\n" for folder in folders]
    (site / "00-forgeai-project.pth").write_text("".join(lines))

    compile_packages()
    if can_import(VENV, "pytest"):
        add_command("pytest", "pytest")
        warm_pytest()
    elif REQUEST["unittest_start"]:
        (ENV / "no-pytest").touch()
        tell("note", "The image has no pytest, so unittest ran the tests. It finds only TestCase classes.")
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
