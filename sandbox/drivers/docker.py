"""Each job in a fresh, locked container: create, attach, start, wait, remove."""

import tarfile
import uuid
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property

from docker import APIClient
from docker.errors import APIError, NotFound

from policy.errors import StoppedError
from sandbox import hardening
from sandbox.drivers import images
from sandbox.drivers.attachment import Attachment
from sandbox.drivers.base import Clock, Exit, Image, Job, Streams
from sandbox.drivers.connection import Connection
from sandbox.drivers.docker_surroundings import DockerSurroundings
from sandbox.drivers.volumes import Volumes
from sandbox.errors import SandboxUnavailableError
from sandbox.settings import ANY_IMAGE, ImageNeed, SandboxSettings
from sandbox.watch import Watch

_KILLED = 137
_ALREADY_BEING_REMOVED = 409


class _OverfullError(Exception):
    pass


class DockerDriver:
    name = "docker"
    notes: tuple[str, ...] = ()

    def __init__(self, settings: SandboxSettings) -> None:
        self._settings = settings
        self._connection = Connection()
        self.stores = Volumes(self._connection, settings.installation, settings.worker)
        self.surroundings = DockerSurroundings(self._connection, settings, self.stores, self.ensure_image)
        # Containers that may exist, and those of them that `close` has taken from their jobs.
        self._started: set[str] = set()
        self._closed: set[str] = set()

    def describe(self) -> str:
        with self._connection.api() as api:
            return f"Docker {api.version()['Version']} answers."

    def find_image(self) -> Image | None:
        with self._connection.api() as api:
            return images.find_image(api, self._settings)

    def ensure_image(self, watch: Watch, need: ImageNeed = ANY_IMAGE) -> Image:
        with self._connection.api() as api:
            return images.ensure_image(api, self._settings, watch, need, self.run)

    def run(self, job: Job, streams: Streams) -> Exit:
        # Named here, so that it can be removed even if the answer to `create` never arrives.
        container = f"forgeai-{uuid.uuid4().hex}"

        def raise_if_closed() -> None:
            if container in self._closed:
                raise StoppedError("The sandbox was closed.")

        def tick() -> None:
            raise_if_closed()
            streams.on_tick()

        self._started.add(container)
        try:
            with self._connection.api() as api:
                return self._run(api, container, job, replace(streams, on_tick=tick))
        finally:
            # With Docker away it stays in `_started` for `close`, and expires by itself meanwhile.
            with suppress(SandboxUnavailableError):
                self._remove(container)
            # An exit that `close` caused says nothing about the tests.
            raise_if_closed()

    def remove_leftovers(self, run: str) -> None:
        labels = hardening.labels(self._settings.installation, run)
        with self._connection.api() as api:
            found = api.containers(all=True, filters={"label": [f"{k}={v}" for k, v in labels.items()]})
        for container in found:
            self._remove(container["Id"])
        self.stores.remove_unpublished(run)

    def close(self) -> None:
        containers = self._started.copy()
        self._closed |= containers
        with suppress(SandboxUnavailableError):
            for container in containers:
                self._remove(container)
        self._connection.close()

    @cached_property
    def _daemon_cpus(self) -> int:
        with self._connection.api() as api:
            return int(api.info()["NCPU"])

    def _run(self, api: APIClient, container: str, job: Job, streams: Streams) -> Exit:
        config = hardening.container_config(job, self._settings, daemon_cpus=self._daemon_cpus)
        api.create_container_from_config(config, container)  # type: ignore[no-untyped-call]
        if job.store_writable:
            api.put_archive(container, hardening.STORE_MOUNT, _store_folder())

        def tick(*, final: bool = False) -> None:
            streams.on_tick()
            if job.store_writable and self.surroundings.store_is_overfull(job, final=final):
                raise _OverfullError

        with closing(Attachment(api, container)) as attachment:
            api.start(container)
            try:
                ended = attachment.exchange(streams, Clock(job.limits.seconds, tick))
                tick(final=ended)
            except _OverfullError:
                return Exit(None, store_overfull=True)
            if not ended:
                return Exit(None)
        code = api.wait(container, timeout=30)["StatusCode"]
        return Exit(code, code == _KILLED and api.inspect_container(container)["State"]["OOMKilled"])

    def _remove(self, container: str) -> None:
        with self._connection.api() as api, suppress(NotFound):
            try:
                # `v` takes the unnamed volumes that an image may declare, never a store.
                api.remove_container(container, force=True, v=True)
            except APIError as error:
                if error.status_code != _ALREADY_BEING_REMOVED:
                    raise
        self._started.discard(container)


def _store_folder() -> bytes:
    folder = tarfile.TarInfo(hardening.STORE_FOLDER)
    folder.type, folder.mode = tarfile.DIRTYPE, 0o755
    folder.uid = folder.gid = hardening.USER_ID
    return folder.tobuf() + bytes(2 * tarfile.BLOCKSIZE)
