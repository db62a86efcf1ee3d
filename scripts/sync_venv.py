"""Installs uv.lock's versions into the virtual environment that runs this file. It removes nothing.

`uv sync` would download from the addresses in the lock, whatever mirror the user has. So the lock is
exported, with its hashes, and installed from the index that pip would use.
"""

import ast
import fcntl
import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = Path(sys.prefix)
UV = "uv>=0.13,<0.14"
PIP_TO_UV = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "HTTPS_PROXY",
}


def main() -> None:
    dev = "--dev" in sys.argv
    with (VENV / "forgeai-synced").open("a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        if stamp.read() in (fingerprint(dev=True), fingerprint(dev=dev)):
            return
        stamp.truncate(0)
        install(dev=dev)
        stamp.write(fingerprint(dev=dev))


def fingerprint(*, dev: bool) -> str:
    files = [(ROOT / name).read_text(encoding="utf-8") for name in ("uv.lock", "pyproject.toml")]
    return hashlib.sha256(repr([files, str(ROOT), UV, dev]).encode()).hexdigest()


def install(*, dev: bool) -> None:
    print("Installing ForgeAI's dependencies into .venv", file=sys.stderr)
    run("pip", "install", "--quiet", "--disable-pip-version-check", UV)
    os.environ.update(uv_settings(run("pip", "config", "list")) | dict(os.environ))
    groups = [] if dev else ["--no-dev"]
    locked = run("uv", "export", "--frozen", "--all-extras", "--no-emit-project", *groups)
    uv_install = ["uv", "pip", "install", "--quiet", "--python", sys.executable]
    run(*uv_install, "--require-hashes", "--no-deps", "--requirements", "-", stdin=locked)
    run(*uv_install, "--no-deps", "--reinstall-package", "forgeai", "--editable", ".")


def uv_settings(pip_config: str) -> dict[str, str]:
    pip = dict(line.split("=", 1) for line in pip_config.splitlines() if "=" in line)
    settings = {
        "UV_SYSTEM_CERTS": "true",
        # A lock's version may be on either index, as with pip. The hashes make that safe.
        "UV_INDEX_STRATEGY": "unsafe-best-match",
    }
    for section in ("global", "install", ":env:"):
        for name, variable in PIP_TO_UV.items():
            if value := pip.get(f"{section}.{name}"):
                settings[variable] = ast.literal_eval(value).strip().replace("\n", " ")
    return settings


def run(*command: str, stdin: str = "") -> str:
    done = subprocess.run(
        [sys.executable, "-I", "-m", *command], cwd=ROOT, input=stdin, stdout=subprocess.PIPE, text=True
    )
    if done.returncode:
        sys.exit(
            f"`{' '.join(command[:3])}` failed; its message is above. Behind a mirror or a proxy, set "
            "PIP_INDEX_URL, HTTPS_PROXY or PIP_CERT. To start afresh, delete .venv."
        )
    return done.stdout


if __name__ == "__main__":
    main()
