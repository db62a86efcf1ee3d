"""The worker's side of jobs."""

from typing import Any

import structlog

from policy import OutageError, UserError
from runs.core.models import Job
from runs.forges import locate, open_forge
from runs.options import current_options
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
        if job.kind == Job.Kind.CREATE_SAMPLE:
            status, answer = Job.Status.ANSWERED, create_sample()
        else:
            status, answer = Job.Status.ANSWERED, inspect_repository(job.question["source"])
    except UserError as error:
        status, answer = Job.Status.REFUSED, {"message": str(error)}
    except OutageError as error:
        status, answer = Job.Status.UNAVAILABLE, {"message": str(error)}
    except Exception:
        log.exception("a fault of our own", job=job.kind)
        status, answer = (
            Job.Status.UNAVAILABLE,
            {"message": "The worker hit a fault; its log has the details."},
        )
    jobs.update(status=status, answer=current_options().redactor.redact_value(answer))


def inspect_repository(source: str) -> dict[str, Any]:
    options = current_options()
    location = locate(source, options.forge_accounts, options.local_repo_roots)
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
    return {
        "kind": Repository.Kind.SAMPLE,
        "source": str(path),
        "name": "sample/split-bill",
        "default_branch": SAMPLE_BRANCH,
    }
