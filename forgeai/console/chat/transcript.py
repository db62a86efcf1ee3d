"""A chat's events as the entries of its page.

The page holds the place, and asks for what follows its last event. Each entry has an id, by which it replaces
the one that the page has, so asking twice loses and doubles nothing.
"""

from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Q
from django.urls import reverse
from django.utils.safestring import SafeString

from forgeai.console.chat.code import ShownDiff, shown_diffs
from forgeai.console.chat.markdown import markdown
from forgeai.console.review.colouring import colouring_deadline
from forgeai.console.timeline import Entry, label_of
from runs.chat.models import Card, Chat
from runs.chat.selectors import cards_of, events_after
from runs.core.models import Event

Kind = Event.Kind
# Pieces of a reply or of an output do not count.
ENTRIES_A_PAGE = 120
LINES_A_CARD = 400
LINES_A_SHORT_CARD = 40
PIECES = (Kind.DELTA, Kind.OUTPUT)
# A step's words, and the argument that it is about.
STEPS = {
    "read_file": ("Read", "path"),
    "list_directory": ("Listed", "path"),
    "grep_search": ("Searched for", "pattern"),
    "sem_search": ("Searched by meaning for", "query"),
    "get_open_file": ("Read the open file", ""),
}
CARD_STATES = {
    Card.Status.PENDING: ("Waiting for you", "warn"),
    Card.Status.ACCEPTED: ("Applying", "busy"),
    Card.Status.APPLIED: ("Applied", "good"),
    Card.Status.SKIPPED: ("Skipped", "plain"),
    Card.Status.FAILED: ("Failed", "bad"),
    Card.Status.UNDOING: ("Undoing", "busy"),
    Card.Status.UNDONE: ("Undone", "plain"),
}


@dataclass
class ShownCard:
    row: Card
    deadline: float

    @property
    def url(self) -> str:
        return reverse("chat-card", args=[self.row.chat_id, self.row.pk])

    @property
    def state(self) -> tuple[str, str]:
        return CARD_STATES[Card.Status(self.row.status)]

    @cached_property
    def diffs(self) -> list[ShownDiff]:
        return shown_diffs(self.row.diff, self.deadline, room=LINES_A_CARD, uncut_url=self.url)

    @property
    def is_unfolded(self) -> bool:
        if self.row.status in (Card.Status.SKIPPED, Card.Status.UNDONE):
            return False
        return self.row.status == Card.Status.PENDING or self.row.diff.count("\n") < LINES_A_SHORT_CARD


@dataclass
class ChatEntry(Entry):
    card: ShownCard | None = None
    html: SafeString | None = None

    @property
    def step(self) -> tuple[str, str]:
        """What was done, and to what."""
        words, name = STEPS.get(self.event.data.get("tool", ""), ("", ""))
        arguments = self.event.data.get("arguments")
        subject = arguments.get(name) if isinstance(arguments, dict) else None
        if not words or self.event.data.get("is_error"):
            return "", self.event.text
        return words, subject if subject and isinstance(subject, str) else "." * (name == "path")


@dataclass
class Transcript:
    last: int
    has_more: bool = False
    # The number before which there are events that are not shown, or 0.
    earlier: int = 0
    entries: list[ChatEntry] = field(default_factory=list)
    # Those that were shown before, and have changed.
    changed_cards: list[ShownCard] = field(default_factory=list)
    # The reply under way.
    draft: SafeString | None = None


def transcript_before(chat: Chat, before: int | None = None) -> Transcript:
    """The latest page, or the one that ends just before an event."""
    events = events_after(chat) if before is None else events_after(chat).filter(number__lt=before)
    numbers = events.exclude(kind__in=PIECES).reverse().values_list("number", flat=True)
    edge = list(numbers[ENTRIES_A_PAGE - 1 : ENTRIES_A_PAGE + 1])
    start = edge[0] if len(edge) > 1 else 0
    transcript = drawn(list(events.filter(number__gte=start)), after=0)
    transcript.earlier = start
    return transcript


def transcript_after(chat: Chat, after: int) -> Transcript:
    events = events_after(chat)
    numbers = events.exclude(kind__in=PIECES).values_list("number", flat=True)
    # An output is drawn whole, so one that grows is read from its start.
    is_growing = events.filter(number__gt=after).values_list("kind", flat=True).first() == Kind.OUTPUT
    start = (numbers.filter(number__lte=after).last() or 0) if is_growing else after
    end = next(iter(numbers.filter(number__gt=after)[ENTRIES_A_PAGE : ENTRIES_A_PAGE + 1]), None)
    events = events.filter(Q(number__gt=start) | Q(kind=Kind.DELTA))
    transcript = drawn(list(events.filter(number__lt=end) if end else events), after=after)
    transcript.has_more = end is not None
    return transcript


def drawn(events: list[Event], *, after: int) -> Transcript:
    deadline = colouring_deadline()
    transcript = Transcript(max([after, *(event.number for event in events)]))
    cards = {pk: ShownCard(card, deadline) for pk, card in cards_of(events).items()}
    changed, output = dict(cards), None
    for event in events:
        if event.kind == Kind.OUTPUT and output and label_of(output.event) == label_of(event):
            output.pieces.append(event.text)
            continue
        entry = ChatEntry(event, [event.text])
        output = entry if event.kind == Kind.OUTPUT else None
        if event.kind == Kind.CARD:
            entry.card = changed.pop(event.data["card"], None)
        elif event.kind == Kind.REPLY:
            entry.html = markdown(event.text, deadline)
        if event.kind not in (Kind.DELTA, Kind.CARD_UPDATE):
            transcript.entries.append(entry)
    transcript.changed_cards = list(changed.values())
    transcript.draft = markdown("".join(event.text for event in events if event.kind == Kind.DELTA), deadline)
    return transcript
