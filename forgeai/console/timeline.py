"""Events as the timeline's entries. Test runs print at the same time, so output is gathered by label.

The page holds the place: it asks for what follows its last event, and names its unfinished folds. Asking
twice gives the same answer, so a dropped connection loses and doubles nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.utils.safestring import SafeString

from forgeai.console.colours import coloured
from runs.core.models import Event, Run
from runs.core.selectors import events_after

EVENTS_AT_ONCE = 500
ENTRIES_A_PAGE = 150
# A long test run prints a piece a second, and all its pieces make one entry.
EVENTS_A_PAGE = 2_000
MAX_OPEN_FOLDS = 50
SHOWN_CHARACTERS = 200_000


@dataclass
class Entry:
    event: Event
    pieces: list[str] = field(default_factory=list)
    is_unfolded: bool = False

    @property
    def output(self) -> SafeString:
        """Always drawn whole, since a colour or a line can begin in one piece and end in the next."""
        text = "".join(self.pieces)
        if len(text) > SHOWN_CHARACTERS:
            text = f"[Earlier output is left out.]\n{text[-SHOWN_CHARACTERS:]}"
        return coloured(text)


@dataclass
class Timeline:
    last: int
    has_more: bool = False
    # The number before which there are events that are not shown, or 0.
    earlier: int = 0
    entries: list[Entry] = field(default_factory=list)
    # Folds that the page already has, and that have grown.
    continued: list[Entry] = field(default_factory=list)
    # By label.
    open_folds: dict[str, Entry] = field(default_factory=dict)
    last_failed: Entry | None = None

    @property
    def has_message(self) -> bool:
        """One was sent or read."""
        return any({"message_id", "message"} & entry.event.data.keys() for entry in self.entries)

    @property
    def has_proposal(self) -> bool:
        return any("proposal" in entry.event.data for entry in self.entries)

    @property
    def open_numbers(self) -> str:
        return ",".join([str(fold.event.number) for fold in self.open_folds.values()][-MAX_OPEN_FOLDS:])

    def add(self, event: Event) -> None:
        """A result closes its fold, and a new state closes all."""
        self.last, label = event.number, label_of(event)
        if event.kind == Event.Kind.OUTPUT and label in self.open_folds:
            self.open_folds[label].pieces.append(event.text)
            return
        self.entries.append(entry := Entry(event, [event.text]))
        if event.kind == Event.Kind.OUTPUT:
            self.open_folds[label] = entry
        elif event.kind == Event.Kind.TESTS:
            fold = self.open_folds.pop(label, None)
            self.last_failed = fold if event.data.get("failed") else None
        elif event.kind == Event.Kind.STATE:
            self.open_folds.clear()

    def unfold(self) -> None:
        for fold in filter(None, (*self.open_folds.values(), self.last_failed)):
            fold.is_unfolded = True


def label_of(event: Event) -> str:
    return str(event.data.get("label", ""))


def timeline_before(run: Run, before: int | None = None) -> Timeline:
    """The latest page, or the one that ends just before an event."""
    events = events_after(run) if before is None else events_after(run).filter(number__lt=before)
    numbers = events.exclude(kind=Event.Kind.OUTPUT).reverse().values_list("number", flat=True)
    start = next(iter(numbers[ENTRIES_A_PAGE - 1 : ENTRIES_A_PAGE]), 0)
    found = list(events.filter(number__gte=start).reverse()[:EVENTS_A_PAGE])[::-1]
    timeline = Timeline(0, earlier=found[0].number if found and found[0].number > 1 else 0)
    for event in found:
        timeline.add(event)
    return timeline


def timeline_after(run: Run, after: int, open_numbers: Sequence[int] = ()) -> Timeline:
    found = list(events_after(run, after)[: EVENTS_AT_ONCE + 1])
    events = found[:EVENTS_AT_ONCE]
    timeline = Timeline(after, has_more=len(found) > len(events))
    shown = events_after(run).filter(kind=Event.Kind.OUTPUT, number__lte=after)
    folds = {label_of(first): Entry(first) for first in shown.filter(number__in=open_numbers)}
    timeline.open_folds = dict(folds)
    for event in events:
        timeline.add(event)
    timeline.continued = [fold for fold in folds.values() if fold.pieces]
    if timeline.continued:
        start = min(fold.event.number for fold in timeline.continued)
        for event in shown.filter(number__gte=start).reverse():
            fold = folds.get(label_of(event))
            if fold and fold.pieces and event.number >= fold.event.number:
                fold.pieces.insert(0, event.text)
    return timeline
