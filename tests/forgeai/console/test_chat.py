"""A chat's pages, drawn from rows. test_chat_browser.py drives them with a worker."""

import re
from html.parser import HTMLParser

import pytest

from forgeai.console.chat import transcript
from forgeai.console.chat.markdown import MAX_CHARS, markdown
from forgeai.console.review.colouring import colouring_deadline
from runs.budgets.models import Budget
from runs.chat import actions, feed
from runs.chat.models import Card, Chat
from runs.core.events import add_event
from runs.core.models import Event, Run
from tests.support.runs import DIFF

IN_PLACE = {"X-In-Place": "true"}
TRICK = '<script>x</script>\u202e" onx="'
Kind = Event.Kind


@pytest.fixture
def chat(repository, cast, live_worker):
    return actions.start_chat(repository.pk, actor=cast["owner"].as_actor())


def add_card(chat, **fields):
    defaults = {
        "kind": "edit",
        "ticket": str(chat.cards.count()),
        "diff": DIFF.decode(),
        "paths": ["calc.py"],
    }
    card = Card.objects.create(chat=chat, **defaults | fields)
    add_event(chat.run, Kind.CARD, card.title, card=card.pk)
    return card


def tags_in(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def drawn(text):
    return markdown(text, colouring_deadline())


@pytest.mark.parametrize(
    "text",
    [
        "<script>hid()</script> <img src=x onerror=x>",
        "<!-- hid -->",
        "![a](https://evil.example/hid.png) ![![b](https://evil.example/c)](https://evil.example/d)",
        "[a](javascript:hid()) [b](JaVaScRiPt:x) [c](data:text/html,x) <vbscript:x>",
        "[a](/logout?hid) [b](//evil.example) [c](https://bank.example@evil.example)",
        '[a]: https://evil.example "hid"',
        '[a](x "hid")',
        '```"><img src=x> hid\n</pre><img src=x>\n```',
        "| a |\n|:-:|\n| <img src=x> hid |",
        "| a |\n|---|\n| b | hid |",
        '`" onx="hid.py:1` &#x202e; \u202e',
        "> " * 200 + "hid",
        "<img src=x> hid" + "a" * MAX_CHARS,
    ],
    ids=lambda text: text[:12].encode().hex(),
)
def test_markdown_loads_runs_and_hides_nothing(text):
    html = drawn(text)
    for tag, attributes in tags_in(html):
        assert tag not in ("script", "img", "a"), html
        assert attributes.keys() <= {"class", "type", "data-copy", "tabindex", "role", "aria-label"}, html
    assert "hid" in re.sub("<[^>]*>", "", html) and "\u202e" not in html


def test_markdown_that_is_slow_to_parse_is_shown_as_written():
    wide_table = "a|" * 200 + "\n" + "-|" * 200 + "\n" + "a\n" * 200
    for html in (drawn(wide_table), drawn("![" * 4_000), markdown("**late**", deadline=0)):
        assert html.startswith('<p class="text">')


def test_markdown_has_lists_colours_places_and_links_that_say_where_they_lead():
    html = drawn("# A\n3. `src/a.py:2-4`\n\n```python\nreturn\n```\n[your bank](https://evil.example/?a&b)")
    assert '<h3>A</h3><ol start="3"><li><button' in html and 'data-open="src/a.py" data-lines="2-4"' in html
    assert '<span class="keyword">return</span>' in html
    assert 'href="https://evil.example/?a&amp;b"' in html and "(evil.example)" in html


def test_every_untrusted_text_stays_text(chat, console_as):
    Chat.objects.update(title=TRICK, changed_paths=[TRICK], patch=DIFF + f"+{TRICK}\n".encode())
    data = dict.fromkeys(("tool", "result", "reason", "label"), TRICK)
    data |= {"arguments": {TRICK: TRICK}, "open_file": {"path": TRICK}, "stats": {"model": TRICK}}
    for kind in set(Kind) - {Kind.CARD, Kind.CARD_UPDATE}:
        add_event(chat.run, kind, TRICK, **data)
    add_card(chat, kind="command", command=TRICK, result=TRICK, comment=TRICK, status="applied")
    card = add_card(chat, title=TRICK, diff=f"{DIFF.decode()}+{TRICK}\n")
    owner = console_as("owner")
    for path in ("", *(f"/{chat.pk}{end}" for end in ("", "/live", "/changes", f"/cards/{card.pk}"))):
        html = owner.get(f"/chat{path}").text
        assert "&lt;script&gt;" in html and "<script>" not in html, path
        assert not any("onx" in attributes for _, attributes in tags_in(html)), path
        assert "\u202e" not in re.sub("<title>.*</title>|<[^>]*>", "", html), path


def test_a_chat_is_its_owners_and_an_admin_only_reads_it(chat, console_as):
    card = add_card(chat)
    url, colleague, admin = f"/chat/{chat.pk}", console_as("colleague"), console_as("admin")
    for end in ("", "/live", "/earlier", "/files", "/changes", f"/cards/{card.pk}"):
        assert colleague.get(url + end).status_code == 404, end
    assert colleague.get(f"/api/v1/chats/{chat.pk}/files").status_code == 404
    assert colleague.get(f"/runs/{chat.pk}").status_code == 404
    page = admin.get(f"/runs/{chat.pk}", follow=True).text
    assert "can only read it" in page and "/apply" not in page
    for end in ("/send", "/settings", "/stop", "/propose", f"/cards/{card.pk}/apply"):
        assert [who.post(url + end).status_code for who in (colleague, admin)] == [404, 403], end


def test_a_refused_first_message_is_kept_and_starts_no_chat(repository, console_as, live_worker):
    owner, form = console_as("owner"), {"repo_id": repository.pk, "text": "My long question"}
    for wrong, words in (({"path": ".env"}, "cannot be shown"), ({"turns_resent": "x"}, "whole number")):
        page = owner.post("/chat/new", form | wrong).text
        assert words in page and ">My long question</textarea>" in page
    assert not Run.objects.exists()


def test_a_poll_brings_only_what_changed(chat, console_as, monkeypatch):
    monkeypatch.setattr(transcript, "ENTRIES_A_PAGE", 3)
    owner, place = console_as("owner"), {}

    def poll():
        answer = owner.get(f"/chat/{chat.pk}/live", place)
        place.update(re.findall(r'data-(after|mark)="(\w+)"', answer.text))
        return answer.text

    card = add_card(chat)
    add_event(chat.run, Kind.OUTPUT, "one ", label="Tests")
    [*_, output_id] = re.findall(r'id="entry-\d+"', poll())
    assert poll() == ""
    add_event(chat.run, Kind.OUTPUT, "two", label="Tests")
    add_event(chat.run, Kind.DELTA, "**Hel")
    grown = poll()
    assert output_id in grown and "one two" in grown and "card-" not in grown
    add_event(chat.run, Kind.DELTA, "lo**")
    feed.update_card(chat.run, card, Card.Status.APPLIED)
    streaming = poll()
    assert "<strong>Hello</strong>" in streaming and "/undo" in streaming and "entry-" not in streaming
    feed.end_stream(chat.run, "stopped")
    assert poll().count("Hello") == 1
    owner.post(f"/chat/{chat.pk}/settings", {"auto_apply": "on"}, headers=IN_PLACE)
    assert 'data-auto_apply="on"' in poll()

    for number in range(5):
        add_event(chat.run, Kind.NOTE, f"Note {number}")
    assert [re.findall(r"Note (\d)", poll()) for _ in range(3)] == [["0", "1", "2"], ["3", "4"], []]
    latest = owner.get(f"/chat/{chat.pk}").text
    earlier = owner.get(re.search('data-earlier="(.*?)"', latest)[1]).text
    assert re.findall(r"Note (\d)", earlier + latest) == list("01234")


def test_a_long_card_says_what_it_leaves_out(chat, console_as):
    card = add_card(chat, diff=DIFF.decode() + "+more\n" * transcript.LINES_A_CARD + "+the_last\n")
    owner = console_as("owner")
    page = owner.get(f"/chat/{chat.pk}").text
    assert "5 more lines are not shown" in page and "the_last" not in page
    assert "the_last" in owner.get(f"/chat/{chat.pk}/cards/{card.pk}").text


def test_a_reached_budget_asks_for_a_higher_one_and_a_fallback_is_a_notice(chat, console_as):
    add_event(chat.run, Kind.NOTE, "It has no tool calling.", notice="json_actions")
    add_event(chat.run, Kind.ERROR, "It has spent $3.", cap="cost")
    Chat.objects.update(phase="idle", is_unfinished=True)
    Budget.objects.update(reached="cost")
    owner, url = console_as("owner"), f"/chat/{chat.pk}"
    page = owner.get(url).text
    assert 'warn text">It has no tool calling.' in page
    assert "A limit was reached." in page and "New budget in dollars" in page
    refused = owner.post(f"{url}/resume", {"max_cost_usd": "1"}, headers=IN_PLACE)
    assert "Give a budget above" in refused.text
    assert owner.post(f"{url}/resume", {"max_cost_usd": "$5"}, headers=IN_PLACE).status_code == 204
    assert Budget.objects.get().max_cost_usd == 5


def test_a_commands_card_says_in_which_project_it_runs(chat, console_as):
    add_card(chat, kind="command", title="Run a command in web", command="make", diff="")
    assert "Run a command in web. It runs" in console_as("owner").get(f"/chat/{chat.pk}").text
