"""The worker's handles on git, forges, models and Docker."""

import os
import secrets
import socket
from collections.abc import Mapping
from functools import cache

from policy import UserError
from runs.core.actions.starting import NO_MODEL
from runs.core.models import SAMPLE_MODEL, Installation
from runs.forges import Forge, Location, open_forge
from runs.options import current_options
from runs.pipeline.sample.repository import ensure_sample_repository
from runs.pipeline.sample.script import ScriptedModel
from runs.providers import Endpoint, Model, open_model
from runs.repos.models import Repository
from sandbox import Sandbox, SandboxSettings
from sandbox.workspace import GitStore

# A container numbers its processes afresh, so a low id recurs: at each restart, and in its neighbours.
RECURRING_PIDS = range(100)
START_MARK = secrets.token_hex(3)


def worker_name() -> str:
    name = f"{socket.gethostname()}:{os.getpid()}"
    return f"{name}-{START_MARK}" if os.getpid() in RECURRING_PIDS else name


def sandbox_settings(installation: str, worker: str = "") -> SandboxSettings:
    options = current_options()
    return SandboxSettings(
        installation=installation,
        data_dir=options.data_dir,
        driver=options.sandbox_driver,
        image=options.sandbox_image,
        install_network=options.sandbox_install_network,
        ca_bundle=options.sandbox_ca_bundle,
        worker=worker,
        runtime=options.sandbox_runtime,
        cache_mb=options.sandbox_cache_mb,
        egress=options.sandbox_egress,
    )


@cache
def shared_sandbox() -> Sandbox:
    installation, _ = Installation.objects.get_or_create(pk=1)
    return Sandbox(
        sandbox_settings(installation.key, worker_name()),
        current_options().redactor,
        slots=lambda: current_options().sandbox_slots,
    )


def store_for(repository: Repository) -> GitStore:
    options = current_options()
    return GitStore(options.data_dir / "git" / f"{repository.pk}.git", options.store_limits)


def forge_for(repository: Repository) -> Forge:
    options = current_options()
    if repository.kind == Repository.Kind.SAMPLE:
        path = ensure_sample_repository(options.data_dir)
        return open_forge(Location("local", str(path), repository.name), (), [path])
    location = Location(repository.kind, repository.source, repository.name)  # type: ignore[arg-type]
    return open_forge(location, options.forge_accounts, options.local_repo_roots)


def model_for(spec: str, endpoints: Mapping[str, Endpoint] | None = None) -> Model:
    if not spec:
        raise UserError(NO_MODEL)
    endpoints = endpoints or current_options().endpoints
    return ScriptedModel() if spec == SAMPLE_MODEL else open_model(spec, endpoints)
