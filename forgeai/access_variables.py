"""The variables that say how people reach the console and log in."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import NamedTuple

from pydantic import BaseModel, Field, SecretStr, ValidationInfo, field_validator

ADMISSION = r"(group|domain|email):(.+)=(viewer|operator|approver|admin)"
LOOPBACK = r"(localhost|127\.0\.0\.1|\[::1\])"
ISSUER = rf"(https://[A-Za-z0-9.-]+|http://{LOOPBACK})(:\d{{1,5}})?(/[^\s?#]{{0,200}})?"


class Admission(NamedTuple):
    kind: str
    value: str
    role: str


class AccessVariables(BaseModel):
    trusted_proxies: tuple[IPv4Network | IPv6Network, ...] = ()
    writes_per_minute: int = Field(default=600, ge=0)
    metrics_token: SecretStr = SecretStr("")
    oidc_client_id: str = ""
    oidc_client_secret: SecretStr = SecretStr("")
    oidc_name: str = Field(default="single sign-on", max_length=60)
    oidc_scopes: str = "openid profile email"
    oidc_groups_claim: str = "groups"
    oidc_admit: tuple[Admission, ...] = ()
    # After the client's id and secret, which its check reads.
    oidc_issuer: str = Field(default="", validate_default=True)

    @field_validator("trusted_proxies", mode="before")
    @classmethod
    def check_proxies(cls, value: str) -> list[IPv4Network | IPv6Network]:
        try:
            networks = [ip_network(part) for part in value.replace(",", " ").split()]
        except ValueError:
            raise ValueError("must list addresses or networks, such as 127.0.0.1,10.0.0.0/24") from None
        if any(network.prefixlen == 0 for network in networks):
            raise ValueError("would let anybody choose their address; list only your own proxies")
        return networks

    @field_validator("metrics_token")
    @classmethod
    def check_metrics_token(cls, token: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[!-~]{16,}", token.get_secret_value()):
            raise ValueError("needs at least 16 ASCII characters, with no space; try `openssl rand -hex 32`")
        return token

    @field_validator("oidc_admit", mode="before")
    @classmethod
    def check_admissions(cls, value: str) -> list[Admission]:
        rules = []
        for part in value.split(","):
            if not (found := re.fullmatch(ADMISSION, part.strip())):
                raise ValueError(
                    "must list rules such as group:leads=approver,domain:example.com=viewer,"
                    "email:ada@example.com=admin"
                )
            rules.append(Admission(*found.groups()))
        return rules

    @field_validator("oidc_issuer")
    @classmethod
    def check_issuer(cls, issuer: str, info: ValidationInfo) -> str:
        parts = [issuer, info.data.get("oidc_client_id"), info.data.get("oidc_client_secret")]
        if any(parts) and not all(parts):
            raise ValueError("goes with FORGEAI_OIDC_CLIENT_ID and FORGEAI_OIDC_CLIENT_SECRET; set all three")
        if issuer and not re.fullmatch(ISSUER, issuer):
            raise ValueError("must look like https://login.example.com; plain http is only for loopback")
        return issuer.rstrip("/")

    @property
    def access_secrets(self) -> tuple[str, ...]:
        return tuple(
            each.get_secret_value() for each in (self.oidc_client_secret, self.metrics_token) if each
        )
