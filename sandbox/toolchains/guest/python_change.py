"""Gives a change its own dependencies: a copy of the base's environment, with wheels added.

It runs on the base's Python. `download` has the network and runs nothing that it fetches for the change.
`install` has none.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterable
from importlib import import_module, metadata
from pathlib import Path

from python_locks import PYPI, pins, read_toml, without_mirror  # type: ignore[import-not-found]
from python_tools import (  # type: ignore[import-not-found]
    ENV,
    KIT,
    REQUEST,
    VENV,
    find_uv,
    give_up,
    install,
    listing,
    name_in,
    site_of,
    tell,
    versions_in,
    warm_pytest,
)

Requirement = import_module("pip._vendor.packaging.requirements").Requirement
PARENT = Path(os.environ["FORGEAI_PARENT"])
WHEELS = ENV / "wheels"
# Runs a module or script that can start no program, and so no package's build, whatever its options miss.
NO_PROGRAMS = """\
import runpy, sys
def refuse(event, arguments):
    if event in ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork"):
        raise PermissionError("a change's dependencies are never built while the network is there")
sys.addaudithook(refuse)
del sys.argv[0]
(runpy.run_path if sys.argv[0].endswith(".py") else runpy.run_module)(sys.argv[0], run_name="__main__")
"""
UNRESOLVED = (
    "The change's dependencies could not be resolved. Read the output, and check their names and versions. "
    "Each new package needs a wheel, because building one from source would run its code with the network."
)


def pip(folder: Path, *arguments: str) -> None:
    """In an empty folder, where no name can be taken for a path."""
    command = [str(folder / "bin" / "python"), "-I", "-c", NO_PROGRAMS, "pip", *arguments]
    subprocess.run(command, cwd=tempfile.mkdtemp(), check=True)


def applies(text: str, extras: Iterable[str] = ()) -> bool:
    marker = Requirement(text).marker
    return not marker or any(marker.evaluate({"extra": extra}) for extra in ("", *extras))


def installed() -> dict[str, str]:
    """The image's packages too."""
    found = reversed([one.metadata for one in metadata.distributions()])
    return {name_in(one["Name"] or ""): one["Version"] for one in found}


def missing(folder: Path, wanted: list[str], constraints: list[str]) -> list[str]:
    """The versions that pip would add to the environment. What is there stays, if it can."""
    if not wanted:
        return []
    report = Path(tempfile.mkdtemp(), "report.json")
    options = ["--dry-run", "--only-binary=:all:", "--progress-bar=off", "--report", str(report)]
    pip(folder, "install", *options, *REQUEST["options"], "-c", listing(constraints), "--", *wanted)
    found = json.loads(report.read_text("utf-8"))["install"]
    if direct := [item["metadata"]["name"] for item in found if item["is_direct"]]:
        give_up(f"A new dependency needs {direct[0]} from a URL, which a change cannot add. Use another.")
    return [f"{item['metadata']['name']}=={item['metadata']['version']}" for item in found]


def fetch(folder: Path, lines: list[str], *options: str) -> None:
    if lines:
        only = ["--no-deps", "--only-binary=:all:", "--progress-bar=off", *REQUEST["options"], *options]
        pip(PARENT / "venv", "download", *only, "-d", str(WHEELS / folder.name), "-r", listing(lines))


def lock_with_uv() -> set[str]:
    """Fetches what the new lock file adds, by its hashes. Returns every name that the lock installs."""
    uv = find_uv(REQUEST["uv"]) or give_up("uv could not be downloaded, so uv.lock cannot be updated.")
    lock = Path(REQUEST["lock"] or "uv.lock")
    old = lock.read_text("utf-8") if lock.exists() else ""
    upgrades = [f"--upgrade-package={pin}" for pin in REQUEST["upgrades"]]
    subprocess.run([uv, "lock", "--no-build", *upgrades], check=True)
    chosen = [
        *(f"--extra={name}" for name in REQUEST["extras"]),
        *(f"--group={n}" for n in REQUEST["groups"]),
    ]
    chosen += ["--all-packages"] if REQUEST["whole_workspace"] else []
    # Frozen is right only because the lock file was made a moment ago.
    exported = subprocess.check_output([uv, "export", "--frozen", "--no-default-groups", *chosen], text=True)
    lines = re.findall(r"(?m)^(([\w.-]+)==([^\s;]+).*?)((?: +--hash\S+)*) *$", exported.replace("\\\n", ""))
    have, mirror = installed(), os.environ.get("UV_DEFAULT_INDEX", "")
    lines = [line for line in lines if applies(line[0])]
    new = lock.read_text("utf-8") if lock.exists() else ""
    indexes = set(re.findall(r'registry = "(http[^"]+)"', new)) - {PYPI, mirror, mirror.rstrip("/")}
    needed = [pin + hashes for pin, name, version, hashes in lines if have.get(name_in(name)) != version]
    fetch(VENV, needed, *(f"--extra-index-url={url}" for url in sorted(indexes)))
    lock.write_text(without_mirror(new, old, mirror), "utf-8")
    return {name_in(name) for _, name, _, _ in lines}


