"""What django-allauth asks of us about second factors."""

from base64 import urlsafe_b64encode
from urllib.parse import urlsplit

from allauth.core import context
from allauth.mfa.adapter import DefaultMFAAdapter
from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac

from forgeai.accounts.models import User
from runs.core.errors import ConflictError
from runs.options import current_options


def cipher(secret_key: str | None = None) -> Fernet:
    """Its key is derived from the secret key, which is not in the database."""
    derived = salted_hmac("second factors", "key", secret_key, algorithm="sha256")
    return Fernet(urlsafe_b64encode(derived.digest()))


def ciphers() -> MultiFernet:
    return MultiFernet([cipher(), *map(cipher, settings.SECRET_KEY_FALLBACKS)])


class Adapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return ciphers().decrypt(encrypted_text).decode()
        except InvalidToken:
            raise ConflictError(
                "This second factor was set up under another FORGEAI_SECRET_KEY. An admin can list that key "
                "in FORGEAI_OLD_SECRET_KEYS, or run `forgeai user reset NAME`."
            ) from None

    def _get_user_identifier(self, user: User) -> str:
        return user.username

    def get_public_key_credential_rp_entity(self) -> dict[str, str]:
        """A proxy may rewrite the Host header, so the public address comes first."""
        address = current_options().public_url or f"//{context.request.get_host()}"
        return {"id": urlsplit(address).hostname or "", "name": "ForgeAI"}
