"""The checked configuration, as the layers of `runs` see it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from django.conf import settings

from policy import Redactor
from runs.forges import ForgeAccount
from runs.options.model_options import ModelOptions
from runs.options.run_budget import RunBudget
from runs.providers import Endpoint
from sandbox.egress.settings import EgressSettings
from sandbox.workspace.limits import StoreLimits

if TYPE_CHECKING:
    from sandbox.workspace.signing import Signer

__all__ = ["Options", "current_options"]

USUAL_STORE = StoreLimits()


@dataclass(frozen=True)
class Options:
    """In the web process `endpoints` and `forge_accounts` are empty: it asks a worker instead."""

    data_dir: Path
    production: bool = False
    public_url: str = ""
    redis_url: str = field(default="", repr=False)
    model: str = ""
    endpoints: dict[str, Endpoint] = field(default_factory=dict)
    forge_accounts: tuple[ForgeAccount, ...] = ()
    local_repo_roots: tuple[Path, ...] = ()
    agents_dir: Path | None = None
    sandbox_driver: Literal["docker", "process"] = "docker"
    sandbox_image: str = ""
    sandbox_install_network: bool = True
    sandbox_runtime: str = ""
    sandbox_cache_mb: int = 20_480
    sandbox_ca_bundle: Path | None = None
    sandbox_egress: EgressSettings = field(default_factory=EgressSettings)
    worker_threads: int = 64
    lease_seconds: float = 30
    secrets: tuple[str, ...] = field(default=(), repr=False)
    models: ModelOptions = field(default_factory=ModelOptions)
    # The first signs new audit rows; each can verify old ones.
    audit_keys: tuple[str, ...] = field(default=(), repr=False)
    run_budget: RunBudget = field(default_factory=RunBudget)
    sandbox_slots: int = 8
    database_connections: int = 16
    max_repository_files: int = USUAL_STORE.files
    max_repository_mb: int = USUAL_STORE.tree_mb
    max_fetch_mb: int = USUAL_STORE.fetch_mb
    max_fetch_seconds: int = USUAL_STORE.fetch_seconds
    max_change_files: int = 100
    max_change_mb: int = 4
    search_model: str = ""
    search_sync_seconds: int = 300
    webhook_secret: str = field(default="", repr=False)
    # Only in a worker that has a key for commits.
    signer: "Signer | None" = None

    @property
    def store_limits(self) -> StoreLimits:
        return StoreLimits(
            self.max_repository_files, self.max_repository_mb, self.max_fetch_mb, self.max_fetch_seconds
        )

    @cached_property
    def redactor(self) -> Redactor:
        return Redactor(self.secrets)


def current_options() -> Options:
    """Ask at each use: a reload puts new ones in place."""
    options: Options = settings.FORGEAI
    return options
