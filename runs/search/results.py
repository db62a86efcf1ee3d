from typing import Literal

from pydantic import BaseModel

MAX_QUERY_CHARS = 1000
MOST_HITS = 50


class Hit(BaseModel):
    path: str
    start_line: int
    end_line: int
    # Of the definition or heading, where there is one.
    name: str
    text: str


class Results(BaseModel):
    items: list[Hit]
    ranking: Literal["hybrid", "keywords"]
    # What this search had to do without.
    notice: str
    commit: str = ""
