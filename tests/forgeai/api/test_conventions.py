import asyncio

import pytest
from django.db import OperationalError
from django.test import Client

from forgeai.api import health
from forgeai.asgi import application
from runs.core import jobs, selectors
from tests.support.runs import make_run


def detail(response, status):
    assert (response.status_code, list(response.json())) == (status, ["detail"])
    return response.json()["detail"]


@pytest.mark.parametrize("header", ["Bearer fgai_unknown", "Bearer", "Bearer é", "Basic YTpi"])
def test_a_bad_token_is_401(client, db, header):
    assert "token" in detail(client.get("/api/v1/runs", headers={"Authorization": header}), 401)


def test_a_session_works_with_the_csrf_header(console_as, reviewable):
    session = Client(enforce_csrf_checks=True)
    session.cookies = console_as("owner").cookies
    session.get("/")
    path = f"/api/v1/runs/{reviewable.pk}/cancel"
    assert "X-CSRFToken" in detail(session.generic("POST", path), 403)
    headers = {"X-CSRFToken": session.cookies["csrftoken"].value}
    assert "JSON" in detail(session.post(path, {"comment": "as a form"}, headers=headers), 400)
    assert session.generic("POST", path, headers=headers).json()["state"] == "cancelled"


def test_the_spec_lists_the_routes(api_as):
    paths = api_as("viewer").read("/openapi.json").json()["paths"]
    assert {"/api/v1/runs/{run_id}/request-changes", "/api/v1/audit", "/api/v1/sample-run"} <= set(paths)


@pytest.mark.parametrize("route", ["/", "/runs/", "/nothing", "/runs/x", "/runs/-1", "/runs/" + "9" * 5000])
def test_an_unknown_route_is_404_as_json(api_as, route):
    assert "no such route" in detail(api_as("admin").read(route), 404)


def test_a_huge_id_is_404(api_as):
    admin, huge = api_as("admin"), 10**30
    detail(admin.read(f"/runs/{huge}"), 404)
    detail(admin.read(f"/repos/{huge}"), 404)
    detail(admin.send("/runs", {"repo_id": huge, "task": "x"}), 404)


def test_a_wrong_method_is_405_as_json(api_as):
    assert "GET" in detail(api_as("admin").send("/runs", method="DELETE"), 405)


@pytest.mark.parametrize("body", [b"{", b"\xff", b"[" * 100_000])
def test_broken_json_is_400(api_as, body):
    assert "JSON" in detail(api_as("admin").generic("POST", "/api/v1/runs", body, "application/json"), 400)


def test_no_worker_is_503(api_as, monkeypatch):
    monkeypatch.setattr(jobs, "TAKE_SECONDS", 0)
    assert "No worker" in detail(api_as("admin").send("/repos", {"source": "/srv/calc"}), 503)


def test_a_fault_of_ours_is_500_as_json_without_its_text(api_as, monkeypatch):
    admin = api_as("admin")
    admin.raise_request_exception = False
    monkeypatch.setattr(selectors, "visible_runs", lambda actor: {}["private words"])
    assert "private words" not in detail(admin.read("/runs"), 500)


def test_pages_give_each_run_once_while_new_ones_arrive(api_as, repository, cast):
    made = [make_run(repository, cast["owner"]).pk for _ in range(100)]
    viewer = api_as("viewer")
    first = viewer.read("/runs").json()
    make_run(repository, cast["owner"])
    second = viewer.read(f"/runs?cursor={first['next']}").json()
    assert [run["id"] for run in first["items"] + second["items"]] == made[::-1]
    assert second["next"] is None


@pytest.mark.parametrize("cursor", ["x", "-1", "1.5", "9" * 30, "%00", "²"])
def test_a_bad_cursor_is_422(api_as, reviewable, cursor):
    admin = api_as("admin")
    for route in ("/runs", "/repos", "/audit", f"/runs/{reviewable.pk}/events"):
        assert "cursor" in detail(admin.read(f"{route}?cursor={cursor}"), 422)


def test_readiness_needs_a_worker(client, db):
    assert (client.get("/healthz").status_code, client.get("/readyz").status_code) == (200, 503)


def test_readiness_needs_the_database(client, live_worker, monkeypatch):
    def broken():
        raise OperationalError("private words")

    assert client.get("/readyz").status_code == 200
    monkeypatch.setattr(health, "live_workers", broken)
    response = client.get("/readyz")
    assert response.status_code == 503 and response.json()["database"] is False


@pytest.mark.parametrize(
    ("headers", "chunks_read"), [([(b"content-length", b"2000000")], 0), ([], 3)], ids=["declared", "chunked"]
)
def test_a_large_request_is_refused_before_it_is_read(headers, chunks_read):
    read, sent = [], []

    async def receive():
        read.append(1)
        return {"type": "http.request", "body": b"x" * 500_000, "more_body": len(read) < 10}

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": "/api/v1/runs", "headers": headers}
    asyncio.run(application(scope, receive, send))
    assert (sent[0]["status"], len(read)) == (413, chunks_read)
    assert sent[1]["body"].startswith(b'{"detail": "The request is too large: the limit is 1,048,576 bytes')
