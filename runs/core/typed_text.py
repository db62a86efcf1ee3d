"""Redacts what people type, also of secrets that the web process must not know.

A worker publishes a salted digest of each long secret. That is enough to recognise one, and no help in
finding one.
"""

import hashlib
import re
import secrets
from collections.abc import Iterable

from policy import REDACTED
from runs.core.models import Worker
from runs.options import current_options

# A shorter secret might be guessed from its digest.
SHORTEST_PUBLISHED = 20


def digest(salt: str, text: str) -> str:
    return hashlib.sha256(f"{salt}{text}".encode(errors="replace")).hexdigest()


def published_digests(known: Iterable[str]) -> list[tuple[int, str, str]]:
    salt = secrets.token_hex(16)
    return [
        (len(secret), salt, digest(salt, secret)) for secret in known if len(secret) >= SHORTEST_PUBLISHED
    ]


def without_workers_secrets(text: str) -> str:
    words = set(re.findall(rf"\S{{{SHORTEST_PUBLISHED},}}", text))
    if not words:
        return text
    published = Worker.objects.order_by("-seen_at").values_list("secret_digests", flat=True)
    # Workers share one configuration, so the latest speaks for all.
    for length, salt, wanted in published.first() or ():
        for piece in {word[at : at + length] for word in words for at in range(len(word) - length + 1)}:
            if digest(salt, piece) == wanted:
                text = text.replace(piece, REDACTED)
    return text


def redact_typed(text: str) -> str:
    return without_workers_secrets(current_options().redactor.redact(text))
