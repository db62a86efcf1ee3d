"""Whether tests can run here, and what to do if they cannot."""

from dataclasses import dataclass

from policy import Redactor
from policy.errors import OutageError, UserError
from sandbox.drivers.base import Driver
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


def diagnose(settings: SandboxSettings, driver: Driver, redactor: Redactor) -> list[Finding]:
    try:
        reachable = Finding(driver.name, True, driver.describe())
    except OutageError as error:
        return [Finding(driver.name, False, "Docker does not answer.", redactor.redact(str(error)))]
    try:
        return [reachable, _image_finding(settings, driver, redactor)]
    except (UserError, OutageError) as error:
        return [reachable, Finding("image", False, redactor.redact(str(error)), _OTHER_IMAGE)]


def _image_finding(settings: SandboxSettings, driver: Driver, redactor: Redactor) -> Finding:
    image = driver.find_image()
    if image is None:
        detail = f"Docker does not have {settings.image or 'the default sandbox image'} yet."
        return Finding("image", False, detail, "Run `forgeai up`, which gets it.")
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
