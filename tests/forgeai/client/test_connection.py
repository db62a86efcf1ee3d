import pytest

from forgeai.client import connection
from forgeai.client.connection import Connection
from forgeai.client.text import one_line, visible
from policy import OutageError
from tests.support.loopback_server import CannedServer, LoopbackServer
from tests.support.waiting import free_port

TOKEN = "forgeai_0123456789abcdef"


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
def test_a_bad_setting_is_named_and_not_repeated(runs_at, url, token, words):
    done = runs_at(url.format(port=free_port()), token)
    assert (done.status, words in done.err) == (1, True), done.err


def test_plain_http_is_warned_of_unless_on_loopback():
    warnings = []
    for url in ("http://forge.example", "https://forge.example", "http://localhost", "http://[::1]:8000"):
        # Making one sends nothing.
        Connection(url, TOKEN, warnings.append).close()
    assert [warning.split()[0] for warning in warnings] == ["http://forge.example"]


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


def test_patience_has_an_end(monkeypatch):
    monkeypatch.setattr(connection, "RETRY_PAUSE", 0.01)
    monkeypatch.setattr(connection, "RESTART_SECONDS", 0.05)
    patient = Connection(f"http://127.0.0.1:{free_port()}", TOKEN, print)
    patient.outlast_restarts()
    with pytest.raises(OutageError, match="Cannot reach"):
        patient.get("/runs/1")


def test_hidden_characters_are_spelt_out_and_others_left():
    assert (
        visible("\x1b]52;c;x\x07\x9b\r\x08\x7f") == "<U+001B>]52;c;x<U+0007><U+009B><U+000D><U+0008><U+007F>"
    )
    assert visible("a\u200b\u2066\U000e0041\u3164b\ufe0f") == "a<U+200B><U+2066><U+E0041><U+3164>b<U+FE0F>"
    assert visible("é 日本\t\u26a0\ufe0f\n") == "é 日本\t\u26a0\ufe0f\n"
    assert one_line("a\nb") == "a<U+000A>b"
