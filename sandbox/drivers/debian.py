"""Images made from Debian's packages, for machines that reach no image registry."""

import json
import os
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from policy.errors import UserError
from sandbox.drivers.base import Clock
from sandbox.watch import POLL_SECONDS, Watch

SUITE = "bookworm"
PACKAGES = (
    "build-essential",
    "ca-certificates",
    "git",
    "netbase",
    "procps",
    "python-is-python3",
    "python3",
    "python3-dev",
    "python3-pip",
    "python3-venv",
    "tzdata",
)
BUILD_SECONDS = 1800
PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")
_PASSED_ON = ("HOME", "TMPDIR", *PROXY_VARIABLES)
_OTHER_WAY = "or set FORGEAI_SANDBOX_IMAGE to an image that Docker has and that holds python3."

# Prints the packages' files and runs none of their scripts: Debian's npm is 360 packages, and needs none.
_PRINT_PACKAGES = """\
set -eu
eval "$(cat)"
cd /tmp
mkdir -p lists/partial debs/partial
cat /etc/apt/sources.list > sources.list 2>/dev/null || true
echo "$more_sources" >> sources.list
apt() {
  apt-get -qq -o Dir::Etc::sourcelist=/tmp/sources.list -o Dir::State::lists=/tmp/lists -o Dir::Cache=/tmp \\
    -o Dir::Cache::archives=/tmp/debs -o Debug::NoLocking=1 -o Acquire::Languages=none \\
    -o Acquire::Retries=3 "$@" >&2
}
apt update
apt install --download-only --no-install-recommends $packages
find debs -name '*.deb' -print0 | xargs -0rn 1 dpkg-deb --fsys-tarfile
"""
_BACKPORTS = f"deb http://deb.debian.org/debian {SUITE}-backports main"


@dataclass(frozen=True)
class Layer:
    """Packages on top of the default image."""

    language: str
    # Empty where it is not known beforehand.
    series: str
    packages: tuple[str, ...]
    # A folder of programs that are not on the usual path.
    programs: str = ""
    backports: bool = False

    @property
    def image(self) -> str:
        """Raise the number when a layer changes, so that existing installations build it again."""
        return f"forgeai-{self.language}{self.series}:{SUITE}-1"

    def dockerfile(self, base: str) -> bytes:
        """For building the layer by hand. ForgeAI's own way, in layers.py, is faster."""
        given = f"packages={shlex.quote(' '.join(self.packages))} more_sources="
        given += shlex.quote(_BACKPORTS if self.backports else "")
        script = f'echo {shlex.quote(given)} | sh -c "$0" | tar -xi -C / --keep-directory-symlink\n'
        script += "ldconfig\nrm -rf /tmp/*\n"
        if self.programs:
            script += f"ln -s {self.programs}/* /usr/local/bin/\n"
        command = ["bash", "-e", "-o", "pipefail", "-c", script, _PRINT_PACKAGES]
        return f"FROM {base}\nRUN {json.dumps(command)}\n".encode()


def print_packages(layer: Layer) -> tuple[str, bytes]:
    """A script and its input. A proxy's address may hold a password, so it is not in the script."""
    values = {name: os.environ[name] for name in PROXY_VARIABLES if name in os.environ}
    values |= {"packages": " ".join(layer.packages), "more_sources": _BACKPORTS if layer.backports else ""}
    given = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in values.items())
    return _PRINT_PACKAGES, given.encode()


def build_root_tar(folder: Path, watch: Watch) -> Path:
    """Returns the tar file, which is inside `folder`."""
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | {"PATH": path}
    archive = folder / "root.tar"
    for command in _commands(folder, archive, path):
        _run(command, environment, folder / "log", watch)
    return archive


def _commands(folder: Path, archive: Path, path: str) -> list[list[str]]:
    options = ["--variant=minbase", f"--include={','.join(PACKAGES)}", SUITE]
    if shutil.which("mmdebstrap", path=path):
        # A build that is cut short is thrown away, so dpkg need not wait for the disk after each file.
        return [["mmdebstrap", "--dpkgopt=force-unsafe-io", *options, str(archive)]]
    if shutil.which("debootstrap", path=path) and os.geteuid() == 0:
        root = str(folder / "root")
        pack = ["tar", "--one-file-system", "--exclude=*.deb", "-C", root, "-cf", str(archive), "."]
        return [["debootstrap", *options, root], pack]
    raise UserError(
        "No image registry answers, and building the sandbox image needs mmdebstrap (or debootstrap, as "
        f"root). Install it with `apt-get install mmdebstrap`, {_OTHER_WAY}"
    )


def _run(command: list[str], environment: dict[str, str], log: Path, watch: Watch) -> None:
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=environment,
            start_new_session=True,
        )
    clock = Clock(BUILD_SECONDS, watch.raise_if_stopped)
    try:
        while process.poll() is None and clock.has_time():
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
    finally:
        if process.poll() is None:
            # Not SIGKILL: these programs must get the chance to undo their mounts.
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()
    if process.returncode != 0:
        last_lines = "\n".join(log.read_text(errors="replace").splitlines()[-8:])
        raise UserError(
            f"{command[0]} could not build the sandbox image. Check that Debian's mirror can be reached, "
            f"{_OTHER_WAY} It ended with:\n{last_lines}"
        )
