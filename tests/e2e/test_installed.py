"""ForgeAI installed away from its checkout, so that only what was packaged can be found."""

import re
import shutil
import subprocess
import sys

import httpx2
import pytest

from tests.support.docker import sandbox_image
from tests.support.forge_git import git
from tests.support.installation import Installation
from tests.support.shared import CHECKOUT

pytestmark = pytest.mark.docker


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


@pytest.mark.parametrize("package", [built_wheel, git_url])
def test_an_installed_forgeai_does_the_sample_run_and_has_its_styles(tmp_path, package):
    sandbox_image()
    source = copy_of_the_checkout(tmp_path / "source")
    # As constraints, these install nothing that the package does not itself ask for.
    uv("export", "--frozen", "--no-emit-project", "--no-hashes", "-o", tmp_path / "locked.txt", cwd=source)
    uv("venv", "--python", sys.executable, "venv", cwd=tmp_path)
    uv("pip", "install", "--python", "venv", "--constraints", "locked.txt", package(source), cwd=tmp_path)
    shutil.rmtree(source)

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
