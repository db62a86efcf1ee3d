"""What a test tells the model stand-in to answer."""

import itertools
import json
from dataclasses import dataclass, field, replace

ROLE_TOOLS = {
    "planner": "submit_plan",
    "coder": "finish",
    "reviewer": "submit_review",
    "explorer": "submit_answer",
    "manager": "submit_issues",
}


@dataclass(frozen=True)
class Seen:
    """One request, in terms that are the same for every protocol."""

    body: dict
    raw: bytes
    headers: dict
    system: str
    tools: list[str]
    text: str
    last: str
    turn: int

    @property
    def role(self):
        return next((role for role, tool in ROLE_TOOLS.items() if tool in self.tools), None)


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str
    id: str | None = None


@dataclass(frozen=True)
class Message:
    text: str = ""
    calls: tuple[Call, ...] = ()
    cut_off: bool = False
    dropped: bool = False


@dataclass(frozen=True)
class Http:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Hang:
    start: bytes


def call(name, /, **arguments):
    return raw_call(name, json.dumps(arguments))


def raw_call(name, arguments_text, id=None):
    return Message(calls=(Call(name, arguments_text, id),))


def say(text):
    return Message(text=text)


def calls(*answers):
    """Several calls in one reply, and the text of any `say` among them."""
    made = tuple(each for answer in answers for each in answer.calls)
    return Message("".join(answer.text for answer in answers), made)


def cut_off(answer):
    """The token limit strikes half-way through the last call's arguments."""
    shortened = [
        replace(last, arguments=last.arguments[: len(last.arguments) // 2]) for last in answer.calls[-1:]
    ]
    return replace(answer, calls=(*answer.calls[:-1], *shortened), cut_off=True)


def dropped(answer):
    """The stream ends cleanly, but before its stop reason."""
    return replace(answer, dropped=True)


def http_error(status, body=None, headers=None):
    """`Retry-After: 0` among the headers spares a test the back-off."""
    return Http(status, {"error": {"message": "Scripted error"}} if body is None else body, headers or {})


def hang(start=b""):
    """A stream that sends these bytes and then nothing, until the client leaves."""
    return Hang(start)


def by_role(*, planner=(), coder=(), reviewer=(), explorer=()):
    """Each role answers from its list, by the number of replies so far; the last answer repeats."""
    lists = {
        "planner": planner,
        "coder": coder,
        "reviewer": reviewer,
        "explorer": explorer,
        None: [say("OK")],
    }

    def script(seen):
        assert lists[seen.role], f"the script has no answers for the {seen.role}"
        return _pick(lists[seen.role], seen.turn, seen)

    return script


def in_order(*answers):
    """One answer a request, retries included; the last answer repeats."""
    positions = itertools.count()
    return lambda seen: _pick(answers, next(positions), seen)


def _pick(answers, position, seen):
    answer = answers[min(position, len(answers) - 1)]
    return answer(seen) if callable(answer) else answer
