"""Asks every route, by every method, as everyone. The folder `routes` says what each must answer."""

import json
import logging
import pkgutil
import re
from copy import deepcopy
from importlib import import_module

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from forgeai.accounts.actions import create_token
from forgeai.api.root import api
from runs.audit.actors import COMMAND_LINE
from runs.audit.models import AuditEntry
from runs.core import jobs
from runs.core.models import Attachment, Run
from runs.pipeline.answers import answer_job
from tests.forgeai.accounts import routes as tables
from tests.forgeai.accounts.routes import LADDER
from tests.support.runs import make_user

METHODS = ("GET", "POST", "PATCH", "PUT", "DELETE")
AREAS = {
    area.name: import_module(f"{tables.__name__}.{area.name}").ROUTES
    for area in pkgutil.iter_modules(tables.__path__)
}
# Both tokens are the admin's. The limited one has the scope approve, for the outsider's repository.
TOKENS = ("read token", "limited token")
RANKS = {"outsider": "approver", "limited token": "approver", "read token": "viewer"}


def routes(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        route = prefix + str(entry.pattern).removeprefix("^")
        yield from routes(entry, route) if isinstance(entry, URLResolver) else [route]


def address(route, run, **known):
    known |= {"run_id": run.pk, "repo_id": run.repository_id, "repository_id": run.repository_id}
    return "/" + re.sub(r"<\w+:(\w+)>", lambda part: str(known.get(part[1], 1)), route)


def expected(route, methods, method, who):
    if who == "nobody" and all(rule[0] != "nobody" for rule in methods.values()):
        return 401 if route.startswith("api/") or route == "status" else "login"
    if who == "read token" and method != "GET":
        return 403
    if method not in methods:
        return 405
    lowest, status, *_ = methods[method]
    if who in ("outsider", "limited token") and re.search(r":(run|repo|repository)_id>", route):
        return 404
    if LADDER.index(RANKS.get(who, who)) < LADDER.index(lowest):
        return 403
    return status.get(who, status["*"]) if isinstance(status, dict) else status


def ask(client, path, method, body):
    """Leaves no trace: not in the database, and not in the client's cookies."""
    cookies = deepcopy(client.cookies)
    with transaction.atomic():
        if path.startswith("/api/") and not isinstance(body, tables.Multipart):
            data = "" if method == "GET" else json.dumps(body)
            response = client.generic(method, path, data, "application/json")
        else:
            response = client.post(path, body) if method == "POST" else client.generic(method, path)
        if method == "GET":
            state = Run.objects.values_list("state", flat=True).get()
            assert state == "awaiting_publish_approval", f"GET {path} changed the run"
        transaction.set_rollback(True)
    client.cookies = cookies
    return "login" if response.get("Location", "").startswith("/login?next=") else response.status_code


@pytest.fixture
def everyone(cast, console_as, configure, settings):
    # Neither decides who may do what, and each costs queries in every request.
    configure(writes_per_minute=0)
    settings.SESSION_ENGINE = "django.contrib.sessions.backends.signed_cookies"
    names = {name: name for name in (*LADDER[1:], "outsider")} | {"operator": "colleague"}
    clients = {who: console_as(name) for who, name in names.items()} | {"nobody": Client()}
    elsewhere = [cast["outsider"].grants.get().repository_id]
    for who, limits in zip(
        TOKENS, [{"scope": "read"}, {"scope": "approve", "repository_ids": elsewhere}], strict=True
    ):
        token = create_token("admin", **limits, actor=COMMAND_LINE)
        clients[who] = Client(headers={"Authorization": f"Bearer {token}"})
    for client in clients.values():
        client.handler = clients["nobody"].handler
    return clients


def test_every_route_has_one_row():
    known = [route for table in AREAS.values() for route in table]
    assert set(known) == set(routes()), "add the new route to a file in the folder `routes`"
    assert len(known) == len(set(known))


@pytest.mark.parametrize("area", AREAS)
def test_each_route_answers_each_person_as_its_row_says(area, reviewable, everyone, live_worker, monkeypatch):
    monkeypatch.setattr(jobs, "wake_worker_for_job", answer_job)
    # Slow to build, and its content is not the question here.
    monkeypatch.setattr(api, "get_openapi_schema", lambda **_: {})
    bystander = make_user("bystander", "viewer")
    create_token("bystander", actor=COMMAND_LINE)
    Attachment.objects.create(pk=1, run=reviewable, name="a", media_type="text/plain", content=b"a")
    monkeypatch.setattr(logging.getLogger("django.request"), "disabled", True)
    wrong = []
    for route, methods in AREAS[area].items():
        path = address(route, reviewable, user_id=bystander.pk, token_id=bystander.tokens.get().pk)
        for method in METHODS:
            body = (*methods.get(method, ())[2:], {})[0]
            for who, client in everyone.items():
                if who in TOKENS and not route.startswith("api/"):
                    continue
                if method not in methods and who not in ("nobody", "admin"):
                    continue
                status = ask(client, path, method, body(reviewable) if callable(body) else body)
                if status != (right := expected(route, methods, method, who)):
                    wrong.append(f"{method} /{route} as {who}: {status}, not {right}")
    assert not wrong, "\n".join(wrong)


def test_no_list_shows_an_outsider_the_run_or_the_repository(reviewable, everyone):
    for path in ("/", "/?tab=waiting", "/repos", "/runs/new", "/api/v1/runs", "/api/v1/repos"):
        assert re.search("Fix add|acme/calc", everyone["approver"].get(path).text), path
        assert not re.search("Fix add|acme/calc", everyone["outsider"].get(path).text), path
    for path in ("/api/v1/runs", "/api/v1/repos"):
        assert "acme/calc" not in everyone["limited token"].get(path).text
    assert everyone["limited token"].get("/api/v1/runs").json()["items"] == []


def test_a_get_changes_nothing(reviewable, console_as, live_worker, monkeypatch):
    monkeypatch.setattr(jobs, "wake_worker_for_job", answer_job)
    admin = console_as("admin")
    for route in set(routes()):
        assert admin.get(address(route, reviewable)).status_code < 500, route
    # Taking a copy of the audit log, or of a run, is itself audited.
    assert not AuditEntry.objects.exclude(action__startswith="audit.").exclude(action="run.exported").exists()


def test_no_route_takes_a_session_post_without_the_csrf_token(reviewable, console_as):
    forger = Client(enforce_csrf_checks=True)
    forger.cookies = console_as("admin").cookies
    # A session counts for nothing there: only a signature does.
    for route in set(routes()) - {"webhooks/github", "webhooks/forgejo"}:
        response = forger.post(address(route, reviewable))
        assert (response.status_code, "CSRF check" in response.text) == (403, True), route


def test_a_token_opens_only_the_api(api_as):
    assert api_as("admin").get("/audit").status_code == 302


def test_a_poll_without_a_session_is_not_redirected(client, reviewable):
    assert client.get(f"/runs/{reviewable.pk}/live", headers={"HX-Request": "true"}).status_code == 401
