"""A conversation as it is stored, which only grows, and the part of it that the model is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pydantic import BaseModel

from runs.agent.untrusted import shorten_fenced
from runs.providers import Reply, Usage, UserTurn
from runs.providers.conversation import BYTES_PER_TOKEN

TOKENS_PER_IMAGE = 1600


class Compaction(BaseModel):
    """Its entry's text stands for all the entries before `tail_start`."""

    tail_start: int
    # The results between there and this entry are shortened to so many characters each.
    result_chars: int | None = None
    # Carried on by a later compaction that gets no summary of its own.
    summary: str = ""


class Notes(BaseModel):
    """What the loop knows of a turn beyond what the model sees."""

    # The turn is a person's message.
    is_message: bool = False
    # Fenced text from among the turn's results that outlives a compaction.
    keep: str = ""
    # The length of an opening's last part, which outlives a compaction only within its own stage.
    assignment_chars: int = 0
    # Of the system prompt and the tools with which a reply was signed.
    preamble: str = ""
    compaction: Compaction | None = None


@dataclass(frozen=True)
class Entry:
    turn: UserTurn | Reply
    stage: int
    notes: Notes
    # The arguments of the call that ended the stage.
    outcome: dict[str, Any] | None = None


def exchanges(entries: Sequence[Entry]) -> list[tuple[Reply, UserTurn]]:
    return [
        (first.turn, second.turn)
        for first, second in pairwise(entries)
        if isinstance(first.turn, Reply) and isinstance(second.turn, UserTurn)
    ]


def ticket_for(entries: Sequence[Entry], call_id: str) -> str:
    """Names a call of the last reply for good. An id may come again once a compaction has hidden it,
    and must not then inherit what a person allowed or answered."""
    replies = [entry.turn for entry in entries[:-1] if isinstance(entry.turn, Reply)]
    earlier = sum(call.id == call_id for reply in replies for call in reply.calls)
    return f"{call_id}#{earlier}" if earlier else call_id


def last_compaction(entries: Sequence[Entry]) -> tuple[int, Compaction] | None:
    found = [(at, entry.notes.compaction) for at, entry in enumerate(entries) if entry.notes.compaction]
    return found[-1] if found else None


def lasting_text(entries: Sequence[Entry], position: int) -> str:
    """What is kept word for word: whatever opened a stage, and what people said."""
    entry = entries[position]
    opens_stage = position == 0 or entries[position - 1].stage != entry.stage
    return entry.turn.text if opens_stage or entry.notes.is_message else entry.notes.keep


def without_past_assignment(entry: Entry, text: str, stage: int) -> str:
    """A long plan's tasks, all kept, would fill any window."""
    chars = entry.notes.assignment_chars
    return text[:-chars].rstrip() if chars and entry.stage != stage else text


def shortened(entry: Entry, result_chars: int | None) -> UserTurn | Reply:
    turn = entry.turn
    if isinstance(turn, Reply) or result_chars is None or entry.notes.keep:
        return turn
    results = [
        result.model_copy(update={"content": shorten_fenced(result.content, result_chars)})
        for result in turn.results
    ]
    return turn.model_copy(update={"results": tuple(results)})


def shown_turns(entries: Sequence[Entry], preamble: str, preamble_tokens: int) -> list[UserTurn | Reply]:
    """Depends on the entries alone, so that each request repeats the one before, on any worker."""
    turns: list[UserTurn | Reply] = []
    rest = entries
    if latest := last_compaction(entries):
        position, compaction = latest
        opening = entries[0].turn
        texts = [
            without_past_assignment(entries[at], lasting_text(entries, at), entries[position].stage)
            for at in range(compaction.tail_start)
        ]
        text = "\n\n".join(filter(None, [*texts, entries[position].turn.text]))
        turns.append(opening.model_copy(update={"text": text}))
        for entry in entries[compaction.tail_start : position]:
            if entry.notes.compaction:
                continue
            turn = shortened(entry, compaction.result_chars)
            if isinstance(turn, Reply):
                # Its signature and its token count were of a history that is no longer sent.
                usage = Usage(input_tokens=preamble_tokens + tokens_in([*turns, turn]))
                turn = turn.model_copy(update={"blocks": (), "usage": usage})
            turns.append(turn)
        rest = entries[position + 1 :]
    for entry in rest:
        is_stale = isinstance(entry.turn, Reply) and entry.notes.preamble != preamble
        turns.append(entry.turn.model_copy(update={"blocks": ()}) if is_stale else entry.turn)
    return turns


def tokens_in(turns: Sequence[UserTurn | Reply]) -> int:
    texts = [turn.text for turn in turns]
    images = 0
    for turn in turns:
        if isinstance(turn, Reply):
            texts += [call.name + call.arguments for call in turn.calls]
        else:
            texts += [result.content for result in turn.results]
            images += len(turn.images)
    size = sum(len(text.encode(errors="replace")) for text in texts)
    return size // BYTES_PER_TOKEN + images * TOKENS_PER_IMAGE
