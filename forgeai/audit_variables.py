"""The keys of the audit chain, and retired secret keys."""

from pydantic import BaseModel, SecretStr, field_validator

MIN_KEY_CHARS = 32


class AuditVariables(BaseModel):
    audit_key: SecretStr | None = None
    old_audit_keys: tuple[SecretStr, ...] = ()
    old_secret_keys: tuple[SecretStr, ...] = ()

    @field_validator("audit_key")
    @classmethod
    def check_audit_key(cls, key: SecretStr) -> SecretStr:
        if len(key) < MIN_KEY_CHARS or len(key.get_secret_value().split()) > 1:
            raise ValueError(f"needs at least {MIN_KEY_CHARS} characters, with no space")
        return key

    @field_validator("old_audit_keys", "old_secret_keys", mode="before")
    @classmethod
    def split_keys(cls, value: str) -> list[str]:
        keys = value.split()
        if any(len(key) < MIN_KEY_CHARS for key in keys):
            raise ValueError(f"must list keys of at least {MIN_KEY_CHARS} characters, separated by spaces")
        return keys

    def audit_keys(self, secret_key: str) -> tuple[str, ...]:
        """The first signs. The secret key signed all that came before an audit key was set."""
        current = [self.audit_key] if self.audit_key else []
        old = [key.get_secret_value() for key in (*self.old_secret_keys, *self.old_audit_keys)]
        return (*(key.get_secret_value() for key in current), secret_key, *old)
