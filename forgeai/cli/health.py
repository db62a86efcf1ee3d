"""`forgeai health`: one check for the image, whichever process it runs. It loads no Django."""

import os
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from policy import UserError

PULSE_SECONDS = 5
STALE_SECONDS = 60


def health(port: int) -> None:
    if (file := health_file()) and file.exists():
        if (age := time.time() - file.stat().st_mtime) > STALE_SECONDS:
            raise UserError(f"The process last reported to the database {age:.0f} s ago. See its log.")
    else:
        ask_web_server(port)
    print("ok")


def ask_web_server(port: int) -> None:
    with closing(HTTPConnection("127.0.0.1", port, timeout=4)) as client:
        try:
            client.request("GET", "/healthz")
            status = client.getresponse().status
        except (OSError, HTTPException):
            raise UserError(
                f"No web server answers on port {port}, and no worker or scheduler has written "
                "FORGEAI_HEALTH_FILE. See the log."
            ) from None
    if status != 200:
        raise UserError(f"The web server answered /healthz with status {status}. See its log.")


def health_file() -> Path | None:
    name = os.environ.get("FORGEAI_HEALTH_FILE", "").strip()
    return Path(name) if name else None


def pulse() -> None:
    if file := health_file():
        try:
            file.touch()
        except OSError as error:
            raise UserError(
                f"FORGEAI_HEALTH_FILE: cannot write {file} ({error.strerror}). Name a file in a folder that "
                "this process can write to."
            ) from None
