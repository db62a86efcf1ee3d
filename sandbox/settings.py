"""What an installation and a repository's admin can set."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Command = Annotated[str, StringConstraints(strip_whitespace=True, max_length=8192, pattern=r"^[^\x00]*$")]


@dataclass(frozen=True)
class SandboxSettings:
    # Labels containers and volumes, so that installations which share a daemon leave each other's alone.
    installation: str
    data_dir: Path
    driver: Literal["docker", "process"] = "docker"
    # Empty for the default image.
    image: str = ""
    install_network: bool = True
    # None to find the host's.
    ca_bundle: Path | None = None


class Limits(BaseModel):
    """Every limit has a floor, because Docker reads zero as no limit."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    memory_mb: int = Field(default=2048, ge=32, le=1024 * 1024)
    cpus: float = Field(default=2.0, ge=0.05, le=1024)
    pids: int = Field(default=512, ge=16, le=1_000_000)
    seconds: int = Field(default=600, ge=1, le=86_400)
    output_bytes: int = Field(default=65_536, ge=256, le=16 * 1024 * 1024)
    # The size of each writable folder. They live in memory, so their contents count as memory too.
    disk_mb: int = Field(default=1024, ge=1, le=1024 * 1024)
    install_seconds: int = Field(default=1200, ge=1, le=86_400)

    def for_install(self) -> "Limits":
        """Limits that were tightened for the tests must not starve a package manager."""
        usual = Limits()
        sizes = {
            name: max(getattr(self, name), getattr(usual, name)) for name in ("memory_mb", "pids", "disk_mb")
        }
        return self.model_copy(update={**sizes, "seconds": self.install_seconds})


class ProjectSettings(BaseModel):
    """An admin's settings for one repository. Commands are shell text; an empty one is detected."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    test_command: Command = ""
    install_command: Command = ""
    limits: Limits = Limits()
