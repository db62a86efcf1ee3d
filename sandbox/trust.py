"""The certificates that an install trusts: the host's, so that a company's mirror or proxy works."""

import os
import re
import ssl
from pathlib import Path

import certifi

from policy.errors import UserError

_HOST_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CURL_CA_BUNDLE")
_HOST_FILES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----")

# Where package managers look for a bundle.
BUNDLE_VARIABLES = (*_HOST_VARIABLES, "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO")


def certificates(configured: Path | None) -> bytes:
    """The configured bundle, or else the host's, or else Mozilla's."""
    if configured:
        if found := _read(configured):
            return found
        raise UserError(
            f"The CA bundle {configured} cannot be read or holds no PEM certificate. "
            "Correct FORGEAI_SANDBOX_CA_BUNDLE."
        )
    names = [*map(os.environ.get, _HOST_VARIABLES), ssl.get_default_verify_paths().cafile, *_HOST_FILES]
    return next(filter(None, (_read(Path(name)) for name in names if name)), b"") or _read(
        Path(certifi.where())
    )


def _read(path: Path) -> bytes:
    """Only the certificates: the same file may hold a private key."""
    try:
        return b"".join(block + b"\n" for block in _CERTIFICATE.findall(path.read_bytes()))
    except OSError:
        return b""
