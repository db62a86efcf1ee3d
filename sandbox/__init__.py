"""Runs untrusted repositories' tests in locked containers. See docs/sandbox.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from sandbox.errors import InstallError, SandboxUnavailableError
from sandbox.settings import Limits, ProjectSettings, SandboxSettings
from sandbox.watch import Watch

if TYPE_CHECKING:
    from sandbox.diagnosis import Finding
    from sandbox.project import ProjectSandbox
    from sandbox.results import CaseResult, Ending, Outcome, SuiteResult
    from sandbox.service import Sandbox
    from sandbox.toolchains import Recipe, detect_recipe
else:
    # Every command needs the settings. Only what runs tests needs these, which are slow to load.
    _MODULE_OF = {
        "Finding": "diagnosis",
        "ProjectSandbox": "project",
        **dict.fromkeys(("CaseResult", "Ending", "Outcome", "SuiteResult"), "results"),
        "Sandbox": "service",
        **dict.fromkeys(("Recipe", "detect_recipe"), "toolchains"),
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'sandbox' has no attribute {name!r}")
        return getattr(import_module(f"sandbox.{_MODULE_OF[name]}"), name)


__all__ = [
    "CaseResult",
    "Ending",
    "Finding",
    "InstallError",
    "Limits",
    "Outcome",
    "ProjectSandbox",
    "ProjectSettings",
    "Recipe",
    "Sandbox",
    "SandboxSettings",
    "SandboxUnavailableError",
    "SuiteResult",
    "Watch",
    "detect_recipe",
]
