"""Moves what the secret key encrypts from a retired key to the current one."""

from typing import Any

from allauth.mfa.models import Authenticator
from cryptography.fernet import InvalidToken
from django.db import transaction

from forgeai.accounts.allauth_adapter import ciphers
from runs.audit import log as audit
from runs.audit.actors import Actor, Role
from runs.audit.chain import id_of_key
from runs.core.permissions import require_role
from runs.options import current_options

# Where django-allauth keeps an authenticator app's key, and the seed of recovery codes.
ENCRYPTED = ("secret", "seed")


def encrypted_anew(data: dict[str, Any]) -> dict[str, str] | None:
    """None if no configured key opens it."""
    try:
        return {name: ciphers().rotate(data[name]).decode() for name in ENCRYPTED if name in data}
    except InvalidToken:
        return None


def users_with_unreadable_factors() -> list[str]:
    rows = Authenticator.objects.values_list("user__username", "data")
    return sorted({name for name, data in rows if encrypted_anew(data) is None})


@transaction.atomic
def rekey(*, actor: Actor) -> int:
    require_role(actor, Role.ADMIN, "change keys")
    count = 0
    for row in Authenticator.objects.select_for_update().order_by("pk"):
        if fresh := encrypted_anew(row.data):
            row.data |= fresh
            row.save(update_fields=["data"])
            count += 1
    signer = id_of_key(current_options().audit_keys[0])
    audit.record("keys.rotated", actor=actor, target="secret key", second_factors=count, signed_by=signer)
    return count
