import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from runs.core import selectors
from runs.core.models import Worker
from runs.options import status
from tests.support.installation import scrubbed_environment
from tests.support.once import copy_migrated_sqlite

BANNER = "This voids ForgeAI's promises"
BEHIND_A_PROXY = """
import sys
import forgeai.asgi
from django.test import Client
from forgeai.accounts.actions import first_admin_link

link = first_admin_link()
client = Client(enforce_csrf_checks=True, headers={"Host": "forge.example"})
token = client.get(link).cookies["csrftoken"]
form = {"username": "ada", "password": "a long pass phrase", "csrfmiddlewaretoken": token.value}
assert client.post(link, form, headers={"Origin": "https://evil.example"}).status_code == 403
response = client.post(link, form, headers={"Origin": "https://forge.example"})
assert response.status_code == 302
assert token["secure"] and response.cookies["sessionid"]["secure"]
assert response["Strict-Transport-Security"].startswith("max-age=")
for path in ("/", "/repos/new", "/runs/new", "/audit", "/api/v1/openapi.json"):
    assert client.get(path).status_code == 200
print(sorted({"anthropic", "openai", "docker", "github", "git"} & set(sys.modules)))
"""


def test_the_web_process_works_behind_tls_and_loads_no_worker_library(tmp_path):
    environment = {
        **scrubbed_environment(),
        "FORGEAI_DATA_DIR": os.fspath(tmp_path),
        "FORGEAI_PUBLIC_URL": "https://forge.example",
    }
    copy_migrated_sqlite(tmp_path / "forgeai.sqlite3")
    root = Path(__file__).parents[3]
    done = subprocess.run(
        [sys.executable, "-c", BEHIND_A_PROXY], env=environment, cwd=root, capture_output=True, text=True
    )
    assert done.stdout == "[]\n", done.stderr


def test_pages_allow_no_inline_code_or_framing(client, db):
    response = client.get("/login")
    policy = response["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert (response["X-Frame-Options"], response["X-Content-Type-Options"]) == ("DENY", "nosniff")
    assert "Strict-Transport-Security" not in response


@pytest.mark.parametrize("name", ["console.css", "console.js", "django_htmx/htmx-2.min.js"])
def test_static_files_need_no_login_or_build(client, db, name):
    response = client.get(f"/static/{name}")
    assert response.status_code == 200 and len(response.getvalue()) > 1000


@pytest.mark.parametrize("where", ["here", "in a worker"])
def test_the_process_driver_is_announced_on_every_page(
    client, console_as, reviewable, live_worker, settings, where
):
    admin = console_as("admin")
    assert BANNER not in admin.get("/").text
    if where == "here":
        settings.FORGEAI = replace(settings.FORGEAI, sandbox_driver="process")
    else:
        Worker.objects.update(sandbox_driver="process")
    for path in ("/", "/repos", "/runs/new", f"/runs/{reviewable.pk}", "/audit", "/nothing"):
        assert BANNER in admin.get(path).text, path
    assert BANNER in client.get("/login").text


def test_trouble_with_the_configuration_is_shown_to_admins_alone(console_as, live_worker, monkeypatch):
    monkeypatch.setattr(status, "_status", status.ConfigStatus(needs_restart=("public_url",)))
    Worker.objects.update(config_problem="An edit was refused. <b>")
    page = console_as("admin").get("/").text
    assert "apply the change to public_url" in page
    assert "An edit was refused. &lt;b&gt;" in page
    assert "Configuration." not in console_as("viewer").get("/").text


def test_a_missing_worker_is_announced(console_as):
    assert "No worker is alive" in console_as("viewer").get("/").text


def test_a_sandbox_problem_is_shown_only_after_login(client, console_as, live_worker):
    Worker.objects.update(sandbox_problem="Docker is away. Start it.")
    page = console_as("viewer").get("/").text
    assert "Docker is away. Start it." in page and "No worker is alive" not in page
    assert "Docker is away" not in client.get("/login").text


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [("/nothing", 404, "no page"), ("/runs/999", 404, "no run 999"), ("/audit", 403, "admin role")],
)
def test_a_refusal_is_a_styled_page(console_as, path, status, words):
    response = console_as("owner").get(path)
    assert response.status_code == status and words in response.text and "console.css" in response.text


def test_a_fault_is_a_styled_page_without_its_text(console_as, monkeypatch):
    session = console_as("owner")
    session.raise_request_exception = False
    monkeypatch.setattr(selectors, "visible_runs", lambda actor: {}["private words"])
    response = session.get("/")
    assert response.status_code == 500 and "console.css" in response.text
    assert "private words" not in response.text


def test_an_unknown_host_name_gets_the_remedy(client, db):
    response = client.get("/login", headers={"Host": "other.example"})
    assert response.status_code == 400 and "FORGEAI_ALLOWED_HOSTS" in response.text
