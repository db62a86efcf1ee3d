"""The proxy's own code, in this process, between clients and servers on loopback."""

import json
import socket
import ssl
import threading
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection, HTTPSConnection

import pytest

from sandbox.egress import briefing
from sandbox.egress.certificates import issue
from sandbox.egress.guest import rules
from sandbox.egress.guest.proxy import MOST_REPORTS, Proxy
from sandbox.egress.settings import EgressSettings
from sandbox.egress.settings import Server as Address
from tests.sandbox.egress.servers import CompanyProxy, Index, Server

PASSWORD = "s3cret/of-the-index"
AUTHORIZATION = Address("https", "", 0, "", "me", PASSWORD).authorization
SITE = issue(["index.test", "other.test", "a.wild.test"])


class Fence:
    def __init__(self, egress, clients):
        self.told = briefing.brief(egress, SITE.authority, address="127.0.0.1", clients=clients)
        self.said = []
        config = json.loads(self.told.proxy_input())["config"]
        self.proxy = Proxy({**config, "port": 0}, self.said.append)
        self.address = self.proxy.server_address
        self.trust = ssl.create_default_context(cadata=b"".join(self.told.files.values()).decode())
        self.trust.verify_flags |= ssl.VERIFY_X509_STRICT
        threading.Thread(target=self.proxy.serve_forever, args=(0.01,), daemon=True).start()

    def tunnel(self, host, port, *, tls=True):
        client = HTTPSConnection(*self.address, context=self.trust) if tls else HTTPConnection(*self.address)
        client.set_tunnel(host, port)
        return client

    def https(self, host, port, path="/", **options):
        with closing(self.tunnel(host, port)) as client:
            return ask(client, path, **options)

    def http(self, url, **options):
        with closing(HTTPConnection(*self.address)) as client:
            return ask(client, url, **options)


def ask(client, path, method="GET", **options):
    client.request(method, path, **options)
    response = client.getresponse()
    response.body = response.read()
    return response


@pytest.fixture
def lookups(monkeypatch):
    """Names under .test lead to loopback, which the proxy is let reach. No other name resolves."""
    asked, real = [], socket.getaddrinfo

    def look_up(host, *arguments):
        if host != "127.0.0.1":
            asked.append(host)
            if not host.endswith(".test"):
                raise socket.gaierror("unknown")
        return real("127.0.0.1", *arguments)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(rules, "_NEVER", ())
    return asked


@pytest.fixture
def start(lookups):
    started = []

    def keep(server):
        started.append(server.proxy if isinstance(server, Fence) else server)
        return server

    yield keep
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture
def fence(start):
    return lambda clients="127.0.0.0/8", **egress: start(Fence(EgressSettings(**egress), clients))


@pytest.fixture
def secure(start):
    return start(Server(Index, identity=SITE.identity, authorization=AUTHORIZATION))


@pytest.fixture
def plain(start):
    return start(Server(Index, authorization=AUTHORIZATION))


def private(server, scheme="https", password=PASSWORD):
    return Address(scheme, "index.test", server.port, "/private/simple", "me", password)


def test_an_allowed_host_is_reached_at_the_address_of_its_one_lookup(fence, secure, plain, lookups):
    proxy = fence(allowed_hosts=(f"index.test:{secure.port}", f"index.test:{plain.port}"))
    assert proxy.https("index.test", secure.port).body == b"hello"
    assert proxy.http(f"http://index.test:{plain.port}/stream").body == bytes(600_000)
    assert (lookups, proxy.said) == (["index.test"] * 2, [])


def test_another_host_is_neither_looked_up_nor_reached(fence, secure, plain, lookups):
    proxy = fence(allowed_hosts=(f"index.test:{secure.port}",))
    with pytest.raises(OSError, match="403 ForgeAI does not let installs reach other"):
        proxy.https("other.test", secure.port)
    assert proxy.http(f"http://index.test:{plain.port}/").status == 403
    assert proxy.http(f"http://index.test:{secure.port}@other.test:{plain.port}/").status == 403
    assert (lookups, secure.connections, plain.connections) == ([], 0, 0)
    hosts = [f"other.test:{secure.port}", f"index.test:{plain.port}", f"other.test:{plain.port}"]
    assert proxy.said == [f"refused {host}" for host in hosts]


def test_a_wildcard_does_not_lead_to_a_private_address(fence, plain):
    proxy = fence(allowed_hosts=(f"*.wild.test:{plain.port}",))
    assert (proxy.http(f"http://a.wild.test:{plain.port}/").status, plain.connections) == (403, 0)


@pytest.mark.parametrize("name", ["other.test", None])
def test_a_hello_that_names_another_server_or_none_is_refused(fence, secure, name):
    proxy = fence(allowed_hosts=(f"index.test:{secure.port}",))
    proxy.trust.check_hostname = False
    with closing(proxy.tunnel("index.test", secure.port, tls=False)) as client:
        client.connect()
        with pytest.raises(OSError):
            proxy.trust.wrap_socket(client.sock, server_hostname=name).close()
    assert (secure.connections, proxy.said) == (0, [f"refused {name or '(no valid name)'}:{secure.port}"])


@pytest.mark.parametrize("tunnelled", [False, True])
def test_plain_http_can_neither_name_another_site_nor_upload(fence, plain, tunnelled):
    host = f"index.test:{plain.port}"
    proxy = fence(allowed_hosts=(host,))

    def status(**options):
        if not tunnelled:
            return proxy.http(f"http://{host}/", **options).status
        with closing(proxy.tunnel("index.test", plain.port, tls=False)) as client:
            return ask(client, "/", **options).status

    assert (
        status(headers={"Host": "other.test", "X-Forwarded-Host": "other.test", "Accept": "a\r\n b"}) == 200
    )
    assert (status(method="PUT"), status(headers={"Content-Length": "5"})) == (501, 400)
    [seen] = plain.seen
    assert (seen["Host"], seen["Accept"]) == (host, "a b") and "other.test" not in str(seen)


