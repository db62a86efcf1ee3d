"""Signs a commit as `ssh-keygen -Y sign` does (OpenSSH's PROTOCOL.sshsig), with no key on disk or in argv."""

import hashlib
import textwrap
from base64 import b64decode, b64encode

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, utils

from policy import UserError

VARIABLE = "FORGEAI_SIGNING_KEY"
CURVE_HASHES: dict[int, hashes.HashAlgorithm] = {
    256: hashes.SHA256(),
    384: hashes.SHA384(),
    521: hashes.SHA512(),
}


class Signer:
    def __init__(self, private_key: str) -> None:
        unusable = UserError(
            f"{VARIABLE} must hold an Ed25519, ECDSA or RSA private key in OpenSSH's format, with no "
            "passphrase. Make one with: ssh-keygen -t ed25519 -N ''"
        )
        try:
            # An environment file cannot hold a line break.
            key = serialization.load_ssh_private_key(private_key.replace("\\n", "\n").encode(), None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            raise unusable from None
        if not isinstance(key, ed25519.Ed25519PrivateKey | ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey):
            raise unusable
        self._key = key
        public = key.public_key().public_bytes(
            serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
        )
        self.public_key = public.decode()
        self._kind, blob = public.split()
        self._blob = b64decode(blob)

    @property
    def fingerprint(self) -> str:
        return "SHA256:" + b64encode(hashlib.sha256(self._blob).digest()).decode().rstrip("=")

    def sign(self, commit: bytes) -> str:
        purpose = _strings(b"git", b"", b"sha512")
        signature = self._signature(b"SSHSIG" + purpose + _strings(hashlib.sha512(commit).digest()))
        whole = b"SSHSIG\0\0\0\1" + _strings(self._blob) + purpose + _strings(signature)
        lines = textwrap.wrap(b64encode(whole).decode(), 70)
        return "\n".join(["-----BEGIN SSH SIGNATURE-----", *lines, "-----END SSH SIGNATURE-----"])

    def _signature(self, data: bytes) -> bytes:
        key = self._key
        if isinstance(key, rsa.RSAPrivateKey):
            return _strings(b"rsa-sha2-512", key.sign(data, padding.PKCS1v15(), hashes.SHA512()))
        if isinstance(key, ec.EllipticCurvePrivateKey):
            pair = utils.decode_dss_signature(key.sign(data, ec.ECDSA(CURVE_HASHES[key.key_size])))
            return _strings(self._kind, _strings(*(n.to_bytes(n.bit_length() // 8 + 1) for n in pair)))
        return _strings(self._kind, key.sign(data))


def _strings(*values: bytes) -> bytes:
    return b"".join(len(value).to_bytes(4) + value for value in values)
