"""Checks requests and replies against an OpenAPI 3.0 description."""

import json
import re
from functools import cache

from jsonschema import Draft7Validator

FILLERS = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": []}
FORMATS = {"date-time": "2026-01-01T00:00:00Z", "uri": "https://unused.invalid/"}


@cache
def load_description(path):
    return json.loads(path.read_text(), object_hook=_allow_null)["paths"]


def _allow_null(schema):
    """JSON Schema does not know OpenAPI's `nullable`."""
    if schema.get("nullable") is not True:
        return schema
    return {"nullable": True, "anyOf": [{"type": "null"}, {**schema, "nullable": False}]}


def find_operation(paths, method, path):
    for template, operations in paths.items():
        pattern = re.sub(r"\{\w+\}", "[^/]+", re.sub(r"\{(branch|name)\}", ".+", template))
        if re.fullmatch(pattern, path) and method.lower() in operations:
            return operations[method.lower()]
    return None


def request_faults(operation, query, body):
    known = {
        each["name"]: each["schema"] for each in operation.get("parameters", []) if each["in"] == "query"
    }
    faults = [f"unknown parameter {name}" for name in query if name not in known]
    for name in query.keys() & known.keys():
        is_number = known[name].get("type") == "integer" and query[name].isdigit()
        faults += faults_of(known[name], int(query[name]) if is_number else query[name])
    if schema := json_schema(operation.get("requestBody", {})):
        closed = {"additionalProperties": False} if "properties" in schema else {}
        return faults + faults_of(schema | closed, body)
    return faults if body is None else [*faults, "unexpected body"]


def json_schema(part):
    return part.get("content", {}).get("application/json", {}).get("schema")


def faults_of(schema, value):
    return [
        f"{error.json_path}: {error.message[:200]}" for error in Draft7Validator(schema).iter_errors(value)
    ]


def filled(schema, value=None):
    """The value, with a filler for each required field that it lacks."""
    if schema.get("nullable"):
        return None if value is None else filled(schema["anyOf"][1], value)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        objects = [each for each in choices if each.get("type") == "object" and isinstance(value, dict)]
        return filled((objects or choices)[0], value)
    if schema.get("type") == "object":
        value, properties = value or {}, schema.get("properties", {})
        names = dict.fromkeys([*schema.get("required", []), *value])
        return {name: filled(properties.get(name, {}), value.get(name)) for name in names}
    if isinstance(value, list):
        return [filled(schema.get("items", {}), item) for item in value]
    if value is not None:
        return value
    return (
        schema.get("enum", [None])[0] or FORMATS.get(schema.get("format")) or FILLERS.get(schema.get("type"))
    )
