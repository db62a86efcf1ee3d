"""One job's container, from its creation to its removal."""

import tarfile
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from docker import APIClient
from requests import Response

from policy.errors import StoppedError
from sandbox import hardening
from sandbox.drivers.attachment import Attachment
from sandbox.drivers.base import Clock, Exit, Streams
from sandbox.drivers.connection import Connection
from sandbox.drivers.sidecars import remove_container
from sandbox.errors import SandboxUnavailableError

_KILLED = 137
_EXIT_SECONDS = 60


class Container:
    """It is in `existing` for as long as Docker may have it."""

    def __init__(self, connection: Connection, existing: set["Container"]) -> None:
        # Named here, so that it can be removed even if the answer to `create` never arrives.
        self._name = f"forgeai-{uuid.uuid4().hex}"
        self._connection = connection
        self._existing = existing
        self._attachment: Attachment | None = None
        self._exit: Response | None = None
        # A removal waits for the start, or for another removal, so it returns with the container gone.
        self._changing = threading.Lock()
        self._taken_away = False
        existing.add(self)

    def start(self, config: dict[str, Any], *, new_store: bool) -> None:
        with self._changing, self._connection.api() as api:
            self._raise_if_taken_away()
            api.create_container_from_config(config, self._name)  # type: ignore[no-untyped-call]
            if new_store:
                api.put_archive(self._name, hardening.STORE_MOUNT, _store_folder())
            self._attachment = Attachment(api, self._name)
            # Asked now, so that it breaks if the connection does: a cut stream looks like one that ended.
            self._exit = _ask_for_exit(api, self._name)
            api.start(self._name)

    def exchange(self, streams: Streams, clock: Clock, until: Callable[[], bool] | None = None) -> bool:
        assert self._attachment
        try:
            return self._attachment.exchange(streams, clock, until)
        finally:
            self._raise_if_taken_away()

    def wait(self) -> Exit:
        assert self._exit is not None
        try:
            with self._connection.api() as api:
                code = self._exit.json()["StatusCode"]
                return Exit(code, code == _KILLED and api.inspect_container(self._name)["State"]["OOMKilled"])
        finally:
            self._raise_if_taken_away()

    def close(self) -> None:
        # With Docker away it stays in `existing` for another try, and expires by itself meanwhile.
        with suppress(SandboxUnavailableError):
            self._remove()
        attachment, self._attachment = self._attachment, None
        if attachment:
            attachment.close()
        if self._exit is not None:
            self._exit.close()

    def take_away(self) -> None:
        """For another thread than the one that uses it."""
        self._taken_away = True
        self._remove()

    def _remove(self) -> None:
        with self._changing:
            # Docker does not finish a removal while it has output that we have not read.
            if attachment := self._attachment:
                attachment.hang_up()
            if self in self._existing:
                remove_container(self._connection, self._name)
                self._existing.discard(self)

    def _raise_if_taken_away(self) -> None:
        # An exit that we caused says nothing about the tests.
        if self._taken_away:
            raise StoppedError("The sandbox was closed.")


def _ask_for_exit(api: APIClient, name: str) -> Response:
    """Docker sends the headers at once, and the body when the container has ended."""
    url = f"{api.base_url}/v{api.api_version}/containers/{name}/wait"
    answer = api.post(url, params={"condition": "next-exit"}, stream=True, timeout=_EXIT_SECONDS)
    answer.raise_for_status()
    return answer


def _store_folder() -> bytes:
    folder = tarfile.TarInfo(hardening.STORE_FOLDER)
    folder.type, folder.mode = tarfile.DIRTYPE, 0o755
    folder.uid = folder.gid = hardening.USER_ID
    return folder.tobuf() + bytes(2 * tarfile.BLOCKSIZE)
