"""Reads a call's arguments, which a model wrote and may have got wrong in any way."""

import json
from typing import Any

from pydantic import ValidationError

from policy import UserError
from runs.agent import tools

MAX_NESTING = 20


class BadCallError(UserError):
    """The message goes back to the model, and the run goes on."""


def parse_arguments(text: str) -> dict[str, Any]:
    try:
        arguments = json.loads(text.strip() or "{}", parse_constant=str, parse_float=finite_or_text)
    except (ValueError, RecursionError) as error:
        raise BadCallError(f"The arguments are not valid JSON ({error}). Send the call again.") from None
    if not isinstance(arguments, dict) or is_deeper_than(arguments, MAX_NESTING):
        raise BadCallError("The arguments must be one flat JSON object. Send the call again.")
    # Models often send null for an argument that they mean to leave out.
    return {key: value for key, value in arguments.items() if value is not None}


def finite_or_text(number: str) -> float | str:
    """No database stores the infinity that 1e999 would become."""
    return value if abs(value := float(number)) < float("inf") else number


def is_deeper_than(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(is_deeper_than(item, levels - 1) for item in items)


def check_arguments(
    name: str, arguments: dict[str, Any], schema: type[tools.Arguments] | None = None
) -> tools.Arguments:
    schema = schema or tools.TOOLS[name]
    if isinstance(selector := arguments.get("selectors"), str):
        arguments = {**arguments, "selectors": [selector] if selector else []}
    if name == "read_file" and isinstance(arguments.get("path"), list) and "paths" not in arguments:
        arguments = {**arguments, "path": None, "paths": arguments["path"]}
    if name == "read_file" and arguments.get("path") == "" and arguments.get("paths"):
        arguments = {**arguments, "path": None}
    try:
        return schema.model_validate(arguments)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or name}: {fault['msg']}" for fault in error.errors()[:10]
        ]
        raise BadCallError("\n".join([*faults, f"{name} takes: {', '.join(schema.model_fields)}."])) from None
