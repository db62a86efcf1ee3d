"""A certificate authority for one install, so that the proxy can read the requests to a few hosts."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

# Longer than any install, with room for a daemon whose clock is off.
_VALIDITY = timedelta(days=3)


@dataclass(frozen=True)
class Issued:
    # For the client to trust. Its key is never kept.
    authority: bytes
    # The server's certificate and key.
    identity: str = field(repr=False)


def issue(hosts: Collection[str]) -> Issued:
    signer, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    issuer = _name(f"ForgeAI install {x509.random_serial_number():x}")
    now = datetime.now(UTC)

    def draft(
        subject: x509.Name, holder: ec.EllipticCurvePrivateKey, *, signs: bool
    ) -> x509.CertificateBuilder:
        usage = x509.KeyUsage(True, False, False, False, False, signs, signs, False, False)
        return (
            x509.CertificateBuilder(issuer, subject, holder.public_key(), x509.random_serial_number())
            .not_valid_before(now - _VALIDITY)
            .not_valid_after(now + _VALIDITY)
            .add_extension(x509.BasicConstraints(signs, 0 if signs else None), critical=True)
            .add_extension(usage, critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(holder.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False)
        )

    authority = draft(issuer, signer, signs=True).sign(signer, hashes.SHA256())
    server = (
        draft(_name("ForgeAI proxy"), key, signs=False)
        .add_extension(x509.SubjectAlternativeName(map(_alternative_name, hosts)), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(signer, hashes.SHA256())
    )
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return Issued(
        authority.public_bytes(Encoding.PEM), (server.public_bytes(Encoding.PEM) + private).decode()
    )


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)
