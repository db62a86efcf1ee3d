from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db import connection
from django.test import Client
from django.utils import timezone

from forgeai.accounts.actions import reset_user
from runs.audit.actors import COMMAND_LINE
from runs.audit.models import AuditEntry
from tests.support.runs import PASSWORD

pytestmark = pytest.mark.usefixtures("cast")


def log_in(name="owner", password=PASSWORD, path="/login", **environ):
    return Client().post(path, {"username": name, "password": password}, **environ)


def fail(times, name="owner"):
    return [log_in(name, "a wrong guess").status_code for _ in range(times)]


def test_a_login_is_audited_and_lasts_twelve_hours():
    response = log_in()
    cookie = response.cookies["sessionid"]
    assert (cookie["max-age"], cookie["httponly"], cookie["samesite"]) == (12 * 3600, True, "Lax")
    entry = AuditEntry.objects.get(action="login.succeeded")
    assert (entry.actor, entry.address) == ("owner", "127.0.0.1")
    assert response.client.get("/").status_code == 200


def test_a_failure_is_audited_without_the_password():
    assert "is wrong" in log_in(password="a wrong guess").text
    assert AuditEntry.objects.get(action="login.failed").target == "owner"
    assert "wrong guess" not in str([*AuditEntry.objects.values(), *AccessAttempt.objects.values()])


@pytest.mark.postgresql
@pytest.mark.parametrize("name", ["(worker)", "a\0b", "x" * 5000, ""])
def test_an_odd_name_fails_and_passes_for_nobody(name):
    assert log_in(name).status_code == 200
    assert set(AuditEntry.objects.values_list("actor", flat=True)) <= {"(not a user name)"}


def test_five_failures_lock_the_name_at_that_address_and_stop_the_audit_rows():
    assert fail(8) == [200] * 4 + [429] * 4
    refused = log_in()
    assert refused.status_code == 429 and "15 minutes" in refused.text and "sessionid" not in refused.cookies
    assert AuditEntry.objects.filter(action="login.failed").count() == 5
    assert log_in("viewer").status_code == 302
    assert log_in(REMOTE_ADDR="127.0.0.2").status_code == 302


def test_a_lockout_ends_by_itself():
    fail(5)
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert log_in().status_code == 302


def test_headers_do_not_change_the_address():
    fail(5)
    assert log_in(HTTP_X_FORWARDED_FOR="127.0.0.2", HTTP_X_REAL_IP="127.0.0.2").status_code == 429


def test_an_address_is_locked_across_names_whatever_good_logins_it_makes():
    for number in range(19):
        fail(1, f"guess{number}")
    assert log_in().status_code == 302
    assert fail(1, "last") == [429]
    assert log_in().status_code == 429


@pytest.mark.parametrize("names", [["owner"] * 5, [f"guess{number}" for number in range(20)]])
def test_a_reset_clears_a_lockout(names):
    for name in names:
        fail(1, name)
    reset_user("owner", password=PASSWORD, actor=COMMAND_LINE)
    assert log_in().status_code == 302


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_a_burst_gets_no_more_guesses(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.ScryptPasswordHasher"]

    def guess(_):
        try:
            return fail(1, "nobody")
        finally:
            connection.close()

    with ThreadPoolExecutor(10) as threads:
        list(threads.map(guess, range(10)))
    assert AuditEntry.objects.filter(action="login.failed").count() == 5


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/repos", "/repos"), ("https://evil.example/", "/"), ("//evil.example", "/"), ("javascript:x", "/")],
)
def test_next_stays_on_this_site(wanted, reached):
    assert log_in(path=f"/login?next={wanted}").url == reached


def test_login_needs_the_csrf_token():
    response = Client(enforce_csrf_checks=True).post("/login", {"username": "owner", "password": PASSWORD})
    assert response.status_code == 403 and "reload the page" in response.text


def test_logout_is_by_post(console_as):
    session = console_as("owner")
    assert (session.get("/logout").status_code, session.get("/").status_code) == (405, 200)
    assert (session.post("/logout").url, session.get("/").status_code) == ("/login", 302)
