"""Drives uv, where it can be had and sees what pip would see, and otherwise pip."""

from __future__ import annotations

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from http.client import HTTPException
from pathlib import Path
from typing import NoReturn
from urllib.parse import urljoin
from urllib.request import Request, urlopen

KIT = Path(os.environ["FORGEAI_KIT"])
ENV = Path(os.environ["FORGEAI_ENV"])
VENV = ENV / "venv"
IMAGE_SITES = ENV / "image-sites.json"
REQUEST = json.loads((KIT / "request.json").read_text())
NO_PIP = "The sandbox image has no pip. Add python3-pip to it, or unset FORGEAI_SANDBOX_IMAGE."
_BARE_IMAGE = {"pip", "setuptools", "wheel", "uv", "packaging", "mercurial"}
_ONLY_PIP_READS = ("PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_CONSTRAINT", "PIP_CONFIG_FILE", "PIP_PRE")


def tell(name: str, text: str) -> None:
    with (KIT / "facts").open("a") as facts:
        facts.write(f"{name} {text}\n")


def give_up(problem: str) -> NoReturn:
    tell("problem", problem)
    sys.exit(1)


def site_of(folder: Path) -> Path:
    return next(folder.glob("lib/*/site-packages"))


def name_in(text: str) -> str:
    """The package that a requirement names."""
    return re.sub(r"[_.-]+", "-", re.split(r"[^\w.-]", text)[0]).lower()


def versions_in(site: Path) -> dict[str, str]:
    stems = (found.stem.partition("-") for found in site.glob("*.dist-info"))
    return {name_in(name): version for name, _, version in stems}


def can_import(folder: Path, module: str) -> bool:
    code = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({module!r}))"
    return subprocess.call([str(folder / "bin" / "python"), "-I", "-c", code]) == 0


def listing(lines: Sequence[str]) -> str:
    """The path of a new requirements file."""
    with tempfile.NamedTemporaryFile("w", suffix=".txt", delete=False) as file:
        file.write("".join(f"{line}\n" for line in lines))
    return file.name


def unpack_newest_uv(path: Path) -> str:
    """Its static build, straight from the index. pip takes seconds to weigh uv's thousands of files."""
    page = f"{os.environ.get('PIP_INDEX_URL', 'https://pypi.org/simple').rstrip('/')}/uv/"
    import ssl  # An image's Python may lack it.

    # Reading the certificates is slow, so both requests share them.
    trust = ssl.create_default_context()
    with urlopen(Request(page, headers={"Accept": "text/html"}), timeout=30, context=trust) as answer:
        links, page = answer.read().decode().split("<a "), answer.url
    wheel = rf"uv-(\d+)\.(\d+)\.(\d+)-py3-none-[\w.]*musllinux_1_1_{os.uname().machine}\.whl"
    pattern = re.compile(rf'href="([^"#]*{wheel})#sha256=(\w+)"')
    found = filter(None, (pattern.search(link) for link in links if "data-yanked" not in link))
    newest = max(found, key=lambda one: [int(number) for number in one.group(2, 3, 4)])
    with urlopen(urljoin(page, newest[1]), timeout=30, context=trust) as answer:
        content = answer.read()
    if hashlib.sha256(content).hexdigest() != newest[5]:
        raise ValueError("The download is damaged.")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        path.write_bytes(
            archive.read(next(name for name in archive.namelist() if name.endswith("/scripts/uv")))
        )
    path.chmod(0o755)
    return str(path)


@lru_cache(maxsize=None)  # noqa: UP033
def find_uv(versions: str = "") -> str | None:
    if not versions and (found := shutil.which("uv")):
        return found
    target = tempfile.mkdtemp()
    if not versions and sys.platform == "linux" and not Path("/etc/pip.conf").exists():
        with suppress(ImportError, OSError, ValueError, StopIteration, HTTPException, zipfile.BadZipFile):
            return unpack_newest_uv(Path(target, "uv"))
    wanted = f"uv=={versions}" if versions[:1].isdigit() else f"uv{versions}"
    options = ["-q", "--no-compile", "--no-deps", "--only-binary=:all:", "--retries=1", "--target", target]
    command = [sys.executable, "-I", "-m", "pip", "install", *options, "--", wanted]
    subprocess.call(command, stderr=subprocess.DEVNULL)
    return shutil.which("uv", path=f"{target}/bin")


def uv_sees_what_pip_sees() -> bool:
    """It reads none of pip's settings, and downloads again what the image has, which only pip can avoid."""
    sites = map(Path, json.loads(IMAGE_SITES.read_text()))
    packages = {name_in(found.name.partition("-")[0]) for site in sites for found in site.glob("*.*-info")}
    own_index = "PIP_INDEX_URL" in os.environ and "UV_DEFAULT_INDEX" not in os.environ
    configured = own_index or Path("/etc/pip.conf").exists() or any(map(os.environ.get, _ONLY_PIP_READS))
    return (packages <= _BARE_IMAGE or "pip" not in packages) and not configured


def unversioned() -> dict[str, str]:
    """The project's version must not become that of a dependency which is built from source."""
    return {name: value for name, value in os.environ.items() if not re.search("SCM.*VERSION|_BYPASS", name)}


def install(
    folder: Path, *arguments: str, uv: str | None, versioned: bool = False, over_image: bool = False
) -> None:
    """`over_image` installs also what the image has."""
    if not REQUEST["network"]:
        return
    python, variables = str(folder / "bin" / "python"), dict(os.environ) if versioned else unversioned()
    if uv:
        if not subprocess.call([uv, "pip", "install", "--python", python, *arguments], env=variables):
            return
        print("uv could not install that. Trying pip, which is less strict.", flush=True)
    if not can_import(folder, "pip") and subprocess.call([python, "-I", "-m", "ensurepip"]):
        give_up(NO_PIP)
    options = ["--progress-bar=off", *(["--ignore-installed"] if over_image else [])]
    subprocess.run([python, "-I", "-m", "pip", "install", *options, *arguments], env=variables, check=True)


def compile_packages() -> None:
    """Test runs cannot save byte code. Build tools compile what they need of themselves as they first run."""
    site = str(site_of(VENV))
    # Seldom imported, and slow to compile: the lexers are most of the time that installing pytest would take.
    lexers = r"pygments/lexers/(?!(__init__|_mapping|python|diff)\.py)"
    left_out = rf"^{re.escape(site)}/({lexers}|.+/tests/)"
    options = ["-qq", f"-j{min(os.cpu_count() or 1, 4)}", "-x", left_out]
    subprocess.call([str(VENV / "bin" / "python"), "-I", "-S", "-m", "compileall", *options, site])


def warm_pytest() -> None:
    """pytest compiles its plugins in its own way, and could not save that in a read-only environment."""
    if not any(b"[pytest11]" in found.read_bytes() for found in site_of(VENV).glob("*/entry_points.txt")):
        return
    with tempfile.TemporaryDirectory() as empty:
        command = [str(VENV / "bin" / "python"), "-I", "-m", "pytest", "--version", "--version"]
        subprocess.call(command, cwd=empty, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
