"""A stand-in for GitHub Enterprise on loopback: real git over HTTP, and the REST routes that ForgeAI uses."""

import json
import re
import secrets
import subprocess
import threading
from base64 import b64encode
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support import openapi
from tests.support.forge_git import git, git_environment, list_refs, push_commit
from tests.support.github_routes import OWNER, Repository, error, route
from tests.support.loopback_server import LoopbackServer
from tests.support.shared import shared_fixture

API = "/api/v3"
# Real routes that the description leaves out.
UNDESCRIBED = re.compile(r"/repos/[^/]+/[^/]+/rules/branches/.+|/installation/repositories")


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: object


class GitHubServer(LoopbackServer):
    """Repositories are named "name" or "owner/name". `violations` lists what GitHub's description forbids."""

    login = "forgeai-bot"

    def __init__(self, root):
        self._description = openapi.load_description(shared_fixture("github/openapi-subset.json"))
        self.root = root
        self.token = f"ghp_{secrets.token_hex(18)}"
        self.repositories = {}
        self.requests = []
        self.violations = []
        self._revoked = False
        self._pull_faults = []
        self._lock = threading.Lock()

    def environment(self):
        return {"FORGEAI_GITHUB_URL": self.url, "FORGEAI_GITHUB_TOKEN": self.token}

    def create_repository(self, name, files, default_branch="main"):
        name = _full(name)
        folder = self.root / f"{name}.git"
        git("init", "--quiet", "--bare", f"--initial-branch={default_branch}", folder)
        push_commit(folder, default_branch, files)
        url = f"{self.url}/{name}"
        self.repositories[name] = Repository(len(self.repositories) + 1, name, url, folder, default_branch)
        return url

    def repository(self, name):
        """Its attributes are switches: protected branches, rules, rights, support for drafts."""
        return self.repositories[_full(name)]

    def refs(self, name):
        return list_refs(self.repository(name).folder)

    def pulls(self, name):
        """Oldest first."""
        return list(self.repository(name).pulls)

    def fail_next_pull(self, status, after_creating=False):
        """With the status None, the connection closes without an answer."""
        self._pull_faults.append((status, after_creating))

    def revoke_token(self):
        self._revoked = True

    def restore_token(self):
        self._revoked = False

    def answer(self, exchange):
        address = urlsplit(exchange.path)
        path = unquote(address.path)
        is_api = path.startswith(f"{API}/")
        request = Request(
            method=exchange.command,
            path=path,
            query=dict(parse_qsl(address.query)),
            headers={name.lower(): value for name, value in exchange.headers.items()},
            body=json.loads(exchange.body) if is_api and exchange.body else None,
        )
        self.requests.append(request)
        if self.token in exchange.path:
            self.violations.append(f"the token is in the address of {request.method} {path}")
        if not is_api:
            return self._serve_git(exchange, request, address.query)
        with self._lock:
            status, body, headers = self._serve_api(request, path.removeprefix(API))
        if status is None:
            exchange.close_connection = True
            return None
        return exchange.send(status, body, headers)

    def _serve_api(self, request, path):
        operation = openapi.find_operation(self._description, request.method, path)
        if operation:
            self._report(request, openapi.request_faults(operation, request.query, request.body))
        elif not UNDESCRIBED.fullmatch(path):
            self._report(request, ["no such operation"])
        if self._revoked or request.headers.get("authorization") not in (
            f"token {self.token}",
            f"Bearer {self.token}",
        ):
            return error(401, "Bad credentials")
        if self._pull_faults and request.method == "POST" and path.endswith("/pulls"):
            status, after_creating = self._pull_faults.pop(0)
            if after_creating:
                route(self, request, path)
            return error(status, "Scripted fault")
        status, body, headers = route(self, request, path)
        if operation and (schema := openapi.json_schema(operation["responses"].get(str(status), {}))):
            body = openapi.filled(schema, body)
            self._report(request, [f"our reply: {fault}" for fault in openapi.faults_of(schema, body)])
        return status, body, headers

    def _report(self, request, faults):
        self.violations += [f"{request.method} {request.path}: {fault}" for fault in faults]

    def _serve_git(self, exchange, request, query):
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        expected = b64encode(f"x-access-token:{self.token}".encode()).decode()
        if self._revoked or (scheme.lower(), credentials) != ("basic", expected):
            return exchange.send(
                401, "Invalid username or token.", {"www-authenticate": 'Basic realm="GitHub"'}
            )
        match = re.fullmatch(
            r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)", request.path
        )
        repository = self.repositories.get(match[1]) if match else None
        if repository is None:
            return exchange.send(404, "Repository not found.")
        if "git-receive-pack" in (match[2], request.query.get("service")) and not repository.can_push:
            return exchange.send(403, "Write access to repository not granted.")
        environment = git_environment(
            GIT_PROJECT_ROOT=str(repository.folder),
            GIT_HTTP_EXPORT_ALL="1",
            PATH_INFO=f"/{match[2]}",
            QUERY_STRING=query,
            REQUEST_METHOD=request.method,
            REMOTE_USER=self.login,
            CONTENT_TYPE=request.headers.get("content-type", ""),
            CONTENT_LENGTH=str(len(exchange.body)),
            HTTP_CONTENT_ENCODING=request.headers.get("content-encoding", ""),
            GIT_PROTOCOL=request.headers.get("git-protocol", ""),
        )
        output = subprocess.run(
            ["git", "http-backend"], input=exchange.body, env=environment, capture_output=True
        )
        head, _, body = output.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return exchange.send(int(headers.pop("Status", "200").split()[0]), body, headers)


def _full(name):
    return name if "/" in name else f"{OWNER}/{name}"
