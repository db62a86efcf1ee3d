import os
import socket
import subprocess

import pytest

from forgeai.client import connection
from forgeai.client.connection import Connection
from forgeai.client.text import one_line, prose, visible
from policy import OutageError, UserError
from tests.forgeai.client.terminal import PROGRAM
from tests.support.loopback_server import CannedServer, LoopbackServer, self_signed

TOKEN = "forgeai_0123456789abcdef"


@pytest.fixture
def dead_port():
    """Held, so that no other test's server can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def runs_at(forgeai, monkeypatch):
    def ask(url, token=TOKEN):
        monkeypatch.setenv("FORGEAI_URL", url)
        monkeypatch.setenv("FORGEAI_TOKEN", token)
        done = forgeai("runs")
        assert TOKEN not in done.out + done.err
        return done

    return ask


def test_the_token_follows_no_redirect_and_goes_to_no_proxy(runs_at, monkeypatch):
    with CannedServer() as other, CannedServer(307, headers={"location": other.url}) as named:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert f"redirects to {other.url}" in runs_at(named.url).err
    assert (len(named.requests), other.requests) == (1, [])


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (401, {"detail": f"Bad \x1b[2J{TOKEN}."}, "Bad <U+001B>[2J[your token]. Check FORGEAI_TOKEN."),
        (200, "<html>", "did not answer as ForgeAI does"),
        (200, {}, "did not answer as ForgeAI does"),
        (404, "<html>", "status 404. Check FORGEAI_URL"),
        (502, [], "status 502."),
    ],
)
def test_a_strange_answer_is_a_clear_and_harmless_error(runs_at, status, body, words):
    with CannedServer(status, body) as server:
        done = runs_at(server.url)
    assert (done.status, words in done.err) == (1, True), done.err


@pytest.mark.parametrize(
    ("url", "token", "words"),
    [
        ("", TOKEN, "Set FORGEAI_URL"),
        ("localhost:{port}", TOKEN, "must be an http"),
        (f"http://ann:{TOKEN}@127.0.0.1:{{port}}", TOKEN, "holds a name or password"),
        (f"http://127.0.0.1:{{port}}/?token={TOKEN}", TOKEN, "no query"),
        ("http://127.0.0.1:{port}", " ", "Set FORGEAI_TOKEN"),
        ("http://127.0.0.1:{port}", f"{TOKEN}\nX: y", "that no token has"),
        ("http://127.0.0.1:{port}", TOKEN, "Cannot reach"),
    ],
)
def test_a_bad_setting_is_named_and_not_repeated(runs_at, dead_port, url, token, words):
    done = runs_at(url.format(port=dead_port), token)
    assert (done.status, words in done.err) == (1, True), done.err


def test_plain_http_is_warned_of_unless_on_loopback():
    warnings = []
    for url in ("http://forge.example", "https://forge.example", "http://localhost", "http://[::1]:8000"):
        # Making one sends nothing.
        Connection(url, TOKEN, warnings.append).close()
    assert [warning.split()[0] for warning in warnings] == ["http://forge.example"]


def test_https_needs_a_trusted_certificate(runs_at, monkeypatch, tmp_path):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    with self_signed(CannedServer(body={"items": []}), tmp_path) as server:
        assert "set SSL_CERT_FILE" in runs_at(server.url).err
        for wrong in ("missing.pem", "key.pem"):
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / wrong))
            assert "SSL_CERT_FILE must name" in runs_at(server.url).err
        assert server.requests == []
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
        assert runs_at(server.url).status == 0


def test_an_unusable_proxy_is_named_and_not_repeated(monkeypatch):
    monkeypatch.setenv("https_proxy", "gopher://ann:hunter2@127.0.0.1")
    with pytest.raises(UserError, match="HTTPS_PROXY") as refusal:
        Connection("https://forge.example", TOKEN, print)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("command", "status", "errors"),
    [
        ("runs --json <&- >&-", 0, ""),
        ("runs --json >/dev/full", 1, "forgeai: [Errno 28] No space left on device\n"),
        ("runs 2>&1", 141, ""),
    ],
)
def test_output_that_nobody_takes_ends_with_a_status_and_no_traceback(command, status, errors):
    reader, writer = os.pipe()
    os.close(reader)
    with CannedServer(body={"items": []}) as server, os.fdopen(writer) as unread:
        variables = os.environ | {"FORGEAI_URL": server.url, "FORGEAI_TOKEN": TOKEN, "PYTHONUNBUFFERED": ""}
        script = ["sh", "-c", f'"$0" {command}', PROGRAM]
        done = subprocess.run(script, env=variables, stdout=unread, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (status, errors)


class Restarting(LoopbackServer):
    """Hangs up on the first request, and has a proxy's error for the second."""

    requests = 0

    def answer(self, exchange):
        self.requests += 1
        if self.requests == 1:
            exchange.close_connection = True
        else:
            exchange.send(502 if self.requests == 2 else 200, {"id": 1})


def test_a_read_outlasts_a_restart_but_a_write_is_never_sent_twice(monkeypatch):
    monkeypatch.setattr(connection, "RETRY_PAUSE", 0)
    warnings = []
    with Restarting() as server:
        patient = Connection(server.url, TOKEN, warnings.append)
        patient.outlast_restarts()
        assert patient.get("/runs/1") == {"id": 1}
        assert len(warnings) == 1
        server.requests = 0
        with pytest.raises(OutageError, match="may have done what you asked"):
            patient.post("/runs")
        patient.close()


def test_patience_has_an_end(monkeypatch, dead_port):
    monkeypatch.setattr(connection, "RETRY_PAUSE", 0.01)
    monkeypatch.setattr(connection, "RESTART_SECONDS", 0.05)
    patient = Connection(f"http://127.0.0.1:{dead_port}", TOKEN, print)
    patient.outlast_restarts()
    with pytest.raises(OutageError, match="Cannot reach"):
        patient.get("/runs/1")


def test_a_reply_keeps_its_spelling_and_still_steers_nothing():
    assert prose("10\u202fkm\r\n\U0001f469\u200d\U0001f4bb") == "10 km\n\U0001f469\u200d\U0001f4bb"
    assert prose("\x1b[2J\ra\u200db\u202eé\u200c\u200c") == "<U+001B>[2Ja<U+200D>b<U+202E>é\u200c<U+200C>"


def test_hidden_characters_are_spelt_out_and_others_left():
    assert (
        visible("\x1b]52;c;x\x07\x9b\r\x08\x7f") == "<U+001B>]52;c;x<U+0007><U+009B><U+000D><U+0008><U+007F>"
    )
    assert visible("a\u200b\u2066\U000e0041\u3164b\ufe0f") == "a<U+200B><U+2066><U+E0041><U+3164>b<U+FE0F>"
    assert visible("é 日本\t\u26a0\ufe0f\n") == "é 日本\t\u26a0\ufe0f\n"
    assert one_line("a\nb") == "a<U+000A>b"
