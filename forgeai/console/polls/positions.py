"""Where the watched runs stand: one query for the whole process, however many pages ask."""

import asyncio
import time
from collections.abc import Collection
from typing import NamedTuple

from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import OuterRef, Subquery

FRESH_SECONDS = 0.3
# A page is not kept waiting for a database that hangs.
PATIENCE_SECONDS = 2


class Position(NamedTuple):
    last_event: int
    state_mark: str


def read_positions(run_ids: Collection[int]) -> dict[int, Position]:
    # Late: this module is imported before Django is set up.
    from forgeai.console.run_page import state_mark
    from runs.core.models import Event, Run

    last = Event.objects.filter(run=OuterRef("pk")).order_by("-number").values("number")[:1]
    runs = Run.objects.filter(pk__in=run_ids).annotate(last=Subquery(last))
    try:
        rows = runs.values_list("pk", "last", "state", "state_since")
        return {pk: Position(number or 0, state_mark(state, since)) for pk, number, state, since in rows}
    except DatabaseError:
        return {}
    finally:
        connection.close()


class Positions:
    def __init__(self) -> None:
        self.reading: asyncio.Future[dict[int, Position]] | None = None
        self.read_at = 0.0

    @property
    def is_stale(self) -> bool:
        return self.reading is None or (
            self.reading.done() and time.monotonic() - self.read_at > FRESH_SECONDS
        )

    def refresh(self, run_ids: Collection[int]) -> None:
        self.read_at = time.monotonic()
        self.reading = asyncio.get_running_loop().run_in_executor(None, read_positions, run_ids)

    async def of(self, run_id: int) -> Position | None:
        """None if it is not known."""
        if (reading := self.reading) is None:
            return None
        if not reading.done():
            await asyncio.wait([reading], timeout=self.read_at + PATIENCE_SECONDS - time.monotonic())
        return reading.result().get(run_id) if reading.done() else None
