"""The same work by Docker's command line alone, and by mini-swe-agent."""

import io
import json
import os
import subprocess
import sys
import tarfile
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.speed.workloads import PYTEST, Files
from sandbox.hardening import STORE_FOLDER, STORE_MOUNT

MINI = "mini-swe-agent==2.4.6"
# What its agent, Docker environment and deterministic model import. The rest is for real models.
MINI_NEEDS = ("jinja2", "platformdirs", "pydantic", "python-dotenv", "pyyaml", "rich")
_BIN = f"{STORE_MOUNT}/{STORE_FOLDER}/venv/bin"


def docker(*arguments: str, stdin: bytes = b"") -> str:
    done = subprocess.run(["docker", *arguments], input=stdin, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"docker {arguments[0]} failed: {(done.stdout + done.stderr).decode()}")
    return done.stdout.decode().strip()


def timed(*arguments: str) -> float:
    started = time.perf_counter()
    docker(*arguments)
    return time.perf_counter() - started


class Bare(ExitStack):
    """It takes the image and the environment's volume from one of ForgeAI's own containers."""

    def __init__(self, container: dict[str, Any], folder: Path) -> None:
        super().__init__()
        self._image: str = container["ImageID"]
        self._folder = folder
        self._label = f"forgeai.benchmark={uuid.uuid4().hex}"
        # No network, as in the sandbox. It also makes a start quicker.
        self._options = ("--label", self._label, "--network", "none")
        store = next(mount["Name"] for mount in container["Mounts"] if mount["Destination"] == STORE_MOUNT)
        self._environment = ("-v", f"{store}:{STORE_MOUNT}:ro", "-e", f"PATH={_BIN}:/usr/bin:/bin")
        self.callback(self._remove)

    def project(self, files: Files) -> tuple[str, ...]:
        """Options for a container that finds these files in place. Putting them there is not timed."""
        volume, archive = docker("volume", "create", "--label", self._label), io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for path, content in files.items():
                data, member = (
                    content.encode() if isinstance(content, str) else content,
                    tarfile.TarInfo(path),
                )
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
        options = (*self._options, *self._environment, "-v", f"{volume}:/project", "-w", "/project")
        docker("run", "--rm", "-i", *options, self._image, "tar", "-xf", "-", stdin=archive.getvalue())
        return options

    def run_true(self) -> float:
        """Without `--rm` or a network: the quickest form of it."""
        return timed("run", *self._options, self._image, "true")

    def run_tests(self, project: Sequence[str], rounds: Sequence[int]) -> float:
        """Rounds follow each other. Each runs so many containers side by side."""

        def one(_: int) -> str:
            return docker("run", *project, self._image, *PYTEST.split())

        started = time.perf_counter()
        with ThreadPoolExecutor(max(rounds)) as threads:
            for count in rounds:
                list(threads.map(one, range(count)))
        return time.perf_counter() - started

    def keep_running(self, project: Sequence[str]) -> str:
        return docker("run", "-d", "--init", *project, self._image, "sleep", "600")

    def install_mini(self) -> None:
        venv = self._folder / "mini"
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        for packages in (("--no-deps", MINI), MINI_NEEDS):
            subprocess.run(
                [venv / "bin/pip", "install", "--quiet", "--no-warn-conflicts", *packages], check=True
            )

    def mini(self, files: Files, commands: Sequence[str]) -> float:
        # Its login shell sets PATH anew.
        request = {
            "image": self._image,
            "run_args": self.project(files),
            "commands": [command.replace("python", f"{_BIN}/python") for command in commands],
        }
        output = subprocess.check_output(
            [
                self._folder / "mini/bin/python",
                "-I",
                Path(__file__).with_name("mini.py"),
                json.dumps(request),
            ],
            env={**os.environ, "MSWEA_SILENT_STARTUP": "1", "MSWEA_GLOBAL_CONFIG_DIR": str(self._folder)},
        )
        return float(output.split()[-1])

    def _remove(self) -> None:
        if containers := docker("ps", "-aq", "--filter", f"label={self._label}").split():
            docker("rm", "-f", *containers)
        if volumes := docker("volume", "ls", "-q", "--filter", f"label={self._label}").split():
            docker("volume", "rm", *volumes)
