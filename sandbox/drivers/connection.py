"""The way to the Docker daemon, and what its silence means."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import docker
from docker.errors import APIError, DockerException
from requests import RequestException
from urllib3.exceptions import HTTPError

from policy.errors import UserError
from sandbox.errors import SandboxUnavailableError

REMEDY = (
    "Start Docker and check that this user may use it (`docker info`), or point DOCKER_HOST at a daemon "
    "that runs."
)
_RUNTIME_REMEDY = (
    "Install the runtime and register it with the daemon (for gVisor, `runsc install`), or correct "
    "FORGEAI_SANDBOX_RUNTIME. Nothing runs under another in its place."
)


def unavailable(cause: object) -> SandboxUnavailableError:
    return SandboxUnavailableError(f"Docker does not answer, so no tests can run. {REMEDY} ({cause})")


class Connection:
    """Connects on first use, and again after each failure to connect."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._api: docker.APIClient | None = None
        # Containers whose removal has not been seen through.
        self.unremoved: set[str] = set()

    @contextmanager
    def api(self) -> Iterator[docker.APIClient]:
        try:
            with self._lock:
                if self._api is None:
                    self._api = docker.from_env(max_pool_size=32).api
                api = self._api
            yield api
        except APIError as error:
            if re.search(r"unknown (or invalid )?runtime", str(error.explanation), re.IGNORECASE):
                raise UserError(f"Docker says: {error.explanation}. {_RUNTIME_REMEDY}") from error
            raise SandboxUnavailableError(
                f"Docker refused a request: {error.explanation}. Check the daemon's log and its free disk."
            ) from error
        except (DockerException, RequestException, HTTPError) as error:
            raise unavailable(error) from error

    def close(self) -> None:
        with self._lock:
            if self._api is not None:
                self._api.close()
                self._api = None
