"""What an installation and a repository's admin can set."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from policy import UserError, normalize_path
from sandbox.egress.settings import EgressSettings

ImageName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=500, pattern=r"^([A-Za-z0-9][A-Za-z0-9_.:/@-]*)?$"),
]
VariableName = Annotated[str, StringConstraints(max_length=200, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
VariableValue = Annotated[str, StringConstraints(max_length=8192, pattern=r"^[^\x00]*$")]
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
    # Labels containers, networks and stores, so that a dead worker's can be told from a live one's.
    worker: str = ""
    # One of the daemon's runtimes, such as gVisor's runsc. Empty for its default.
    runtime: str = ""
    # The disk that all cached environments may take together.
    cache_mb: int = 20_480
    egress: EgressSettings = field(default_factory=EgressSettings)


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
    # What an install may write to its environment, downloads included.
    install_disk_mb: int = Field(default=10_240, ge=1, le=1024 * 1024)

    def at_least_usual(self) -> "Limits":
        """Limits that were tightened for the tests must not starve a package manager or a database."""
        usual = Limits()
        sizes = {
            name: max(getattr(self, name), getattr(usual, name)) for name in ("memory_mb", "pids", "disk_mb")
        }
        return self.model_copy(update=sizes)

    def for_install(self) -> "Limits":
        return self.at_least_usual().model_copy(update={"seconds": self.install_seconds})


class ImageNeed(BaseModel):
    """Which image a project needs."""

    model_config = ConfigDict(frozen=True)

    # An admin's choice, which wins.
    name: str = ""
    # python, node, go, rust, postgresql or redis. Empty where any image will do.
    language: str = ""
    # The versions that the project asks for, as a PEP 440 specifier such as ">=3.12", and in which file.
    versions: str = ""
    asked_in: str = ""


ANY_IMAGE = ImageNeed()


class Service(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["postgresql", "redis"]
    # Empty for the default image.
    image: ImageName = ""


class ProjectSettings(BaseModel):
    """An admin's settings for one project. Commands are shell text; an empty one is detected."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    test_command: Command = ""
    install_command: Command = ""
    # Runs before the tests, in their container. If it fails, the tree does not build.
    build_command: Command = ""
    # Runs in a fresh container of its own.
    lint_command: Command = ""
    image: ImageName = ""
    # Where in the repository the project is, and its commands run. Empty for the root.
    folder: str = Field(default="", max_length=500)
    # Plain values, which repository code can read: never a secret.
    environment: dict[VariableName, VariableValue] = Field(default_factory=dict, max_length=100)
    services: tuple[Service, ...] = Field(default=(), max_length=2)
    limits: Limits = Limits()

    @field_validator("folder")
    @classmethod
    def check_folder(cls, folder: str) -> str:
        try:
            return normalize_path(folder.strip() or ".")
        except UserError as error:
            raise ValueError(str(error)) from None

    @field_validator("environment")
    @classmethod
    def check_environment(cls, environment: dict[str, str]) -> dict[str, str]:
        if ours := [name for name in environment if name.startswith("FORGEAI_") or name in ("HOME", "PATH")]:
            raise ValueError(f"the sandbox itself sets {ours[0]}; set it in the command instead")
        return environment

    @field_validator("services")
    @classmethod
    def check_services(cls, services: tuple[Service, ...]) -> tuple[Service, ...]:
        if len({service.kind for service in services}) < len(services):
            raise ValueError("each kind of service can be listed once")
        return services
