"""A stand-in for GitHub Enterprise on loopback: real git over HTTP, and the REST routes that ForgeAI uses."""

import hashlib
import json
import re
import secrets
import subprocess
import threading
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support import github_activity, github_routes, openapi
from tests.support.forge_git import git, git_environment, list_refs, push_commit
from tests.support.forge_people import Person
from tests.support.github_app import GitHubApp
from tests.support.github_hooks import Courier
from tests.support.github_routes import OWNER, Repository, error
from tests.support.loopback_server import LoopbackServer
from tests.support.shared import shared_fixture

API = "/api/v3"
GRAPHQL = "/api/graphql"
# Real routes that the description leaves out.
UNDESCRIBED = re.compile(
    r"/repos/[^/]+/[^/]+/(rules/branches/.+|issues/\d+/events|pulls/\d+/merge|git/refs/heads/.+|collaborators)"
    r"|/installation/repositories|/meta|/api/graphql"
)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: object
    # None for a token that is wrong.
    user: str | None


class GitHubServer(LoopbackServer):
    """Repositories are named "name" or "owner/name". `violations` lists what GitHub's description forbids."""

    kind = "github"
    login = "forgeai-bot"

    def __init__(self, root):
        self._description = openapi.load_description(shared_fixture("github/openapi-subset.json"))
        self.root = root
        self.token = f"ghp_{secrets.token_hex(18)}"
        self.repositories = {}
        self.requests = []
        # Those that GitHub would count against its hourly limit.
        self.counted = []
        self.violations = []
        self._revoked = False
        self._pull_faults = []
        self._lock = threading.Lock()
        self._people = {}
        self.courier = Courier()
        self.app = None

    def __exit__(self, *error):
        self.courier.close()
        super().__exit__(*error)

    @property
    def api_url(self):
        return self.url + API

    def person(self, repository, login, access="write"):
        """`access` is "read", "write" or "admin"."""
        token = self._people.setdefault(login, f"ghp_{secrets.token_hex(18)}")
        self.repository(repository).permissions[login] = access
        return Person(self, _full(repository), login, token)

    def install_app(self, *repositories):
        self.app = GitHubApp({_full(name) for name in repositories})
        return self.app

    def make_bot_admin(self, repository):
        self.repository(repository).permissions[self.login] = "admin"

    def user_of(self, authorization):
        tokens = self._people | ({} if self._revoked else {self.login: self.token})
        for login, token in tokens.items():
            basic = b64encode(f"x-access-token:{token}".encode()).decode()
            if authorization in (f"token {token}", f"Bearer {token}", f"Basic {basic}"):
                return login
        return self.app.login if self.app and self.app.scope_of(authorization) else None

    def is_hidden(self, name, request):
        """An app's token opens only the repositories that it was made for."""
        scope = self.app and self.app.scope_of(request.headers.get("authorization"))
        return bool(scope) and name.lower() not in scope

    def environment(self):
        return {"FORGEAI_GITHUB_URL": self.url, "FORGEAI_GITHUB_TOKEN": self.token}

    def create_repository(self, name, files, default_branch="main"):
        name = _full(name)
        folder = self.root / f"{name}.git"
        git("init", "--quiet", "--bare", f"--initial-branch={default_branch}", folder)
        push_commit(folder, default_branch, files)
        url = f"{self.url}/{name}"
        self.repositories[name] = Repository(len(self.repositories) + 1, name, url, folder, default_branch)
        repository = self.repositories[name]
        repository.courier, repository.known_heads = self.courier, repository.heads()
        repository.permissions[self.login] = "write"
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
        is_api = path.startswith(f"{API}/") or path == GRAPHQL
        request = Request(
            method=exchange.command,
            path=path,
            query=dict(parse_qsl(address.query)),
            headers={name.lower(): value for name, value in exchange.headers.items()},
            body=json.loads(exchange.body) if is_api and exchange.body else None,
            user=self.user_of(exchange.headers.get("authorization")),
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
        if (request.method, status) == ("GET", 200):
            headers = {**headers, "etag": self._etag(body, headers)}
            if request.headers.get("if-none-match") == headers["etag"]:
                return exchange.send(304, b"")
        self.counted.append(request)
        return exchange.send(status, body, headers)

    def _etag(self, body, headers):
        """Of the body alone, unless a test has made pages shorter than GitHub ever does."""
        has_short_pages = any(each.largest_page < 100 for each in self.repositories.values())
        content = json.dumps([body, has_short_pages and "link" in headers], default=str)
        return f'W/"{hashlib.sha256(content.encode()).hexdigest()}"'

    def _serve_api(self, request, path):
        operation = openapi.find_operation(self._description, request.method, path)
        if self.app and (answer := self.app.answer(request, path)):
            return answer
        if request.user in self._people:
            # Only the product's requests are judged.
            return route(self, request, path)
        if operation:
            self._report(request, openapi.request_faults(operation, request.query, request.body))
        elif not UNDESCRIBED.fullmatch(path):
            self._report(request, ["no such operation"])
        if request.user is None:
            return error(401, "Bad credentials")
        if path.startswith("/repos/") and self.is_hidden("/".join(path.split("/")[2:4]), request):
            return error(404, "Not Found")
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
        if request.user is None or not request.headers["authorization"].startswith("Basic "):
            return exchange.send(
                401, "Invalid username or token.", {"www-authenticate": 'Basic realm="GitHub"'}
            )
        match = re.fullmatch(
            r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)", request.path
        )
        repository = self.repositories.get(match[1]) if match else None
        if repository is None or self.is_hidden(repository.name, request):
            return exchange.send(404, "Repository not found.")
        if "git-receive-pack" in (match[2], request.query.get("service")) and not repository.can_push:
            return exchange.send(403, "Write access to repository not granted.")
        environment = git_environment(
            GIT_PROJECT_ROOT=str(repository.folder),
            GIT_HTTP_EXPORT_ALL="1",
            PATH_INFO=f"/{match[2]}",
            QUERY_STRING=query,
            REQUEST_METHOD=request.method,
            REMOTE_USER=request.user,
            CONTENT_TYPE=request.headers.get("content-type", ""),
            CONTENT_LENGTH=str(len(exchange.body)),
            HTTP_CONTENT_ENCODING=request.headers.get("content-encoding", ""),
            GIT_PROTOCOL=request.headers.get("git-protocol", ""),
        )
        output = subprocess.run(
            ["git", "http-backend"], input=exchange.body, env=environment, capture_output=True
        )
        if match[2] == "git-receive-pack":
            with self._lock:
                repository.notice_pushes(request.user)
        head, _, body = output.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return exchange.send(int(headers.pop("Status", "200").split()[0]), body, headers)


def route(server, request, path):
    if (request.method, request.path) == ("POST", GRAPHQL):
        return github_activity.graphql(server.repositories.values(), request)
    if path == "/user":
        return 200, {"login": request.user}, {}
    if path == "/meta":
        return 200, {"installed_version": "3.19.0"}, {}
    if path == "/installation/repositories":
        return 200, {"total_count": 0, "repositories": []}, {}
    match = re.fullmatch(r"/repos/([^/]+/[^/]+)(.*)", path)
    repository = server.repositories.get(match[1].lower()) if match else None
    # GitHub hides hooks from all but a repository's admins.
    if not repository or (
        match[2].startswith("/hooks") and repository.permissions.get(request.user) != "admin"
    ):
        return error(404, "Not Found")
    for method, pattern, handler in (*github_routes.ROUTES, *github_activity.ROUTES):
        if request.method == method and (rest := re.fullmatch(pattern, match[2])):
            # A number or an id that names nothing.
            with suppress(KeyError):
                return handler(repository, request, *rest.groups())
    return error(404, "Not Found")


def _full(name):
    return name if "/" in name else f"{OWNER}/{name}"
