from hashlib import sha256

from django.db import transaction
from django.utils import timezone

from policy import UserError, printable_path
from runs.audit import log as audit
from runs.audit.actors import Actor, Role
from runs.core.actions.inputs import checked_text
from runs.core.errors import ConflictError, NotFoundError
from runs.core.permissions import require_role
from runs.core.selectors import get_repository
from runs.core.terms import AgentTerms
from runs.custom_agents.models import Acceptance
from runs.custom_agents.reviewing import review_files
from runs.repos.models import Repository


def accept_agent(repository_id: int, path: str, digest: str, *, actor: Actor) -> AgentTerms:
    """`digest` is the SHA-256 of what the admin read. The new text replaces any that was accepted before."""
    repository = get_repository(actor, repository_id)
    require_role(actor, Role.ADMIN, "accept an agent")
    path, digest = checked_text(path, "path", 1_000, required=True), checked_text(digest, "digest", 64)
    review = next((each for each in review_files(actor, repository_id) if each.file.path == path), None)
    if review is None or review.is_gone:
        raise NotFoundError(f"The default branch holds no agent file {printable_path(path)}.")
    if review.choice.problem or review.content is None:
        raise UserError(f"It cannot be accepted. {review.choice.problem}")
    if review.file.digest != digest:
        raise ConflictError(f"{printable_path(path)} is no longer the text that you read. Read it again.")
    agent = review.choice.agent
    with transaction.atomic():
        Repository.objects.select_for_update().get(pk=repository.pk)
        earlier = Acceptance.objects.filter(repository=repository, name=agent.name).first()
        new = {
            "path": path,
            "content": review.content,
            "accepted_by": actor.name,
            "accepted_at": timezone.now(),
        }
        Acceptance.objects.update_or_create(repository=repository, name=agent.name, defaults=new)
        audit.record(
            "agent.accepted",
            actor=actor,
            target=repository.name,
            repository_id=repository.pk,
            **agent.model_dump(mode="json", include={"name", "path", "digest", "model", "tools"}),
            replaced_digest=sha256(earlier.content).hexdigest() if earlier else None,
        )
    return agent


@transaction.atomic
def revoke_agent(repository_id: int, name: str, *, actor: Actor) -> None:
    repository = get_repository(actor, repository_id)
    require_role(actor, Role.ADMIN, "revoke an agent")
    rows = Acceptance.objects.select_for_update().filter(repository=repository)
    if (row := rows.filter(name=checked_text(name, "name", 50)).first()) is None:
        raise NotFoundError(f"No agent of that name is accepted on {repository.name}.")
    row.delete()
    audit.record(
        "agent.revoked",
        actor=actor,
        target=repository.name,
        repository_id=repository.pk,
        name=row.name,
        path=row.path,
        digest=sha256(row.content).hexdigest(),
    )
