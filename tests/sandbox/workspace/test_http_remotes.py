import ssl
import subprocess

import pytest

from policy import OutageError, UserError
from sandbox.workspace import Remote, default_branch, remote_head
from tests.sandbox.workspace.helpers import propose
from tests.support.repositories import commit_files, git, make_repository

TOKEN = "plain" + "lowercase"
AUTHORIZATION = f"token {TOKEN}"


@pytest.fixture
def source(tmp_path):
    return make_repository(tmp_path / "a.git", {"a": "1"}, branch="trunk", bare=True)


def remote_on(server):
    return Remote(f"{server.url}/a.git", AUTHORIZATION)


def test_r1_fetch_and_push_send_the_token_and_keep_it_nowhere(serve, source, store, monkeypatch):
    server, commands, start = serve(), [], subprocess.Popen.__init__

    def record(process, command, **options):
        commands.append(command)
        start(process, command, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", record)
    remote = remote_on(server)
    assert default_branch(remote) == "trunk"
    commit = propose(store, store.fetch(remote, "trunk"))
    store.push(remote, commit, "forgeai/x")
    store.push(remote, commit, "forgeai/x")
    with pytest.raises(UserError, match="already exists"):
        store.push(remote, commit, "trunk")
    assert remote_head(remote, "forgeai/x") == commit
    assert set(server.seen) == {AUTHORIZATION}
    assert "push" in str(commands) and TOKEN not in str(commands)
    assert not any(TOKEN.encode() in path.read_bytes() for path in store.path.rglob("*") if path.is_file())


def test_a_redirect_is_not_followed(serve, source, store):
    first, second = serve(), serve()
    first.answer = (302, {"Location": f"{second.url}/a.git/info/refs?service=git-upload-pack"}, b"")
    with pytest.raises(UserError, match="redirect"):
        store.fetch(remote_on(first), "trunk")
    assert first.seen and not second.seen


@pytest.mark.parametrize(
    ("status", "kind", "words"),
    [
        (401, UserError, "refused the credentials"),
        (403, UserError, "refused the credentials"),
        (404, UserError, "does not serve"),
        (429, OutageError, "could not be reached"),
        (503, OutageError, "could not be reached"),
    ],
)
def test_p3_an_error_says_whose_fault_it_is_without_the_token(serve, source, store, status, kind, words):
    server = serve()
    remote = remote_on(server)
    commit = propose(store, store.fetch(remote, "trunk"))
    server.answer = (status, {"Content-Type": "text/plain"}, f"you sent {TOKEN}".encode())
    for call in (lambda: store.fetch(remote, "trunk"), lambda: store.push(remote, commit, "forgeai/x")):
        with pytest.raises(kind, match=words) as caught:
            call()
        assert TOKEN not in str(caught.value)


def test_a_server_that_is_away_is_an_outage(serve, store):
    server = serve()
    server.shutdown()
    server.server_close()
    with pytest.raises(OutageError):
        store.fetch(remote_on(server), "trunk")


def test_a_push_that_the_server_declines_gives_its_reason(serve, source, store):
    (source / "hooks/pre-receive").write_text("#!/bin/sh\necho protected branch\nexit 1\n")
    (source / "hooks/pre-receive").chmod(0o755)
    remote = remote_on(serve())
    with pytest.raises(UserError, match=r"refused the branch.*protected branch"):
        store.push(remote, propose(store, store.fetch(remote, "trunk")), "forgeai/x")


@pytest.mark.parametrize("protocol_v2", [True, False])
def test_a_base_commit_is_found_after_its_branch_has_moved(serve, source, store, protocol_v2):
    server, base = serve(), git(source, "rev-parse", "trunk")
    server.protocol_v2 = protocol_v2
    commit_files(source, {"a": "2"}, branch="trunk")
    store.fetch_commit(remote_on(server), base, "trunk")
    assert store.has_commit(base)


def test_the_hosts_ca_bundle_is_trusted(tmp_path, serve, source, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    remote = remote_on(serve(context))
    monkeypatch.delenv("GIT_SSL_CAINFO", raising=False)
    monkeypatch.setenv("GIT_SSL_NO_VERIFY", "1")
    with pytest.raises(UserError, match="SSL_CERT_FILE"):
        default_branch(remote)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert default_branch(remote) == "trunk"


@pytest.mark.parametrize("url", ["--version", "relative/path", "file://{}", "http://a:hunter22@{}/a.git"])
def test_only_plain_addresses_are_used(serve, url):
    server = serve()
    with pytest.raises(UserError, match="without credentials") as caught:
        default_branch(Remote(url.format(server.url.removeprefix("http://"))))
    assert "hunter22" not in str(caught.value)
    assert not server.seen


def test_a_token_cannot_add_a_header(serve):
    with pytest.raises(UserError, match="line break"):
        default_branch(Remote(f"{serve().url}/a.git", "token a\nOther: b"))
