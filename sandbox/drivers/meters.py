"""Docker cannot cap a volume, so a container beside the job weighs its store as it is written."""

import time

from policy import UserError
from sandbox import hardening
from sandbox.drivers.base import Job
from sandbox.drivers.sidecars import SPARE_SECONDS, Sidecar, Sidecars
from sandbox.errors import SandboxUnavailableError
from sandbox.settings import Limits, SandboxSettings
from sandbox.watch import Watch

# Files that are deleted and still open escape `du`, and only the disk itself shows them.
LEAST_FREE_MB = 256
_PAUSE_SECONDS = 1
_ANSWER_SECONDS = 300
_LIMITS = Limits(memory_mb=512, cpus=1, pids=32, disk_mb=1)
# `du` gives up, with no total, when the install moves a folder that it is in.
_SCRIPT = f"""\
while read -r _; do
  set -- $(df -Pk {hardening.STORE_MOUNT} | tail -n 1)
  used= tries=0
  while [ -z "$used" ] && [ $((tries += 1)) -le 20 ]; do
    used=$(du -sk {hardening.STORE_MOUNT} 2>/dev/null)
  done
  echo "$4" $used
done
"""


class Meter:
    """For one job, on that job's thread."""

    def __init__(self, sidecars: Sidecars, settings: SandboxSettings, job: Job) -> None:
        self.used_kb = 0
        self._sidecars = sidecars
        self._settings = settings
        self._job = job
        self._sidecar: Sidecar | None = None
        self._asked = False
        self._due = time.monotonic() + _PAUSE_SECONDS

    def is_overfull(self, *, final: bool) -> bool:
        """Only the final answer is waited for."""
        if self._asked:
            self._listen(wait=final)
        if final or (not self._asked and time.monotonic() >= self._due):
            self._started().send(b"\n")
            self._asked = True
            self._listen(wait=final)
        return self.used_kb > self._job.limits.install_disk_mb * 1024

    def close(self) -> None:
        if self._sidecar:
            self._sidecars.remove(self._sidecar)
        self._sidecar, self._asked = None, False

    def _started(self) -> Sidecar:
        if self._sidecar is None:
            job = self._job
            lifetime = job.limits.seconds + SPARE_SECONDS
            own = Job(_SCRIPT, job.image, _LIMITS, job.run, store=job.store, lifetime=lifetime)
            self._sidecar = self._sidecars.start("meter", hardening.meter_config(own, self._settings))
        return self._sidecar

    def _listen(self, *, wait: bool) -> None:
        sidecar = self._started()
        line = sidecar.read_line(_ANSWER_SECONDS if wait else 0, Watch())
        if line is None:
            if wait or sidecar.ended or time.monotonic() > self._due + _ANSWER_SECONDS:
                raise SandboxUnavailableError("The container that weighs the install did not answer.")
            return
        try:
            free_kb, self.used_kb = map(int, line.split()[:2])
        except ValueError:
            raise UserError(
                f"The install cannot be weighed in {self._job.image.name}. Use an image that has du and df."
            ) from None
        self._asked, self._due = False, time.monotonic() + _PAUSE_SECONDS
        if free_kb < LEAST_FREE_MB * 1024:
            raise UserError(
                f"The install was stopped, since Docker's disk has less than {LEAST_FREE_MB} MB free. "
                "Make room there, or lower FORGEAI_SANDBOX_CACHE_MB."
            )