def lock_with_poetry() -> list[str]:
    """With the series of Poetry that wrote the file, so that its format stays."""
    lock, tools = Path(REQUEST["lock"]), Path(tempfile.mkdtemp())
    wrote = re.search(r"generated by Poetry (\d+)\.", lock.read_text("utf-8")[:200])
    venv.create(tools, symlinks=True)
    wanted = "poetry>=2,<3" if wrote and wrote[1] != "1" else "poetry>=1.8,<2"
    if uv := find_uv():
        subprocess.run([uv, "pip", "install", "-q", "--no-config", "-p", str(tools), wanted], check=True)
    else:
        subprocess.run(
            [sys.executable, "-m", "pip", "--python", str(tools), "install", "-q", wanted], check=True
        )
    script = [str(KIT / "python_relock_poetry.py"), *REQUEST["upgrades"]]
    variables = {**os.environ, "POETRY_KEYRING_ENABLED": "false"}
    subprocess.run(
        [str(tools / "bin" / "python"), "-I", "-c", NO_PROGRAMS, *script], env=variables, check=True
    )
    return list(pins(read_toml(lock)))


def projects_in(folder: Path) -> list[dict[str, str]]:
    return json.loads((folder / "projects.json").read_text()) if (folder / "projects.json").exists() else []


def download() -> None:
    for path, text in REQUEST["pyprojects"].items():
        Path(path).write_text(text, "utf-8")
    have = installed()
    # An install command may have left out some of what the base declares.
    wanted = [text for text in REQUEST["wanted"] if text not in REQUEST["before"] or name_in(text) in have]
    if REQUEST["manager"] == "uv":
        locked = lock_with_uv()
        declared = "".join(REQUEST["pyprojects"].values()).lower()
        wanted = [
            text
            for text in wanted
            if text not in REQUEST["before"] and name_in(text) not in locked and name_in(text) not in declared
        ]
        added = [pin for pin in missing(PARENT / "venv", wanted, []) if name_in(pin) not in locked]
    else:
        constraints = [*REQUEST["constraints"], *(lock_with_poetry() if REQUEST["lock"] else ())]
        added = missing(PARENT / "venv", wanted, constraints)
    fetch(VENV, added)
    for project in projects_in(PARENT):
        tools = PARENT / project["tools"]
        fetch(tools, missing(tools, REQUEST["tools"].get(project["folder"], []), []))


def needed_by(requirements: Iterable[str]) -> set[str]:
    """The names, with all that those need in turn."""
    found = {
        name_in(one.metadata["Name"] or ""): one for one in metadata.distributions(path=[str(site_of(VENV))])
    }
    waiting, seen = [text for text in requirements if applies(text)], set()
    for text in waiting:
        name, extras = name_in(text), frozenset(Requirement(text).extras)
        if (name, extras) not in seen and name in found:
            seen.add((name, extras))
            waiting += (other for other in found[name].requires or () if applies(other, extras))
    return {name for name, _ in seen}


def remove_dropped() -> None:
    """Code that still imports a dependency which the change drops must fail here, as it would for others."""
    dropped = needed_by(set(REQUEST["before"]) - set(REQUEST["wanted"])) if REQUEST["removes"] else set()
    if dropped:
        others = versions_in(site_of(VENV)).keys() - dropped
        if unused := dropped - needed_by([*REQUEST["wanted"], *others, "pytest", "pip"]):
            pip(VENV, "uninstall", "-y", *sorted(unused))


def copy_parent() -> None:
    parts = [str(path) for path in PARENT.iterdir() if path.name not in ("kept.tar", "tmp")]
    subprocess.run(["cp", "-pRP", *parts, str(ENV)], check=True)
    if (PARENT / "kept.tar").stat().st_size:
        subprocess.run(["tar", "-xf", str(PARENT / "kept.tar"), "-C", os.environ["FORGEAI_WORK"]], check=True)
    for script in ENV.glob("*/bin/*"):
        # Without containers, each environment has a path of its own.
        if script.is_file() and not script.is_symlink() and script.stat().st_size < 10_000:
            script.write_bytes(script.read_bytes().replace(bytes(PARENT), bytes(ENV)))


def install_offline() -> None:
    copy_parent()
    projects, backends = projects_in(ENV), json.loads((KIT / "backends.json").read_text())
    folders = [VENV, *(ENV / project["tools"] for project in projects)]
    for folder in folders:
        if wheels := sorted(map(str, (WHEELS / folder.name).glob("*.whl"))):
            install(folder, "--no-deps", *wheels, uv=None)
    remove_dropped()
    shutil.rmtree(WHEELS, ignore_errors=True)
    if backends and projects:
        shutil.rmtree(ENV / "prebuilt", ignore_errors=True)
        changed = [{**project, **backends.get(project["folder"], {})} for project in projects]
        (ENV / "projects.json").write_text(json.dumps(changed))
    if backends.keys() - {project["folder"] for project in projects}:
        tell("note", "The base is not built as a package, so the change's build settings were not used.")
    lines, image = [], installed()
    for folder in folders:
        before, after = (versions_in(site_of(one)) for one in (PARENT / folder.name, folder))
        if folder == VENV:
            before = {name: before.get(name) or image.get(name) for name in {*before, *after}}
        label = "" if folder == VENV else "(build)"
        for side, versions in (("before", before), ("after", after)):
            lines += [f"{side} {name}{label} {version}\n" for name, version in versions.items() if version]
    warm_pytest()
    (KIT / "report").write_text("".join(lines))


if __name__ == "__main__":
    try:
        {"download": download, "install": install_offline}[sys.argv[1]]()
    except subprocess.CalledProcessError:
        give_up(UNRESOLVED) if sys.argv[1] == "download" else sys.exit(1)