def test_refusals_are_bounded_and_hold_only_names(fence):
    proxy = fence()
    proxy.http("http://<b>$(x)/")
    for number in range(MOST_REPORTS + 5):
        proxy.http(f"http://{'a' * 60}.{'b' * 60}.{number}.test/")
    assert proxy.said[0] == "refused (no valid name)"
    assert len(proxy.said) == MOST_REPORTS and max(map(len, proxy.said)) <= 110


def test_only_the_installs_subnet_is_served(fence, plain):
    proxy = fence(clients="127.9.9.0/29", allowed_hosts=(f"index.test:{plain.port}",))
    with pytest.raises(ConnectionError):
        proxy.http(f"http://index.test:{plain.port}/")


def test_the_password_is_added_only_inside_the_index(fence, secure, plain):
    proxy = fence(pypi_mirror=private(secure), allowed_hosts=(f"index.test:{plain.port}",))
    paths = ["/private/simple/a/", "/private/files/a-1.whl", "/api/user", "/private/%2e%2e/api/user"]
    with closing(proxy.tunnel("index.test", secure.port)) as client:
        assert [ask(client, path).status for path in paths] == [200, 200, 200, 401]
    assert [seen.get("Authorization") for seen in secure.seen] == [AUTHORIZATION] * 2 + [None] * 2
    assert proxy.http(f"http://index.test:{plain.port}/private/a").status == 401
    assert proxy.https("index.test", secure.port, "/private/a", method="PUT").status == 501
    assert proxy.told.variables["PIP_INDEX_URL"] == f"https://index.test:{secure.port}/private/simple/"


def test_an_index_without_tls_gets_its_password_too(fence, plain):
    proxy = fence(private_indexes=(private(plain, "http"),))
    assert proxy.http(f"http://index.test:{plain.port}/private/a").status == 200


def test_nothing_of_the_password_comes_back(fence, secure):
    wrong = private(secure, password="a-wrong-password")
    proxy = fence(private_indexes=(wrong,))
    refusal = proxy.https("index.test", secure.port, "/private/a")
    assert (refusal.status, refusal.body) == (401, b"index.test answered 401.\n")
    assert proxy.said == ["problem index.test did not accept the password (401)."]
    moved = fence(private_indexes=(private(secure),)).https("index.test", secure.port, "/private/moved")
    assert moved.headers["Location"] == "https://files.test/a" and "hunter2" not in str(moved.headers)


@pytest.mark.parametrize("trusted", [False, True])
def test_the_password_is_not_sent_to_an_impostor(fence, start, trusted):
    impostor = start(Server(Index, identity=(SITE if trusted else issue(["index.test"])).identity))
    host = "unnamed.test" if trusted else "index.test"
    proxy = fence(private_indexes=(replace(private(impostor), host=host),))
    assert (proxy.https(host, impostor.port, "/private/a").status, impostor.seen) == (502, [])
    assert "certificate verify failed" in proxy.said[0]


def test_cargos_index_is_answered_from_the_mirror(fence, secure, lookups):
    proxy = fence(cargo_mirror=replace(private(secure), path="/private/index"))
    assert proxy.https("index.crates.io", 443, "/config.json").status == 200
    assert (secure.seen[0]["line"], lookups) == ("GET /private/index/config.json", ["index.test"])


def test_of_googles_storage_only_the_go_proxys_bucket_is_open(fence, lookups):
    proxy = fence()
    assert (proxy.https("storage.googleapis.com", 443, "/a-strangers/a").status, lookups) == (403, [])
    assert (proxy.http("http://storage.googleapis.com:443/a-strangers/a").status, lookups) == (403, [])
    # It gets as far as the lookup, which the test refuses.
    assert proxy.https("storage.googleapis.com", 443, "/proxy-golang-org-prod/a.zip").status == 502


def test_the_companys_proxy_is_used_but_for_no_proxy(fence, start, secure, plain, lookups):
    company = start(Server(CompanyProxy, authorization=AUTHORIZATION))
    proxy = fence(
        proxy=Address("http", "127.0.0.1", company.port, "", "me", PASSWORD),
        no_proxy=("direct.test",),
        private_indexes=(private(secure),),
        allowed_hosts=(f"other.test:{secure.port}", f"direct.test:{plain.port}", "other.test"),
    )
    assert proxy.https("other.test", secure.port).body == b"hello"
    assert proxy.https("index.test", secure.port, "/private/a").body == b"hello"
    assert proxy.http("http://other.test/a").body == b"fetched http://other.test:80/a"
    assert proxy.http(f"http://direct.test:{plain.port}/").body == b"hello"
    assert proxy.http("http://refused.test/").status == 403
    assert (len(company.seen), lookups) == (3, ["direct.test"])
    assert not any("Proxy-Authorization" in seen for seen in (*secure.seen, *plain.seen))


def test_a_company_proxy_that_refuses_us_is_named(fence, start, secure):
    company = start(Server(CompanyProxy, authorization=AUTHORIZATION))
    proxy = fence(proxy=Address("http", "127.0.0.1", company.port), private_indexes=(private(secure),))
    assert proxy.https("index.test", secure.port).status == 502
    assert "the company's proxy answered 407" in proxy.said[0]
