"""Chooses the role and the kind of run for a request. It asks no forge: the web process calls it too."""

from dataclasses import dataclass

from policy import UserError
from runs.automation.triggers.request import WorkRequest
from runs.core.models import Run
from runs.repos.models import Repository


@dataclass(frozen=True)
class Assignment:
    role: str = ""
    kind: Run.Kind = Run.Kind.CHANGE


def assignment_for(repository: Repository, request: WorkRequest) -> Assignment:
    if request.is_pull:
        raise UserError("ForgeAI does not change a person's pull request. Open an issue for the change.")
    return Assignment()
