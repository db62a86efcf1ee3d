"""The settings of an https public address. They are fixed at start, so one process answers all the cases."""

import json
import subprocess
import sys

import pytest

from tests.support.installation import scrubbed_environment
from tests.support.once import copy_migrated_sqlite
from tests.support.shared import CHECKOUT

PLAIN, TLS = {"X-Forwarded-Proto": "http"}, {"X-Forwarded-Proto": "https"}
LOOPBACK = {"Host": "127.0.0.1:8000"}
CSRF = {"Cookie": f"csrftoken={'a' * 32}", "X-CSRFToken": "a" * 32}
# The method, the path, the headers and the status. An empty login form that passes the CSRF check is a 200.
CASES = {
    "over TLS": ("GET", "/login", TLS, 200),
    "a static file": ("GET", "/static/console.css", TLS, 200),
    "plain": ("GET", "/login?next=/runs", PLAIN, 301),
    "plain, by another name": ("GET", "/login?next=/runs", PLAIN | LOOPBACK, 301),
    "a proxy that does not say": ("GET", "/login", {}, 200),
    "two proxies that both say": ("GET", "/login", {"X-Forwarded-Proto": "https, http"}, 200),
    "an inner proxy that says http": ("GET", "/login", PLAIN | {"Sec-Fetch-Mode": "navigate"}, 200),
    "the API through that proxy": ("GET", "/api/v1/runs", PLAIN, 401),
    "a form through that proxy": ("POST", "/login", PLAIN | CSRF | {"Origin": "https://forge.example"}, 200),
    "a probe": ("GET", "/healthz", LOOPBACK, 200),
    "a load balancer's probe": ("GET", "/readyz", PLAIN, 503),
    "a form on loopback": ("POST", "/login", LOOPBACK | CSRF | {"Origin": "http://127.0.0.1:8000"}, 200),
    "a script's form": ("POST", "/login", TLS | CSRF, 200),
    "a form from a plain page": ("POST", "/login", TLS | CSRF | {"Origin": "http://forge.example"}, 403),
}
PROGRAM = """
import json, runpy, sys
cases = json.load(sys.stdin)
sys.argv = ["manage.py", "check", "--deploy", "--fail-level=DEBUG"]
runpy.run_path("manage.py", run_name="__main__")

from django.test import Client
answers = {}
for name, (method, path, headers, _) in cases.items():
    client = Client(enforce_csrf_checks=True)
    response = client.generic(method, path, headers={"Host": "forge.example", **headers})
    answers[name] = {"status": response.status_code, **response.headers}
print(json.dumps(answers))
"""


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("https")
    copy_migrated_sqlite(data_dir / "forgeai.sqlite3")
    environment = {
        **scrubbed_environment(),
        "FORGEAI_DATA_DIR": str(data_dir),
        "FORGEAI_ENV": "production",
        "FORGEAI_PUBLIC_URL": "https://forge.example",
    }
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(
        command, input=json.dumps(CASES), env=environment, cwd=CHECKOUT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_djangos_deployment_check_is_clean(output):
    assert output[0] == "System check identified no issues (2 silenced)."


@pytest.mark.parametrize("case", CASES)
def test_only_a_plain_visit_is_redirected(output, case):
    answer = json.loads(output[-1])[case]
    assert answer["status"] == CASES[case][-1]
    if answer["status"] == 301:
        assert answer["Location"] == "https://forge.example/login?next=/runs"
    else:
        assert answer["Strict-Transport-Security"] == "max-age=31536000"
