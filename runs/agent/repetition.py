"""Notices an agent that is going round in circles: one nudge, then a stop that names the loop."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from runs.providers import Reply, Stop, UserTurn

NUDGE_AT = 3
LONGEST_CYCLE = 3


@dataclass(frozen=True)
class Loop:
    # Our own words: what the agent kept doing.
    description: str
    must_stop: bool


def find_loop(exchanges: Sequence[tuple[Reply, UserTurn]]) -> Loop | None:
    """Looks at the end of a stage's replies, each with its answer."""
    reply, answer = exchanges[-1]
    signatures = [signature(*exchange) for exchange in exchanges[-(NUDGE_AT + 1) * LONGEST_CYCLE :]]
    if signatures[-1] == "talk":
        # The answer to the first such reply is the nudge.
        return Loop("talking without calling a tool", True) if signatures[-2:] == ["talk", "talk"] else None
    for length in range(1, LONGEST_CYCLE + 1):
        rounds = rounds_at_end(signatures, length)
        if rounds >= NUDGE_AT:
            return Loop(describe(reply, answer, length), must_stop=rounds > NUDGE_AT)
    return None


def signature(reply: Reply, answer: UserTurn) -> Hashable:
    if reply.stop == Stop.TOKEN_LIMIT:
        return "cut off"
    if not reply.calls:
        return "talk" if reply.text.strip() else "empty"
    return tuple(
        (call.name, result.content if result.is_error else call.arguments)
        for call, result in zip(reply.calls, answer.results, strict=True)
    )


def rounds_at_end(signatures: list[Hashable], length: int) -> int:
    cycle, rounds = signatures[-length:], 0
    while len(signatures) >= length and signatures[-length:] == cycle:
        signatures, rounds = signatures[:-length], rounds + 1
    return rounds


def describe(reply: Reply, answer: UserTurn, length: int) -> str:
    if length > 1:
        return f"repeating the same {length} calls in turn"
    if reply.stop == Stop.TOKEN_LIMIT:
        return "sending replies that are cut off at the token limit"
    if not reply.calls:
        return "sending empty replies"
    if all(result.is_error for result in answer.results):
        return "repeating a call that gives the same error"
    return "repeating the same call"
