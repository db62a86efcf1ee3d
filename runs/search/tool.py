"""sem_search, as agents have it."""

from functools import partial
from typing import Annotated

from pydantic import Field, StringConstraints

from policy import Role
from policy.tool_rules import AddedTool
from runs.agent.extra_tools import ExtraTool
from runs.agent.tools import Arguments
from runs.pipeline.context import RunContext
from runs.search.results import MAX_QUERY_CHARS, Hit
from runs.search.searching import search_tree
from sandbox.workspace import Workspace
from sandbox.workspace.text import numbered, showable

HITS = 8
# Only the best are quoted, so that an answer fits a small model's window.
QUOTED_HITS = 5
QUOTED_LINES = 15
QUOTED_CHARS = 900


class SemSearch(Arguments):
    """Find code by what it does, when you do not know its names. Gives the passages that fit best.

    For a name, an error message or other exact text, and to find every use, call grep_search instead.
    """

    query: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUERY_CHARS)
    ] = Field(description="One behaviour or concept in plain words: where failed uploads are retried.")


def search_tools(context: RunContext, role: Role) -> list[ExtraTool]:
    act_on = partial(answer, context.repository.pk)

    def act_on_recorded_tree(arguments: SemSearch, key: str) -> str:
        return act_on(Workspace(context.store, context.restored_tree(), context.policy), arguments)

    return [ExtraTool(AddedTool("sem_search"), SemSearch, act_on_recorded_tree, act_on)]


def answer(repository_id: int, workspace: Workspace, call: SemSearch) -> str:
    query = showable(call.query)
    results = search_tree(repository_id, workspace.store, workspace.tree, query, HITS, workspace.policy)
    parts = [describe(hit, is_quoted=rank < QUOTED_HITS) for rank, hit in enumerate(results.items)]
    notes = [f"[{results.notice}]"] if results.notice else []
    return "\n\n".join([*(parts or ["Nothing fits. Try other words, or grep_search."]), *notes])


def describe(hit: Hit, *, is_quoted: bool) -> str:
    heading = f"{hit.path}:{hit.start_line}-{hit.end_line} {hit.name}".strip()
    lines = hit.text[:QUOTED_CHARS].split("\n")[:QUOTED_LINES] if is_quoted else []
    quoted = [numbered(number, line) for number, line in enumerate(lines, hit.start_line)]
    more = ["…"] if is_quoted and "\n".join(lines) != hit.text else []
    return showable("\n".join([heading, *quoted, *more]))
