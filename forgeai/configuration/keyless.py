"""Reads the YAML file for a process that must hold no key.

A short-lived child parses it and hands back everything but the workers' values, so a key that is written in
the file never enters this process's memory.
"""

import json
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from forgeai.configuration.catalog import Catalog, Setting
from forgeai.configuration.entries import Entry, Item, read_entries
from forgeai.configuration.errors import ConfigError

MOST_SECONDS = 60


def read_entries_without_keys(path: Path, catalog: Catalog) -> list[Entry]:
    question = json.dumps([str(path), [asdict(setting) for setting in catalog.settings]])
    command = [sys.executable, "-P", "-m", __name__]
    try:
        done = subprocess.run(
            command, input=question, capture_output=True, text=True, timeout=MOST_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise ConfigError(
            f"FORGEAI_CONFIG: reading {path} failed ({type(error).__name__}). Try again."
        ) from None
    answer = json.loads(done.stdout)
    if "problem" in answer:
        raise ConfigError(answer["problem"])
    return [rebuilt(**entry) for entry in answer["entries"]]


def rebuilt(setting: dict[str, Any], items: list[list[str]], references: list[str], **rest: Any) -> Entry:
    texts = tuple(Item(*item) for item in items)
    return Entry(Setting(**setting), items=texts, references=tuple(references), **rest)


def answer_for(path: str, settings: list[dict[str, Any]]) -> dict[str, Any]:
    try:
        entries = read_entries(Path(path), Catalog(Setting(**setting) for setting in settings))
    except ConfigError as error:
        return {"problem": str(error)}
    return {"entries": [asdict(replace(e, items=()) if e.setting.worker_only else e) for e in entries]}


if __name__ == "__main__":
    json.dump(answer_for(*json.load(sys.stdin)), sys.stdout)
