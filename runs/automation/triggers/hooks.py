"""An admin installs or removes a repository's webhook."""

import hashlib
import hmac

from django.db import transaction

from policy import UserError
from runs.audit import log as audit
from runs.audit.actors import Actor
from runs.automation.models import Listener
from runs.core.actions.settings import require_admin
from runs.core.jobs import ask_worker
from runs.options import current_options
from runs.repos.models import Repository

SET_HOOK = "set_hook"
NO_SECRET = "FORGEAI_WEBHOOK_SECRET is not set. Set it to a long random text, then restart ForgeAI."
NO_ADDRESS = (
    "FORGEAI_PUBLIC_URL is not set, so the forge would not know where to deliver. Set it and restart "
    "ForgeAI, or switch polling on."
)


def secret_of(repository_id: int) -> str:
    """A repository's admins may get at its hook's secret, so each has its own."""
    if not (key := current_options().webhook_secret):
        raise UserError(NO_SECRET)
    return hmac.new(key.encode(), f"hook of repository {repository_id}".encode(), hashlib.sha256).hexdigest()


def why_no_hook() -> str:
    options = current_options()
    return NO_ADDRESS if not options.public_url else NO_SECRET if not options.webhook_secret else ""


def address_of(repository: Repository) -> str:
    base = current_options().public_url
    return base and f"{base}/webhooks/{repository.kind}?repository={repository.pk}"


def listener_of(repository: Repository) -> Listener:
    return Listener.objects.filter(pk=repository.pk).first() or Listener(repository=repository)


def require_forge(repository: Repository) -> None:
    if not repository.has_pull_requests:
        raise UserError(f"{repository.name} is not on GitHub, Forgejo or Gitea. Connect one that is.")


def set_hook(repository_id: int, *, installed: bool, actor: Actor) -> Listener:
    require_admin(repository_id, actor)
    repository = Repository.objects.get(pk=repository_id)
    require_forge(repository)
    if installed and (problem := why_no_hook()):
        raise UserError(problem)
    url = address_of(repository) if installed else ""
    # The console may have had another address when the last one was installed.
    stale = sorted({listener_of(repository).hook_url, address_of(repository)} - {url, ""})
    ask_worker(SET_HOOK, repository_id=repository_id, url=url, stale=stale)
    with transaction.atomic():
        listener, _ = Listener.objects.update_or_create(repository=repository, defaults={"hook_url": url})
        action = "repository.hook_installed" if installed else "repository.hook_removed"
        audit.record(action, actor=actor, target=repository.name, repository_id=repository_id, url=url)
    return listener
