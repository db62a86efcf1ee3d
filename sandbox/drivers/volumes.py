"""Stores as Docker volumes.

A volume cannot be renamed or relabelled, so a second, empty volume publishes it: the key is that volume's
name and the entry is in its labels. Repository code can reach neither. Creating a volume whose name is
taken returns the first one, which makes publishing atomic for every worker on the daemon. A later use is
recorded in the same way, by an empty volume with the time in a label.
"""

import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from docker.errors import APIError, NotFound

from sandbox import hardening
from sandbox.drivers.base import Published
from sandbox.drivers.connection import Connection

if TYPE_CHECKING:
    from sandbox.drivers.meters import Meter

# Uses that are closer together than this are recorded as one.
STAMP_SECONDS = 600
_STORE_LABEL = "forgeai.store"
_DETAILS_LABEL = "forgeai.details"
_ONLY_FOR_LABEL = "forgeai.only-for"
_SIZE_LABEL = "forgeai.kb"
_USED_LABEL = "forgeai.used"
_STAMP_LABEL = "forgeai.stamp-of"
_IN_USE = 409


@dataclass(frozen=True)
class Kept:
    """A published store."""

    store: str
    marker: str
    # The run that it serves alone, if any.
    run: str
    size_kb: int
    used_at: float
    # Oldest first.
    stamps: tuple[str, ...]


@dataclass(frozen=True)
class Inventory:
    kept: list[Kept]
    # As Docker lists them.
    unpublished: list[dict[str, Any]]
    stale_stamps: list[str]


class Volumes:
    def __init__(self, connection: Connection, installation: str, worker: str = "") -> None:
        self._connection = connection
        self._installation = installation
        self._worker = worker
        # For each store that is being written. Each store ends in `publish` or `remove`, which let go of it.
        self.meters: dict[str, Meter] = {}

    def create(self, *, run: str) -> str:
        store = f"forgeai-env-{uuid.uuid4().hex}"
        labels = {**hardening.labels(self._installation, run), hardening.WORKER_LABEL: self._worker}
        with self._connection.api() as api:
            api.create_volume(store, labels=labels)
        return store

    def remove(self, store: str) -> None:
        self._end_metering(store)
        self._remove_unless_mounted(store)

    def publish(self, key: str, entry: Published) -> Published:
        labels = {
            hardening.INSTALLATION_LABEL: self._installation,
            _STORE_LABEL: entry.store,
            _DETAILS_LABEL: entry.details,
            _ONLY_FOR_LABEL: entry.run,
            _SIZE_LABEL: str(self._end_metering(entry.store)),
            _USED_LABEL: str(time.time()),
        }
        with self._connection.api() as api:
            return _entry(api.create_volume(_marker(key), labels=labels))

    def find(self, key: str) -> Published | None:
        """Counts as a use."""
        if (marker := self._inspect(_marker(key))) is None:
            return None
        entry, now = _entry(marker), time.time()
        if now - _used_at(marker) > STAMP_SECONDS:
            labels = {
                hardening.INSTALLATION_LABEL: self._installation,
                _STAMP_LABEL: entry.store,
                _USED_LABEL: str(now),
            }
            with self._connection.api() as api:
                api.create_volume(f"{entry.store}-used-{int(now // STAMP_SECONDS)}", labels=labels)
        return entry

    def withdraw(self, key: str, store: str) -> None:
        marker = self._inspect(_marker(key))
        if marker and _entry(marker).store == store:
            self.remove(_marker(key))
        self.remove(store)

    def remove_unpublished(self, run: str) -> None:
        for volume in self.inventory().unpublished:
            if volume["Labels"][hardening.RUN_LABEL] == run:
                self.remove(volume["Name"])

    def evict(self, kept: Kept) -> bool:
        """False, with nothing removed, if a container has it mounted."""
        if not self._remove_unless_mounted(kept.store):
            return False
        for name in (kept.marker, *kept.stamps):
            self.remove(name)
        return True

    def inventory(self) -> Inventory:
        with self._connection.api() as api:
            listing = api.volumes({"label": f"{hardening.INSTALLATION_LABEL}={self._installation}"})
        volumes = sorted(listing["Volumes"] or (), key=_used_at)
        stamps: dict[str, list[dict[str, Any]]] = {}
        for volume in volumes:
            if store := volume["Labels"].get(_STAMP_LABEL):
                stamps.setdefault(store, []).append(volume)
        kept = [
            _kept(volume, stamps.get(volume["Labels"][_STORE_LABEL], []))
            for volume in volumes
            if _STORE_LABEL in volume["Labels"]
        ]
        published = {one.store for one in kept}
        return Inventory(
            kept,
            [one for one in volumes if hardening.RUN_LABEL in one["Labels"] and one["Name"] not in published],
            [
                stamp["Name"]
                for store, own in stamps.items()
                for stamp in (own[:-1] if store in published else own)
            ],
        )

    def _inspect(self, name: str) -> dict[str, Any] | None:
        with self._connection.api() as api, suppress(NotFound):
            return dict(api.inspect_volume(name))
        return None

    def _end_metering(self, store: str) -> int:
        """Returns its last weight."""
        if (meter := self.meters.pop(store, None)) is None:
            return 0
        meter.close()
        return meter.used_kb

    def _remove_unless_mounted(self, name: str) -> bool:
        with self._connection.api() as api, suppress(NotFound):
            try:
                api.remove_volume(name)
            except APIError as error:
                if error.status_code != _IN_USE:
                    raise
                return False
        return True


def _marker(key: str) -> str:
    return f"forgeai-ready-{key}"


def _entry(marker: dict[str, Any]) -> Published:
    labels = marker["Labels"]
    return Published(labels[_STORE_LABEL], labels[_DETAILS_LABEL], labels.get(_ONLY_FOR_LABEL, ""))


def _used_at(volume: dict[str, Any]) -> float:
    return float(volume["Labels"].get(_USED_LABEL, 0))


def _kept(marker: dict[str, Any], stamps: list[dict[str, Any]]) -> Kept:
    entry = _entry(marker)
    return Kept(
        store=entry.store,
        marker=marker["Name"],
        run=entry.run,
        size_kb=int(marker["Labels"].get(_SIZE_LABEL, 0)),
        used_at=max(map(_used_at, (marker, *stamps))),
        stamps=tuple(stamp["Name"] for stamp in stamps),
    )
