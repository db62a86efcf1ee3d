"""Makes a form from a section's fields, and reads it back."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal, get_args, get_origin

from django.http import QueryDict
from pydantic.fields import FieldInfo

from forgeai.console.project_form import lines_of
from runs.repos.automation.section import Group, Text

LONG_TEXT = get_args(Text)[1]


@dataclass
class Control:
    name: str
    label: str
    hint: str
    kind: Literal["group", "switch", "number", "choice", "choices", "lines", "text", "line"]
    # A group's controls, or else what the control shows.
    value: Any
    options: list[tuple[str, str]] = field(default_factory=list)


def controls_of(settings: Group, typed: QueryDict | None = None, prefix: str = "") -> list[Control]:
    """With the stored values, or with what was `typed`, so that a refusal loses nothing."""
    controls = []
    for name, info in type(settings).model_fields.items():
        control = described(prefix + name, info, getattr(settings, name))
        if control.kind == "group":
            control.value = controls_of(control.value, typed, f"{control.name}.")
        elif typed is not None:
            given = {"switch": control.name in typed, "choices": typed.getlist(control.name)}
            control.value = given.get(control.kind, typed.get(control.name, control.value))
        controls.append(control)
    return controls


def described(name: str, info: FieldInfo, value: Any) -> Control:
    control = Control(name, info.title or name, info.description or "", "line", value)
    is_list = get_origin(info.annotation) is tuple
    item = get_args(info.annotation)[0] if is_list else info.annotation
    if isinstance(value, Group):
        control.kind = "group"
    elif get_origin(item) is Literal:
        control.kind = "choices" if is_list else "choice"
        control.options = [(option, option.replace("_", " ")) for option in get_args(item)]
    elif is_list:
        control.kind, control.value = "lines", "\n".join(value)
    elif isinstance(value, int):
        control.kind = "switch" if isinstance(value, bool) else "number"
    elif LONG_TEXT in info.metadata:
        control.kind = "text"
    return control


def values_of(controls: list[Control]) -> dict[str, Any]:
    readers: dict[str, Any] = {"group": values_of, "lines": lines_of, "text": plain_line_ends}
    return {
        each.name.rpartition(".")[2]: readers[each.kind](each.value) if each.kind in readers else each.value
        for each in controls
    }


def plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n")


def with_labels(message: str, controls: list[Control], within: str = "") -> str:
    """A refusal names fields as the API does."""
    for each in controls:
        if each.kind == "group":
            message = with_labels(message, each.value, f"{each.label}, ")
        else:
            label = f"{within}{each.label}:".replace("\\", r"\\")
            message = re.sub(rf"(?<![\w.]){re.escape(each.name)}(\.\d+)?:", label, message)
    return message
