"""Runs untrusted repositories' tests in locked containers. See docs/sandbox.md."""

from sandbox.diagnosis import Finding
from sandbox.errors import InstallError, SandboxUnavailableError
from sandbox.project import ProjectSandbox
from sandbox.results import CaseResult, Ending, Outcome, SuiteResult
from sandbox.service import Sandbox
from sandbox.settings import Limits, ProjectSettings, SandboxSettings
from sandbox.toolchains import Recipe, detect_recipe
from sandbox.watch import Watch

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
