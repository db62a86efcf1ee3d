"""A job's surroundings on Docker."""

from sandbox.drivers.connection import Connection
from sandbox.drivers.surroundings import HostSurroundings
from sandbox.settings import SandboxSettings


class DockerSurroundings(HostSurroundings):
    def __init__(self, connection: Connection, settings: SandboxSettings) -> None:
        self._connection = connection
        self._settings = settings
