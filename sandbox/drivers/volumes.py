"""Stores as Docker volumes.

A volume cannot be renamed or relabelled, so a second, empty volume publishes it: the key is that volume's
name and the entry is in its labels. Repository code can reach neither. Creating a volume whose name is
taken returns the first one, which makes publishing atomic for every worker on the daemon.
"""

import uuid
from contextlib import suppress
from typing import Any

from docker.errors import APIError, NotFound

from sandbox import hardening
from sandbox.drivers.base import Published
from sandbox.drivers.connection import Connection

_STORE_LABEL = "forgeai.store"
_DETAILS_LABEL = "forgeai.details"
_IN_USE = 409


class Volumes:
    def __init__(self, connection: Connection, installation: str) -> None:
        self._connection = connection
        self._installation = installation

    def create(self, *, run: str) -> str:
        store = f"forgeai-env-{uuid.uuid4().hex}"
        with self._connection.api() as api:
            api.create_volume(store, labels=hardening.labels(self._installation, run))
        return store

    def remove(self, store: str) -> None:
        with self._connection.api() as api, suppress(NotFound):
            try:
                api.remove_volume(store)
            except APIError as error:
                if error.status_code != _IN_USE:
                    raise

    def publish(self, key: str, entry: Published) -> Published:
        labels = {
            hardening.INSTALLATION_LABEL: self._installation,
            _STORE_LABEL: entry.store,
            _DETAILS_LABEL: entry.details,
        }
        with self._connection.api() as api:
            return _entry(api.create_volume(_marker(key), labels=labels))

    def find(self, key: str) -> Published | None:
        with self._connection.api() as api, suppress(NotFound):
            return _entry(api.inspect_volume(_marker(key)))
        return None

    def withdraw(self, key: str, store: str) -> None:
        entry = self.find(key)
        if entry and entry.store == store:
            self.remove(_marker(key))
        self.remove(store)

    def remove_unpublished(self, run: str) -> None:
        with self._connection.api() as api:
            listing = api.volumes({"label": f"{hardening.INSTALLATION_LABEL}={self._installation}"})
        labels = {volume["Name"]: volume["Labels"] for volume in listing["Volumes"] or ()}
        published = {found.get(_STORE_LABEL) for found in labels.values()}
        for name, found in labels.items():
            if found.get(hardening.RUN_LABEL) == run and name not in published:
                self.remove(name)


def _marker(key: str) -> str:
    return f"forgeai-ready-{key}"


def _entry(volume: dict[str, Any]) -> Published:
    return Published(volume["Labels"][_STORE_LABEL], volume["Labels"][_DETAILS_LABEL])
