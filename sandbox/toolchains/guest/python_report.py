"""The report that both Python runners write: a line of JSON for each event, as the tests go."""

from __future__ import annotations

import json
import linecache
import os
import traceback
from pathlib import Path

KIT = Path(os.environ["FORGEAI_KIT"])
PROJECT = Path(os.environ["FORGEAI_PROJECT"])
ROOT = Path(os.environ["FORGEAI_ROOT"])
LONG_MESSAGES = 500
MOST_FRAMES = 6


def in_repository(path: object) -> bool:
    return (os.path.realpath(str(path)) + os.sep).startswith(f"{ROOT}{os.sep}")


def shorten(text: str, limit: int) -> str:
    """Cuts between words, since half of a secret would not be recognised and redacted."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2].rsplit(None, 1)[:-1], text[-limit // 2 :].split(None, 1)[1:]
    return " ".join([*head, "...", *tail])


def frames_of(error: BaseException) -> list[str]:
    """Where it passed through the repository's own code, innermost last."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    own = [
        (path, line)
        for path, line in dict.fromkeys(places)
        if not path.startswith("<") and "site-packages" not in path and in_repository(path)
    ]
    return [
        f"{os.path.relpath(path, ROOT)}:{line}: {shorten(linecache.getline(path, line or 0).strip(), 120)}"
        for path, line in (own if len(own) <= MOST_FRAMES else [own[0], *own[1 - MOST_FRAMES :]])
    ]


def describe_failure(error: str, frames: list[str], output: str = "") -> str:
    printed = ["Output:", shorten(output.strip(), 300)] if output.strip() else []
    return "\n".join([shorten(error.strip(), 900), *frames, *printed])


class Writer:
    def __init__(self) -> None:
        self._file = os.open(KIT / "report", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        # Tests replace these functions, and fork.
        self._encode = json.JSONEncoder(ensure_ascii=False).encode
        self._append, self._getpid, self._process = os.write, os.getpid, os.getpid()
        self._explained = 0

    def write(self, **record: object) -> None:
        if self._getpid() == self._process:
            self._append(self._file, self._encode(record).encode(errors="replace") + b"\n")

    def result(self, test: str, outcome: str, message: str) -> None:
        self._explained += outcome in ("failed", "not_collected")
        message = shorten(message, 4000 if self._explained <= LONG_MESSAGES else 200)
        self.write(event="result", id=test, outcome=outcome, message=message)
