"""The set-up script's refusals and its reading of pip's settings. CI runs its main path."""

import runpy
import shutil
import subprocess

import pytest

from tests.support.shared import CHECKOUT


@pytest.mark.parametrize(
    ("python", "remedy"),
    [("exit 1", "Python 3.11 or newer"), ('case "$3" in *ensurepip*) exit 1; esac', "install python3-venv")],
    ids=["too old", "no venv"],
)
def test_start_without_a_usable_python_gives_the_remedy(tmp_path, python, remedy):
    shutil.copytree(CHECKOUT / "scripts", tmp_path / "a clone/scripts")
    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    (tmp_path / "python3").write_text(f"#!/bin/sh\n{python}\n")
    (tmp_path / "python3").chmod(0o755)
    done = subprocess.run(
        [tmp_path / "a clone/scripts/start"], env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert remedy in done.stderr
    assert not (tmp_path / "a clone/.venv").exists()


def test_uv_is_given_pips_mirror_and_certificates():
    uv_settings = runpy.run_path(CHECKOUT / "scripts/sync_venv.py")["uv_settings"]
    settings = uv_settings(
        ":env:.index-url='https://env.example/simple?a=b'\n"
        "global.index-url='https://file.example/simple'\n"
        "global.cert='/etc/our ca.pem'\n"
        "install.extra-index-url='\\nhttps://a.example\\nhttps://b.example'\n"
    )
    assert settings["UV_DEFAULT_INDEX"] == "https://env.example/simple?a=b"
    assert settings["UV_INDEX"] == "https://a.example https://b.example"
    assert settings["SSL_CERT_FILE"] == "/etc/our ca.pem"
