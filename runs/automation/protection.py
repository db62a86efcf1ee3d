from runs.forges.hosted import HostedForge
from runs.repos.automation.conventions import Conventions
from runs.repos.models import Repository


def is_protected(repository: Repository, forge: HostedForge, branch: str) -> bool:
    is_listed = branch == repository.default_branch or Conventions.of(repository).protects(branch)
    return is_listed or forge.is_protected(branch)
