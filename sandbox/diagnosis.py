"""Whether tests can run here, and what to do if they cannot."""

from dataclasses import dataclass

from policy import Redactor
from policy.errors import OutageError, UserError
from sandbox.drivers.base import Driver, Image
from sandbox.execution import Executor
from sandbox.scripts import Plan, Step
from sandbox.settings import Limits, SandboxSettings
from sandbox.watch import Watch

_PROBE = """\
for tool in find xargs; do command -v $tool >/dev/null || { echo "$tool is missing"; exit 1; }; done
if version=$(python3 -V 2>&1); then echo "python $version" >> "$FORGEAI_KIT/facts"; fi
if python3 -c 'import pytest' 2>/dev/null; then echo "pytest found" >> "$FORGEAI_KIT/facts"; fi
"""
_OTHER_IMAGE = "Correct FORGEAI_SANDBOX_IMAGE, or unset it to use the default image."


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    detail: str
    remedy: str = ""


class Diagnosis:
    """A worker asks often, so an image that has proved usable is not tried again."""

    def __init__(self, settings: SandboxSettings, redactor: Redactor) -> None:
        self._settings = settings
        self._redactor = redactor
        self._usable: dict[Image, Finding] = {}

    def findings(self, driver: Driver) -> list[Finding]:
        try:
            reachable = Finding(driver.name, True, driver.describe())
        except OutageError as error:
            self._usable.clear()
            return [Finding(driver.name, False, "Docker does not answer.", self._redactor.redact(str(error)))]
        try:
            return [reachable, self._image_finding(driver)]
        except (UserError, OutageError) as error:
            detail = self._redactor.redact(str(error))
            return [reachable, Finding("image", False, detail, "" if "FORGEAI_" in detail else _OTHER_IMAGE)]

    def _image_finding(self, driver: Driver) -> Finding:
        image = driver.find_image()
        if image is None:
            return missing_image(self._settings)
        finding = self._usable.get(image) or _try_image(self._settings, driver, self._redactor, image)
        if finding.ok:
            self._usable[image] = finding
        return finding


def missing_image(settings: SandboxSettings) -> Finding:
    detail = f"Docker does not have {settings.image or 'the default sandbox image'} yet."
    return Finding("image", False, detail, "Run `forgeai up`, which gets it.")


def _try_image(settings: SandboxSettings, driver: Driver, redactor: Redactor, image: Image) -> Finding:
    executor = Executor(driver, redactor, image, run="diagnosis")
    done = executor.execute(Plan((Step("probe", _PROBE),)), None, Limits(seconds=60), Watch())
    if done.exit_code != 0:
        return Finding("image", False, f"{image.name} is not usable: {done.output.strip()}", _OTHER_IMAGE)
    if "python" not in done.facts:
        return Finding("image", True, f"{image.name} has no python3, so only configured commands can run.")
    detail = f"{image.name} starts and has {done.facts['python'][0]}."
    if not settings.install_network and "pytest" not in done.facts:
        detail += " It has no pytest and installs have no network, so pytest projects cannot run."
    return Finding("image", True, detail)
