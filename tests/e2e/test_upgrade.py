"""What a release stored opens whole. `released/` has a dump of its database, and its API's answers."""

import hashlib
import json
import re
import secrets
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import httpx2
import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value

from tests.support.installation import PASSWORD, ApiClient, Installation

RELEASED = Path(__file__).with_name("released")
TOKEN = "fgai_" + "0" * 64
# What `second.sql`, of commit 98abb52, was made with.
SECRET_KEY = "the-key-of-the-released-fixture-and-of-nothing-else"
TOTP_SECRET = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"


def holds(now, then):
    """Later versions may add fields and rows, but change none."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return all(any(holds(item, earlier) for item in now) for earlier in then)
    return now == then


def install(release, forgeai):
    """Gives the installation that release's database, and returns its API's answers."""

    def released(name):
        return (RELEASED / name).read_text().replace("DATA_DIR", str(forgeai.data_dir.resolve()))

    forgeai.data_dir.mkdir(mode=0o700)
    with closing(sqlite3.connect(forgeai.data_dir / "forgeai.sqlite3")) as database, database:
        database.executescript(released(f"{release}.sql"))
        digest = hashlib.sha256(TOKEN.encode()).hexdigest()
        database.execute(
            "UPDATE accounts_apitoken SET digest = ?, expires_at = '2999-01-01 00:00:00'", [digest]
        )
        database.execute("UPDATE core_installation SET key = ?", [secrets.token_hex(8)])
    return json.loads(released(f"{release}.json"))


def publish_as_offered(forgeai, answers):
    with ApiClient(forgeai, TOKEN) as api:
        for route, then in answers.items():
            assert holds(api.get(route).json(), then), route
        api.post("/runs/1/approve", json={"commit": answers["/runs/1"]["commit"]}).raise_for_status()
        api.wait_for(1, "completed")


def logs_in_with_second_factor(forgeai):
    with httpx2.Client(base_url=forgeai.url, trust_env=False, timeout=90) as browser:

        def submit(route, **fields):
            token = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get(route).text)[1]
            return browser.post(route, data={"csrfmiddlewaretoken": token, **fields})

        step = submit("/login", username="ann", password=PASSWORD).headers["Location"]
        assert step == "/login/second-factor"
        submit(step, code=format_hotp_value(hotp_value(TOTP_SECRET, int(time.time()) // 30 + 1)))
        return browser.get("/repos").status_code == 200


@pytest.mark.docker
def test_a_change_that_waited_through_an_upgrade_is_published_as_it_was_offered(tmp_path):
    forgeai = Installation(tmp_path)
    answers = install("first", forgeai)
    with forgeai:
        publish_as_offered(forgeai, answers)
    verified = forgeai.cli("audit", "verify")
    assert verified.returncode == 0 and "signed afterwards" in verified.stdout, verified
    (saved,) = (forgeai.data_dir / "backups").iterdir()
    assert str(saved) in forgeai.output()


@pytest.mark.docker
def test_an_approval_waits_through_an_upgrade_and_a_change_of_the_secret_key(tmp_path):
    new_key = {"FORGEAI_SECRET_KEY": secrets.token_hex(32)}
    forgeai = Installation(tmp_path, new_key | {"FORGEAI_OLD_SECRET_KEYS": SECRET_KEY})
    answers = install("second", forgeai)
    for command in ("migrate", "rekey"):
        assert (done := forgeai.cli(command)).returncode == 0, done.stderr

    forgeai.environment = new_key | {"FORGEAI_OLD_AUDIT_KEYS": SECRET_KEY}
    with forgeai:
        assert logs_in_with_second_factor(forgeai)
        publish_as_offered(forgeai, answers)
    verified = forgeai.cli("audit", "verify")
    assert verified.returncode == 0 and verified.stdout.count("last signed") == 2, verified
