import time
from base64 import b64decode

import pytest

from forgeai.cli.doctor import try_forge
from policy import Redactor, UserError
from runs.forges import accounts_from, locate, open_forge
from runs.forges.api import Answer
from sandbox.workspace import Remote, default_branch
from tests.support.github_app import pem_of, rsa_key


@pytest.fixture
def app(github):
    for name in ("acme/one", "acme/two"):
        github.create_repository(name, {"a.txt": "a"})
    return github.install_app("acme/one", "acme/two")


def account_of(github, **changes):
    return accounts_from({"FORGEAI_GITHUB_URL": github.url} | github.app.environment() | changes)[0]


def forge_of(github, name="acme/one"):
    accounts = [account_of(github)]
    return open_forge(locate(f"{github.url}/{name}", accounts, []), accounts, [])


def test_an_app_has_one_token_for_each_repository_and_it_opens_no_other(github, app):
    one = forge_of(github)
    assert one.describe().can_push
    assert default_branch(forge_of(github).remote()) == "main"
    assert one.directory.own_login == "acme-forgeai[bot]"
    assert not one.directory.is_us("other[bot]")
    assert len(app.made) == 1

    two = forge_of(github, "acme/two").remote()
    assert default_branch(two) == "main"
    with pytest.raises(UserError, match="does not serve"):
        default_branch(Remote(two.url, one.remote().authorization))


def test_a_token_is_renewed_before_its_hour_ends_and_when_it_is_revoked(github, app, monkeypatch):
    forge, start = forge_of(github), time.time()
    forge.describe()
    monkeypatch.setattr(time, "time", lambda: start + 50 * 60)
    forge.describe()
    assert len(app.made) == 2

    app.tokens.clear()
    remote = forge.remote()
    assert b64decode(remote.authorization.split()[1]).decode() == f"x-access-token:{app.made[2]}"


def test_a_token_made_at_run_time_is_redacted(github, app):
    forge = forge_of(github)
    header, token = forge.remote().authorization.split()[1], app.made[0]
    assert Redactor().redact(f"a {token} b {header} c") == "a [REDACTED] b [REDACTED] c"
    assert Redactor().find(token) == ["github-token"]
    assert "ghs_" not in str(forge.api.explain(Answer(403, {}, {"message": f"Not for {token}"})))


def test_doctor_names_the_app_or_the_remedy(github, app):
    assert "as acme-forgeai[bot]" in try_forge(account_of(github))
    with pytest.raises(UserError, match=r"did not accept the app.*FORGEAI_GITHUB_APP_KEY"):
        try_forge(account_of(github, FORGEAI_GITHUB_APP_KEY=pem_of(rsa_key("another"))))
    app.repositories.clear()
    with pytest.raises(UserError, match="installed nowhere"):
        try_forge(account_of(github))
    with pytest.raises(UserError, match="not installed on acme/one"):
        forge_of(github).describe()
