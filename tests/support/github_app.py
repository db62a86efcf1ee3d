"""The GitHub stand-in's side of an app: it verifies JWTs, and gives out tokens that are scoped and expire."""

import re
import secrets
import time
from base64 import b64decode
from datetime import UTC, datetime
from functools import cache

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.github_routes import error

APP_ROUTES = re.compile(r"/app|/app/installations(?:/(\d+)/access_tokens)?|/repos/([^/]+/[^/]+)/installation")


@cache
def rsa_key(name="the app's"):
    return rsa.generate_private_key(65537, 2048)


def pem_of(key):
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


class GitHubApp:
    """Has one installation for each owner. Clear `tokens` to revoke them."""

    login = "acme-forgeai[bot]"

    def __init__(self, repositories):
        self.id = str(secrets.randbelow(10**6) + 1)
        self.repositories = repositories
        self.tokens = {}
        self.made = []

    def environment(self):
        return {"FORGEAI_GITHUB_APP_ID": self.id, "FORGEAI_GITHUB_APP_KEY": pem_of(rsa_key())}

    @property
    def owners(self):
        return sorted({name.partition("/")[0] for name in self.repositories})

    def scope_of(self, authorization):
        kind, _, token = (authorization or "").partition(" ")
        token = b64decode(token).decode().removeprefix("x-access-token:") if kind == "Basic" else token
        scope, expires_at = self.tokens.get(token, (None, 0))
        return scope if time.time() < expires_at else None

    def answer(self, request, path):
        """None for a route that is not about the app."""
        if path == "/user" and request.user == self.login:
            return error(403, "Resource not accessible by integration")
        if not (route := APP_ROUTES.fullmatch(path)):
            return None
        if not self.is_own_jwt(request.headers.get("authorization", "").removeprefix("Bearer ")):
            return error(401, "A JSON web token could not be decoded")
        if route[1]:
            return self.new_token(self.owners[int(route[1])], request.body or {})
        if route[2] and route[2] not in self.repositories:
            return error(404, "Not Found")
        if route[2]:
            return 200, {"id": self.owners.index(route[2].partition("/")[0])}, {}
        installations = [{"id": number} for number in range(len(self.owners))]
        return 200, {"slug": self.login.removesuffix("[bot]")} if path == "/app" else installations, {}

    def is_own_jwt(self, token):
        checks = {"require": ["iat", "exp"], "verify_iat": False}
        try:
            claims = jwt.decode(token, rsa_key().public_key(), ["RS256"], issuer=self.id, options=checks)
        except jwt.InvalidTokenError:
            return False
        return claims["iat"] <= time.time() < claims["exp"] <= time.time() + 600

    def new_token(self, owner, asked):
        installed = {name for name in self.repositories if name.startswith(f"{owner}/")}
        scope = {f"{owner}/{name}" for name in asked.get("repositories", ())} or installed
        if not scope <= installed:
            return error(422, "There is at least one repository that does not exist or is not accessible")
        signed = jwt.encode({"jti": secrets.token_hex(150)}, secrets.token_bytes(32))
        token, expires_at = f"ghs_{self.id}_{signed}", int(time.time()) + 3600
        self.tokens[token] = scope, expires_at
        self.made.append(token)
        stamp = datetime.fromtimestamp(expires_at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return 201, {"token": token, "expires_at": stamp}, {}
