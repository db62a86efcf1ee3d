"""ForgeAI installed away from its checkout, so that only what was packaged can be found."""

import hashlib
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx2
import pytest

from tests.support.docker import sandbox_image
from tests.support.forge_git import git
from tests.support.installation import Installation
from tests.support.shared import CHECKOUT


def uv(*arguments, cwd):
    done = subprocess.run([sys.executable, "-m", "uv", *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def copy_of_the_checkout(folder):
    """With work that is not yet committed, and without what git ignores."""
    names = subprocess.check_output(
        ["git", "ls-files", "-coz", "--exclude-standard"], cwd=CHECKOUT, text=True
    )
    for name in names.split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    return folder


def built_wheel(source):
    # By way of the source archive, which is thereby tested too.
    uv("build", "--out-dir", source.parent / "dist", cwd=source)
    [wheel] = (source.parent / "dist").glob("*.whl")
    return wheel


def git_url(source):
    git("init", "--quiet", source)
    git("-C", source, "add", "--all")
    git("-C", source, "commit", "--quiet", "--message=ForgeAI")
    return f"git+{source.as_uri()}"


def installed_files(package, folder):
    """Without the records of where the package came from."""
    uv(
        "pip",
        "install",
        "--python",
        sys.executable,
        "--no-deps",
        "--target",
        folder,
        package,
        cwd=folder.parent,
    )
    origin = ("direct_url.json", "RECORD", "uv_cache.json", "uv_build.json")
    files = (file for file in folder.rglob("*") if file.is_file() and file.name not in origin)
    return {str(file.relative_to(folder)): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def lend_byte_code(site):
    """Saves compiling the dependencies again. Python ignores what does not match a source there."""
    ours = Path(sysconfig.get_path("purelib"))
    for folder in ours.rglob("__pycache__"):
        if (target := site / folder.relative_to(ours)).parent.is_dir():
            shutil.copytree(folder, target, ignore=shutil.ignore_patterns("*.pyc.*"), dirs_exist_ok=True)


@pytest.fixture(scope="module")
def packaged(tmp_path_factory):
    """A copy of the checkout, and its wheel, which cannot lean on the place where it was built."""
    source = copy_of_the_checkout(tmp_path_factory.mktemp("packaged") / "source")
    wheel = built_wheel(source)
    return source.rename(source.with_name("moved")), wheel


def test_a_git_url_installs_the_same_files_as_the_wheel(tmp_path, packaged):
    source, wheel = packaged
    from_wheel = installed_files(wheel, tmp_path / "wheel")
    assert {"bin/forgeai", "forgeai/static/console.css"} < from_wheel.keys()
    assert installed_files(git_url(source), tmp_path / "git") == from_wheel


@pytest.mark.docker
def test_an_installed_forgeai_does_the_sample_run_and_has_its_styles(tmp_path, packaged):
    sandbox_image()
    source, wheel = packaged
    # As constraints, these install nothing that the package does not itself ask for.
    uv("export", "--frozen", "--no-emit-project", "--no-hashes", "-o", tmp_path / "locked.txt", cwd=source)
    uv("venv", "--python", sys.executable, "venv", cwd=tmp_path)
    uv("pip", "install", "--python", "venv", "--constraints", "locked.txt", wheel, cwd=tmp_path)
    lend_byte_code(next(tmp_path.glob("venv/lib/*/site-packages")))

    with Installation(tmp_path, {"PYTHONPATH": ""}, program=tmp_path / "venv/bin/forgeai") as forgeai:
        api = forgeai.add_user("ann", "admin")
        run_id = api.post("/sample-run").raise_for_status().json()["id"]
        run = api.wait_for(run_id, "awaiting_publish_approval")
        assert run["verdict"] == "proven"
        api.post(f"/runs/{run_id}/approve", json={"commit": run["commit"]}).raise_for_status()
        assert api.wait_for(run_id, "completed")["branch"].startswith("forgeai/")

        with httpx2.Client(base_url=forgeai.url, trust_env=False, timeout=60) as browser:
            page = browser.get("/login").raise_for_status().text
            sheets = [
                browser.get(path).raise_for_status() for path in re.findall(r'href="([^"]+\.css)', page)
            ]
        assert sheets
        assert all(sheet.headers["content-type"].startswith("text/css") for sheet in sheets)
        assert all("{" in sheet.text for sheet in sheets)
