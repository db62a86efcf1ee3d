"""The worker's side of jobs."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import structlog

from policy import OutageError, UserError
from runs.catalog import listings
from runs.core.models import Job
from runs.core.request_ids import caused_by
from runs.custom_agents import reviewing
from runs.forges import locate, open_forge
from runs.options import current_options
from runs.pipeline import services
from runs.pipeline.agent_files import read_agent_files
from runs.pipeline.extensions import extensions
from runs.pipeline.sample.repository import SAMPLE_BRANCH, ensure_sample_repository
from runs.repos.models import Repository
from sandbox.workspace import default_branch

log = structlog.get_logger()


def answer_job(job_id: int) -> None:
    jobs = Job.objects.filter(pk=job_id)
    job = jobs.first()
    if job is None or not jobs.filter(status=Job.Status.WAITING).update(status=Job.Status.TAKEN):
        return
    try:
        with caused_by(job.request_id):
            log.info("job", job=job.kind)
            status, answer = Job.Status.ANSWERED, (ANSWERS | extensions().answers)[job.kind](**job.question)
    except UserError as error:
        status, answer = Job.Status.REFUSED, {"message": str(error)}
    except OutageError as error:
        status, answer = Job.Status.UNAVAILABLE, {"message": str(error)}
    except Exception:
        log.exception("a fault of our own", job=job.kind, request_id=job.request_id)
        status, answer = (
            Job.Status.UNAVAILABLE,
            {"message": "The worker hit a fault; its log has the details."},
        )
    # A slow job is handed out again, and the first answer stands.
    unanswered = jobs.filter(status__in=(Job.Status.WAITING, Job.Status.TAKEN))
    unanswered.update(status=status, answer=current_options().redactor.redact_value(answer))


def inspect_repository(source: str) -> dict[str, Any]:
    options = current_options()
    location = locate(source, options.forge_accounts, options.local_repo_roots)
    if location.kind == "git" and not location.source.endswith(".git"):
        # A web address is seldom the one for cloning, and one repository should not be connected twice.
        with suppress(UserError):
            return inspect_repository(f"{location.source}.git")
    forge = open_forge(location, options.forge_accounts, options.local_repo_roots)
    if not forge.describe().can_push:
        raise UserError(
            f"ForgeAI can read {location.name} but not write to it, so it could never publish. "
            "Give it write access, then connect again."
        )
    # Asking git, not the forge's API, also proves that a fetch will work.
    branch = default_branch(forge.remote())
    return {"kind": location.kind, "source": location.source, "name": location.name, "default_branch": branch}


def create_sample() -> dict[str, Any]:
    path = ensure_sample_repository(current_options().data_dir)
    # Each worker has its own copy, in its own folder, and all are one repository.
    known = Repository.objects.filter(kind=Repository.Kind.SAMPLE).order_by("pk").first()
    return {
        "kind": Repository.Kind.SAMPLE,
        "source": known.source if known else str(path),
        "name": "sample/split-bill",
        "default_branch": SAMPLE_BRANCH,
    }


def find_untracked(repository_id: int, paths: list[str]) -> dict[str, Any]:
    repository = Repository.objects.get(pk=repository_id)
    remote, store = services.forge_for(repository).remote(), services.store_for(repository)
    tracked = store.entries(store.tree_of(store.fetch(remote, default_branch(remote))))
    return {"paths": [path for path in paths if path not in tracked]}


ANSWERS: dict[str, Callable[..., dict[str, Any]]] = {
    Job.Kind.INSPECT_REPOSITORY: inspect_repository,
    Job.Kind.CREATE_SAMPLE: create_sample,
    Job.Kind.FIND_UNTRACKED: find_untracked,
    listings.JOB: listings.ask_providers,
    reviewing.JOB: read_agent_files,
}
