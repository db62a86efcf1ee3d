"""The worker's handle on a repository's forge, and who counts as a writer there."""

from policy import UserError
from runs.forges.hosted import HostedForge
from runs.pipeline import services
from runs.repos.automation.triggers import Triggers
from runs.repos.models import Repository


def hosted_forge(repository: Repository) -> HostedForge:
    forge = services.forge_for(repository)
    if not isinstance(forge, HostedForge):
        raise UserError(f"{repository.name} is not on GitHub, Forgejo or Gitea, so it has no issues.")
    return forge


def is_writer(repository: Repository, forge: HostedForge, login: str) -> bool:
    """The forge's word. Where the token may not ask, an admin's list, and nobody else."""
    if not login or forge.directory.is_us(login):
        return False
    if (allowed := forge.directory.can_write(login)) is not None:
        return allowed
    return login.lower() in {writer.lower().removeprefix("@") for writer in Triggers.of(repository).writers}
