"""Drivers run one shell script in one fresh place. They know nothing of projects or tests."""

from sandbox.drivers.base import Driver
from sandbox.settings import SandboxSettings


def open_driver(settings: SandboxSettings) -> Driver:
    # Imported here because the Docker SDK is slow to load, and the web process never needs it.
    if settings.driver == "docker":
        from sandbox.drivers.docker import DockerDriver

        return DockerDriver(settings)
    if settings.driver == "process":
        from sandbox.drivers.process import ProcessDriver

        return ProcessDriver(settings)
    raise ValueError(f"Unknown sandbox driver {settings.driver!r}: use 'docker' or 'process'.")
