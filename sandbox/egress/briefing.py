"""What the proxy is told, which includes passwords, and what the install is told, which never does."""

import json
import re
from dataclasses import asdict, dataclass, field, replace
from importlib.resources import files
from typing import Any

from sandbox import trust
from sandbox.egress.certificates import issue
from sandbox.egress.guest.routes import Request, Route
from sandbox.egress.guest.rules import entry_for
from sandbox.egress.settings import EgressSettings, Server

PACKAGE_HOSTS = (
    *("pypi.org", "files.pythonhosted.org", "pypi.python.org"),
    *("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"),
    *("proxy.golang.org", "sum.golang.org"),
    *("crates.io", "index.crates.io", "static.crates.io"),
)
# The Go proxy sends large downloads here. Anyone can have a bucket on this host, so only Go's is open.
GO_DOWNLOADS = Request("https", "storage.googleapis.com", 443, "/proxy-golang-org-prod")
CARGO_INDEX = Request("https", "index.crates.io", 443, "")
PROXY_PORT = 3128

# The first line of its input holds the proxy's code and configuration, so `docker inspect` shows neither.
PROXY_COMMAND = """\
import json, os, sys
assert sys.version_info >= (3, 9), "the proxy needs Python 3.9 or newer"
given = json.loads(sys.stdin.readline())
os.mkdir("/tmp/fence")
for name, source in given["modules"].items():
    with open("/tmp/fence/" + name, "w") as file:
        file.write(source)
sys.path.append("/tmp")
from fence.proxy import main
main(given["config"])
"""

_BUNDLE = "fence-ca.crt"
_PROXY_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"),
    *("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"),
)
_NPM_VARIABLES = ("npm_config_registry", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY")


@dataclass(frozen=True)
class Briefing:
    proxy_config: dict[str, Any] = field(repr=False)
    variables: dict[str, str]
    files: dict[str, bytes]

    def proxy_input(self) -> bytes:
        sources = (file for file in files("sandbox.egress.guest").iterdir() if file.name.endswith(".py"))
        modules = {file.name: file.read_text("utf-8") for file in sources}
        return json.dumps({"modules": modules, "config": self.proxy_config}).encode() + b"\n"


def brief(egress: EgressSettings, trusted: bytes, *, address: str, clients: str) -> Briefing:
    """The proxy is to listen on `address`, for the subnet `clients`, and trust the given certificates."""
    allowed = [*PACKAGE_HOSTS, *egress.allowed_hosts, *(f"{m.host}:{m.port}" for m in egress.mirrors)]
    routes = [Route(_covered_by(mirror)) for mirror in egress.mirrors if mirror.authorization]
    if egress.cargo_mirror:
        # A mirror in Cargo's own settings would have to be there for the offline builds as well.
        routes.append(Route(CARGO_INDEX, mirror=_place(egress.cargo_mirror)))
    if not entry_for(allowed, GO_DOWNLOADS.host, GO_DOWNLOADS.port):
        allowed.append(f"{GO_DOWNLOADS.host}:{GO_DOWNLOADS.port}")
        routes.append(Route(GO_DOWNLOADS, alone=True))
    issued = issue({GO_DOWNLOADS.host, *(route.place.host for route in routes)})
    config = {
        "address": address,
        "port": PROXY_PORT,
        "clients": clients,
        "allowed": allowed,
        "routes": [asdict(route) for route in routes],
        "proxy": asdict(_place(egress.proxy)) if egress.proxy else None,
        "no_proxy": egress.no_proxy,
        "identity": issued.identity,
        "trusted": trusted.decode(),
    }
    variables = {
        **dict.fromkeys(_PROXY_VARIABLES, f"http://{address}:{PROXY_PORT}"),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), "localhost,127.0.0.1,::1"),
        "NODE_USE_ENV_PROXY": "1",
        **dict.fromkeys(trust.BUNDLE_VARIABLES, f"$FORGEAI_KIT/{_BUNDLE}"),
        **_mirror_variables(egress),
    }
    return Briefing(config, variables, {_BUNDLE: trusted + issued.authority})


def _place(server: Server) -> Request:
    return Request(server.scheme, server.host, server.port, server.path, server.authorization)


def _covered_by(mirror: Server) -> Request:
    """An index keeps its files beside itself. The rest of its host may be a forge, open to the same token."""
    return replace(_place(mirror), path=re.sub(r"/(\+?simple|index)$", "", mirror.path))


def _mirror_variables(egress: EgressSettings) -> dict[str, str]:
    variables: dict[str, str] = {}
    if pypi := egress.pypi_mirror:
        variables |= dict.fromkeys(("PIP_INDEX_URL", "UV_DEFAULT_INDEX"), f"{pypi.url}/")
    if npm := egress.npm_mirror:
        variables |= dict.fromkeys(_NPM_VARIABLES, npm.url)
    if go := egress.go_mirror:
        variables["GOPROXY"] = go.url
    if egress.cargo_mirror and egress.cargo_mirror.authorization:
        # Cargo does not ask an index that wants a token unless it has one. The proxy replaces it.
        variables["CARGO_REGISTRY_TOKEN"] = "added-by-the-proxy"
        variables["CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS"] = "cargo:token"
    if plain := [mirror.host for mirror in egress.mirrors if mirror.scheme == "http"]:
        variables["PIP_TRUSTED_HOST"] = " ".join(plain)
    return variables
