"""Finds a repository's pull request template, where GitHub, Forgejo and Gitea look for it."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from runs.forges.api import dig
from runs.pipeline.context import RunContext
from sandbox.workspace import EXECUTABLE_MODE, FILE_MODE

MAX_TEMPLATE_BYTES = 16_000
MAX_FORM_ITEMS = 50
# In each forge's order. After its own folders come the other's, for a repository that has moved.
FOLDERS = {
    "github": (".github/", "", "docs/", ".forgejo/", ".gitea/"),
    "forgejo": ("", ".forgejo/", ".gitea/", ".github/", "docs/"),
}
NAME = "pull_request_template"
ENDINGS = (".md", ".markdown", ".txt", "", ".yaml", ".yml")


def read_template(context: RunContext) -> str:
    """From the base commit, as Markdown. Empty if there is none that can be used."""
    files = {
        path.lower(): entry
        for path, entry in context.trusted.files.items()
        if NAME in path.lower() and entry.mode in (FILE_MODE, EXECUTABLE_MODE)
    }
    folders = FOLDERS.get(context.repository.kind, ())
    paths = [f"{folder}{NAME}{ending}" for folder in folders for ending in ENDINGS]
    for folder in folders:
        # Among several a person chooses.
        several = [path for path in files if path.startswith(f"{folder}{NAME}/") and path.endswith(".md")]
        paths += several if len(several) == 1 else []
    entry = next((files[path] for path in paths if path in files), None)
    if entry is None or entry.size > MAX_TEMPLATE_BYTES:
        return ""
    text = context.store.read_blob(entry.blob).decode("utf-8-sig", errors="replace")
    is_form = entry.path.lower().endswith((".yaml", ".yml"))
    return context.redactor.redact(form_as_markdown(text) if is_form else text)


def form_as_markdown(text: str) -> str:
    """Forgejo and Gitea also take a form, whose labels become headings."""
    try:
        # Aliases can blow a small file up.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.SafeLoader)):
            return ""
        fields = dig(yaml.safe_load(text), "body")
    except (yaml.YAMLError, RecursionError, ValueError, KeyError, AttributeError):
        return ""
    return "\n\n".join(part for field in listed(fields) for part in parts_of(field) if part)


def parts_of(field: Any) -> Iterator[str]:
    attributes = dig(field, "attributes")
    if label := words(attributes, "label"):
        yield "### " + re.sub(r"\s+", " ", label)
    yield words(attributes, "description")
    yield words(attributes, "value")
    if dig(field, "type") == "checkboxes":
        yield "\n".join(f"- [ ] {words(option, 'label')}" for option in listed(dig(attributes, "options")))


def listed(value: Any) -> list[Any]:
    return value[:MAX_FORM_ITEMS] if isinstance(value, list) else []


def words(data: Any, name: str) -> str:
    value = dig(data, name)
    return value.strip() if isinstance(value, str) else ""
