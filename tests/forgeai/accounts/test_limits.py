import runpy
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from importlib.util import find_spec

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from forgeai.accounts import tallies
from forgeai.accounts.addresses import client_address
from forgeai.accounts.models import Tally
from forgeai.config import ConfigError, load_config
from tests.support.runs import PASSWORD

CLIENT = {"OIDC_CLIENT_ID": "id", "OIDC_CLIENT_SECRET": "a client secret"}


@pytest.mark.parametrize(
    ("proxies", "peer", "header", "address"),
    [
        ("", "127.0.0.1", "192.0.2.1", "127.0.0.1"),
        ("10.0.0.0/24", "10.0.1.1", "192.0.2.1", "10.0.1.1"),
        ("10.0.0.0/24", "10.0.0.1", "192.0.2.66, 192.0.2.1", "192.0.2.1"),
        ("10.0.0.0/24", "::ffff:10.0.0.1", "192.0.2.66,192.0.2.1:4711, 10.0.0.2", "192.0.2.1"),
        ("::1", "::1", "[2001:DB8::1%x]:443", "2001:db8::1"),
        ("10.0.0.0/24", "10.0.0.1", "192.0.2.66, unknown", "10.0.0.1"),
        ("10.0.0.0/24", "10.0.0.1", "", "10.0.0.1"),
    ],
)
def test_only_a_trusted_proxy_names_the_client(rf, configure, proxies, peer, header, address):
    configure(trusted_proxies=proxies)
    assert client_address(rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=header)) == address


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"TRUSTED_PROXIES": "0.0.0.0/0"}, "TRUSTED_PROXIES: would let anybody"),
        ({"TRUSTED_PROXIES": "proxy.lan"}, "TRUSTED_PROXIES: must list"),
        ({"OIDC_ADMIT": "group:leads=boss"}, "OIDC_ADMIT: must list"),
        (CLIENT, "OIDC_ISSUER: goes with"),
        (CLIENT | {"OIDC_ISSUER": "http://localhost.example.com"}, "OIDC_ISSUER: must look like"),
    ],
)
def test_a_bad_variable_is_named(variables, cause):
    with pytest.raises(ConfigError, match=cause):
        load_config({f"FORGEAI_{name}": value for name, value in variables.items()})


def test_writes_are_limited_by_user_over_sessions_and_tokens(configure, console_as, api_as):
    configure(writes_per_minute=2)
    session, program = console_as("owner"), api_as("owner")
    assert [session.post("/account/contact").status_code for _ in range(3)] == [302, 302, 429]
    refusal = program.send("/runs/1/cancel")
    assert refusal.status_code == 429 and 0 < int(refusal["Retry-After"]) <= 60 and refusal.json()["detail"]
    assert program.read("/runs").status_code == 200
    assert console_as("viewer").post("/account/contact").status_code == 302
    assert session.post("/logout").status_code == 302
    Tally.objects.update(expires_at=timezone.now())
    assert program.send("/runs/1/cancel").status_code == 404


def test_strangers_are_limited_by_address(configure, client, db):
    configure(writes_per_minute=1)
    statuses = [client.post("/login", REMOTE_ADDR=f"127.0.0.{number}").status_code for number in (1, 1, 2)]
    assert statuses == [200, 429, 200]


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_racing_connections_share_one_count():
    def spend(_):
        try:
            return tallies.spend("race", limit=5, window=timedelta(minutes=1))
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(spend, range(18))).count(0) == 5


def test_an_ipv6_client_gets_no_more_by_changing_address_within_its_network(configure, client, db):
    configure(writes_per_minute=1)
    addresses = ("2001:db8:0:1::1", "2001:db8:0:1:ffff::2", "2001:db8:0:2::1")
    assert [client.post("/login", REMOTE_ADDR=each).status_code for each in addresses] == [200, 429, 200]


def test_an_export_of_the_audit_log_counts_as_a_write(configure, console_as):
    configure(writes_per_minute=2)
    admin = console_as("admin")
    paths = ("/audit/export", "/api/v1/audit/export", "/audit/export")
    assert [admin.get(path).status_code for path in paths] == [200, 200, 429]


def test_the_client_secret_is_kept_out_of_logs_and_audit_rows(monkeypatch):
    secret = "made-up-client-secret"
    for name, value in (CLIENT | {"OIDC_CLIENT_SECRET": secret, "OIDC_ISSUER": "https://a.example"}).items():
        monkeypatch.setenv(f"FORGEAI_{name}", value)
    monkeypatch.setattr("forgeai.logs.configure_logging", lambda redactor, **_: redactor)
    loaded = runpy.run_path(find_spec("forgeai.settings").origin)
    for redactor in (loaded["LOGGING"], loaded["FORGEAI"].redactor):
        assert redactor.redact(f"said {secret} back") == "said [REDACTED] back"


def test_an_ipv6_client_gets_no_more_guesses_by_changing_address(cast):
    def attempt(host, password="a wrong guess"):
        form = {"username": "owner", "password": password}
        return Client(REMOTE_ADDR=f"2001:db8::{host}").post("/login", form).status_code

    assert (attempt(1), attempt(2, PASSWORD)) == (200, 302)
    assert [attempt(host) for host in range(1, 6)] == [200] * 4 + [429]
