"""A project's settings as form fields and as a summary, and the fields as settings again."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from forgeai.console.environment_lines import format_environment, parse_environment
from policy import UserError
from runs.repos.projects import SubProject
from sandbox import Limits, ProjectSettings

TEXTS = {
    "image": "Image",
    "folder": "Sub-folder",
    "install_command": "Install command",
    "build_command": "Build command",
    "test_command": "Test command",
    "lint_command": "Lint command",
}
LIMITS = {
    "seconds": "Time (seconds)",
    "memory_mb": "Memory (MB)",
    "cpus": "CPUs",
    "pids": "Processes",
    "disk_mb": "Disk (MB)",
    "output_bytes": "Output kept (bytes)",
    "install_seconds": "Install time (seconds)",
    "install_disk_mb": "Install disk (MB)",
}
SERVICES = {"postgresql": "PostgreSQL", "redis": "Redis"}
LABELS = {
    **TEXTS,
    **LIMITS,
    "name": "Name",
    "paths": "Path patterns",
    "environment": "Environment values",
    "services": "Services",
}
# In place of the regular expression that a value did not match.
SHAPES = {
    "name": "Use up to 40 letters, digits, dots, dashes and _, starting with a letter or digit",
    "image": "Give an image's name, such as python:3.12-slim",
}


@dataclass
class ProjectForm:
    values: Mapping[str, str]

    @classmethod
    def showing(cls, project: ProjectSettings) -> "ProjectForm":
        values = {name: getattr(project, name) for name in TEXTS}
        values["environment"] = format_environment(project.environment)
        values |= {name: figure(value) for name, value in changed_limits(project.limits).items()}
        for service in project.services:
            values |= {service.kind: "on", f"{service.kind}_image": service.image}
        if isinstance(project, SubProject):
            values |= {"name": project.name, "paths": "\n".join(project.paths)}
        return cls(values)

    @property
    def limits(self) -> list[tuple[str, str, str, str]]:
        """Field name, label, value and default."""
        return [
            (name, label, self.values.get(name, ""), figure(getattr(Limits(), name)))
            for name, label in LIMITS.items()
        ]

    @property
    def services(self) -> list[tuple[str, str, bool, str]]:
        return [
            (kind, label, kind in self.values, self.values.get(f"{kind}_image", ""))
            for kind, label in SERVICES.items()
        ]

    def settings(self, kind: type[ProjectSettings]) -> dict[str, Any]:
        """Every field, so that one left blank goes back to its default."""
        given: dict[str, Any] = {name: self.values.get(name, "") for name in TEXTS}
        given["environment"] = parse_environment(self.values.get("environment", ""))
        given["services"] = [{"kind": name, "image": image} for name, _, on, image in self.services if on]
        given["limits"] = typed_limits(self.values)
        if kind is SubProject:
            given["name"] = self.values.get("name", "").strip()
            given["paths"] = lines_of(self.values.get("paths", ""))
        try:
            return kind.model_validate(given).model_dump(mode="json")
        except ValidationError as error:
            raise UserError("\n".join(map(describe_fault, error.errors()[:5]))) from None


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in re.split(r"[\r\n]", text) if line.strip()]


def typed_limits(values: Mapping[str, str]) -> dict[str, str]:
    typed = {name: text for name in LIMITS if (text := values.get(name, "").strip())}
    for name, text in typed.items():
        # 1.000 is a thousand to some people and one to others.
        if not re.fullmatch(r"([0-9]*\.)?[0-9]+" if name == "cpus" else r"[0-9]+", text):
            example = "1.5" if name == "cpus" else getattr(Limits(), name)
            raise UserError(f"{LIMITS[name]}: Give a plain number, such as {example}, or leave it blank.")
    return typed


def describe_fault(fault: ErrorDetails) -> str:
    names = [part for part in fault["loc"] if isinstance(part, str)]
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    if fault["type"] == "string_pattern_mismatch":
        message = SHAPES.get(names[-1], "Remove the NUL character")
    message = f"{message[0].upper()}{message[1:]}."
    label = next((LABELS[name] for name in names if name in LABELS), "")
    return f"{label}: {message}" if label else message


def in_form_words(message: str) -> str:
    """An action's refusal begins with the field's name in the API."""
    return re.sub(
        r"^(?:sub_projects\.\d+\.)?(\w+)(?= holds a secret)",
        lambda field: f"The field “{LABELS.get(field[1], field[1])}”",
        message,
    )


def figure(number: float) -> str:
    return str(number).removesuffix(".0")


def changed_limits(limits: Limits) -> dict[str, float]:
    return limits.model_dump(exclude_defaults=True)


def summary_of(project: ProjectSettings) -> list[tuple[str, str]]:
    """The label and text of each setting that is not left to its default."""
    limits = changed_limits(project.limits)
    rows = [
        (LABELS["paths"], "\n".join(project.paths) if isinstance(project, SubProject) else ""),
        *((label, getattr(project, name)) for name, label in TEXTS.items()),
        ("Environment", format_environment(project.environment)),
        ("Services", "\n".join(f"{SERVICES[each.kind]} {each.image}".strip() for each in project.services)),
        ("Limits", "\n".join(f"{LIMITS[name]}: {figure(limits[name])}" for name in LIMITS if name in limits)),
    ]
    return [(label, text) for label, text in rows if text]
