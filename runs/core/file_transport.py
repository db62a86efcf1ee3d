"""Kombu's folder broker, made safe: the original reads half-written files, and the worker dies of it."""

import json
import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from celery.worker import state
from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: dict[str, Any], **kwargs: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4().hex}.{queue}.draft"
        draft.write_text(dumps(payload))  # type: ignore[no-untyped-call]
        draft.rename(draft.with_suffix(".msg"))

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        if state.should_stop is not None:
            # Celery would wait out two more polls of two seconds each before it looks at the signal.
            raise TimeoutError
        suffix = f".{queue}.msg"
        for path in sorted(p for p in Path(self.data_folder_in).iterdir() if p.name.endswith(suffix)):
            try:
                content = path.read_bytes()
                # Of two workers that read it, only one can remove it.
                path.unlink()
                payload = json.loads(content)
            except (FileNotFoundError, ValueError):
                continue
            if isinstance(payload, dict) and "properties" in payload:
                return payload
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
