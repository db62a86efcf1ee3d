"""Pages by key, not by offset, so that new rows shift nothing and a late page costs no more."""

import re
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet

from policy import UserError

PAGE_SIZE = 50

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    next: str | None


def whole_number(text: str, name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise UserError(f"That {name} is not valid. Use one that ForgeAI gave you, or leave it out.")
    return int(text)


def page_of(
    rows: QuerySet[Row], cursor: str | None, *, order: str = "-id", size: int = PAGE_SIZE
) -> Page[Row]:
    key = order.removeprefix("-")
    if cursor:
        rows = rows.filter(**{f"{key}__{'gt' if key == order else 'lt'}": whole_number(cursor, "cursor")})
    found = list(rows.order_by(order)[: size + 1])
    return Page(found[:size], str(getattr(found[size - 1], key)) if len(found) > size else None)
