"""Cuts a tool's answer into pages."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TypeVar

from runs.agent.arguments import BadCallError

Item = TypeVar("Item")

PAGE_CHARS = 12_000
PAGE_ITEMS = 30
MORE = "[For more, ask again with page={}.]"


def page_of_text(redacted: str, page: int) -> str:
    """Redacted first: half a secret would match no pattern."""
    count = max(-(-len(redacted) // PAGE_CHARS), 1)
    if page > count:
        raise BadCallError(f"The last page is {count}.")
    text = redacted[(page - 1) * PAGE_CHARS : page * PAGE_CHARS]
    return f"{text}\n{MORE.format(page + 1)}" if page < count else text


def page_of_items(items: Iterable[Item], page: int, line: Callable[[Item], str]) -> str:
    """Takes no more of `items` than it needs, since each few cost a request."""
    found = list(islice(items, (page - 1) * PAGE_ITEMS, page * PAGE_ITEMS + 1))
    lines = [line(item) for item in found[:PAGE_ITEMS]]
    if len(found) > PAGE_ITEMS:
        lines.append(MORE.format(page + 1))
    return "\n".join(lines) or ("There are none." if page == 1 else "There are no more.")
