"""What the policy answers."""

from dataclasses import dataclass
from enum import StrEnum


class Effect(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class Access(StrEnum):
    READ = "read"
    WRITE = "write"


@dataclass(frozen=True, slots=True)
class Decision:
    """An effect, the name of the rule behind it, and a reason. A refusal's reason says what to do instead."""

    effect: Effect
    rule: str
    reason: str

    @property
    def allowed(self) -> bool:
        return self.effect == Effect.ALLOW


def allow(rule: str, reason: str) -> Decision:
    return Decision(Effect.ALLOW, rule, reason)


def deny(rule: str, reason: str) -> Decision:
    return Decision(Effect.DENY, rule, reason)
