"""The layers in front of Django, around the real application."""

import asyncio
import html
import re
import time

import httpx2
import pytest
from django.contrib.sessions.models import Session
from django.db import transaction
from structlog.testing import capture_logs

from forgeai import asgi
from forgeai.console.polls import gate, line, positions
from forgeai.monitoring.request_log import RequestLog
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.core.states import State
from runs.core.transitions import lock_run
from tests.support.runs import make_run


class Site:
    def __init__(self, runner):
        self.runner, self.reached = runner, 0
        self.application = RequestLog(gate.PollGate(self.django))

    async def django(self, *request):
        self.reached += 1
        await asgi.application.application.application(*request)

    def send(self, method, path, headers):
        async def sent():
            transport = httpx2.ASGITransport(self.application)
            async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as client:
                return await client.request(method, path, headers=headers)

        return self.runner.run(sent())

    def poll(self, path, session):
        cookie = f"sessionid={session.cookies['sessionid'].value}"
        return self.send("GET", path, {"Cookie": cookie, "HX-Request": "true"})


@pytest.fixture
def site(transactional_db, monkeypatch):
    monkeypatch.setattr(positions, "FRESH_SECONDS", 0)
    monkeypatch.setattr(positions, "PATIENCE_SECONDS", 60)
    monkeypatch.setattr(gate, "TRUST_SECONDS", 300)
    with asyncio.Runner() as runner:
        yield Site(runner)


def poller_in(page):
    return html.unescape(re.search(r'id="poller"[^>]* hx-get="([^"]+)"', page.text)[1])


@transaction.atomic
def tell(run, text):
    add_event(lock_run(run.pk), Event.Kind.NOTE, text)


def test_an_idle_poll_spares_django_but_news_goes_only_to_those_who_may_see_it(
    site, repository, cast, console_as, monkeypatch
):
    run, viewer = make_run(repository, cast["owner"], State.CODING), console_as("viewer")
    address = poller_in(viewer.get(f"/runs/{run.pk}"))
    assert [site.poll(address, viewer).status_code for _ in range(3)] == [204] * 3
    assert site.reached == 1
    outsider = console_as("outsider")
    assert [site.poll(address, outsider).status_code for _ in range(2)] == [404, 404]
    assert [site.send("GET", address, {"HX-Request": "true"}).status_code for _ in range(2)] == [401, 401]

    tell(run, "First news")
    answer = site.poll(address, viewer)
    assert "First news" in answer.text
    address = poller_in(answer)
    # As when a page was drawn between reading the run and reading its events.
    Run.objects.update(state=State.VERIFYING)
    monkeypatch.setattr(gate, "TRUST_SECONDS", 0)
    answer = site.poll(address, viewer)
    assert "Verifying" in answer.text

    Session.objects.all().delete()
    assert site.poll(poller_in(answer), viewer).status_code == 401


def test_a_request_id_is_taken_if_well_formed_and_reaches_the_run(site, repository, cast, api_as, caplog):
    run = make_run(repository, cast["owner"], State.PAUSED, left_state=State.CODING)
    token = {"Authorization": api_as("owner").defaults["HTTP_AUTHORIZATION"]}
    caplog.set_level("INFO", "forgeai.requests")
    with capture_logs() as lines:
        answer = site.send("POST", f"/api/v1/runs/{run.pk}/resume?code=x", token | {"X-Request-ID": "abc-1"})
    assert (answer.status_code, answer.headers["X-Request-ID"]) == (200, "abc-1")
    assert Run.objects.get().request_id == "abc-1"
    assert [(each["path"], each["status"]) for each in lines] == [(f"/api/v1/runs/{run.pk}/resume", 200)]
    for bad in ("", "a b", 'a"b', "a" * 65):
        made = site.send("GET", "/healthz", {"X-Request-ID": bad}).headers["X-Request-ID"]
        assert re.fullmatch("[0-9a-f]{24}", made)


def test_polls_go_one_at_a_time_and_after_peoples_requests(monkeypatch):
    for name in ("GIVE_WAY_SECONDS", "LONGEST_WAIT_SECONDS", "LONGEST_TURN_SECONDS"):
        monkeypatch.setattr(line, name, 300)
    steps = []

    def view(request):
        steps.append("poll begins")
        time.sleep(0.01)
        steps.append("poll ends")

    def answer():
        return asyncio.to_thread(line.polls_give_way(view), None)

    async def crowd():
        waiting = line.Line()
        with waiting.ahead():
            polls = asyncio.gather(waiting.in_turn(answer), waiting.in_turn(answer))
            await asyncio.sleep(0.1)
            steps.append("page ends")
        await polls

    asyncio.run(crowd())
    assert steps == ["page ends", *("poll begins", "poll ends") * 2]
