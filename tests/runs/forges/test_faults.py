"""What both adapters do when the server is not the healthy forge that was configured."""

import traceback
from itertools import islice

import pytest

from policy.errors import OutageError, UserError
from runs.forges import api
from tests.runs.forges.connecting import connect, publish
from tests.support.loopback_server import CannedServer, LoopbackServer, self_signed

TOKEN = "hunter2-" * 5


@pytest.fixture(params=["GITHUB", "FORGEJO"])
def forge_at(request):
    prefix = f"FORGEAI_{request.param}"
    return lambda url: connect(f"{url}/acme/app", {f"{prefix}_URL": url, f"{prefix}_TOKEN": TOKEN})


@pytest.mark.parametrize(
    ("status", "headers", "message", "retry_after"),
    [
        (503, {}, "", None),
        (429, {"retry-after": "7"}, "", 7),
        (429, {"retry-after": "soon"}, "", None),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "99999999999"}, "", 3600),
        (403, {}, "You have exceeded a secondary rate limit", None),
    ],
)
def test_overload_and_rate_limits_are_outages(forge_at, status, headers, message, retry_after):
    with CannedServer(status, {"message": message}, headers) as server, pytest.raises(OutageError) as raised:
        forge_at(server.url).describe()
    assert (raised.value.retry_after, len(server.requests)) == (retry_after, 1)


def test_a_forge_that_is_away_is_an_outage(forge_at):
    with CannedServer() as gone:
        pass
    with pytest.raises(OutageError, match="did not answer"):
        forge_at(gone.url).describe()


@pytest.mark.parametrize("status", [401, 403, 404, 422, 500])
def test_p3_a_token_that_the_forge_repeats_reaches_no_message(forge_at, status):
    body = {"message": "x" * 280 + TOKEN + "y" * 9000}
    with CannedServer(status, body) as server, pytest.raises((UserError, OutageError)) as raised:
        forge_at(server.url).describe()
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
    assert len(str(raised.value)) < 700


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_takes_the_token_nowhere_else(forge_at, status, host):
    with CannedServer() as elsewhere:
        location = elsewhere.url.replace("127.0.0.1", host) + "/api/v3/repos/acme/moved"
        with (
            CannedServer(status, headers={"location": location}) as server,
            pytest.raises(UserError, match="redirect"),
        ):
            forge_at(server.url).describe()
        assert elsewhere.requests == []


def test_a_link_to_the_next_page_is_not_followed_elsewhere_or_for_ever(forge_at, monkeypatch):
    monkeypatch.setattr(api, "MOST_PAGES", 3)
    with (
        CannedServer() as elsewhere,
        CannedServer(200, [{}], {"link": f'<{elsewhere.url}>; rel="next"'}) as server,
    ):
        with pytest.raises(UserError, match="over 3 pages"):
            publish(forge_at(server.url))
        assert (len(server.requests), elsewhere.requests) == (3, [])


@pytest.mark.parametrize("body", ["<html>Sign in</html>", "{", "null", {"full_name": 1}])
def test_a_server_that_is_no_forge_names_the_variable(forge_at, body):
    with CannedServer(200, body) as server:
        forge = forge_at(server.url)
        for ask in (forge.describe, lambda: forge.is_protected("main"), lambda: publish(forge)):
            with pytest.raises(UserError, match=r"Check FORGEAI_\w+_URL"):
                ask()


def test_a_certificate_must_be_one_that_the_machine_trusts(forge_at, tmp_path, monkeypatch):
    facts = {"full_name": "acme/app", "default_branch": "main"}
    with self_signed(CannedServer(200, facts), tmp_path) as server:
        with pytest.raises(UserError, match="certificate"):
            forge_at(server.url).describe()
        assert server.requests == []
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
        assert forge_at(server.url).describe().default_branch == "main"


def test_a_list_without_pages_is_read_once_though_its_order_changes():
    class Shuffling(LoopbackServer):
        labels = [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]

        def answer(self, exchange):
            self.labels = self.labels[::-1]
            exchange.send(200, self.labels)

    with Shuffling() as server:
        settings = {"FORGEAI_FORGEJO_URL": server.url, "FORGEAI_FORGEJO_TOKEN": TOKEN}
        items = connect(f"{server.url}/acme/app", settings).api.items("/labels")
        assert [item["id"] for item in islice(items, 5)] == [2, 1]
