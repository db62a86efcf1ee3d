"""The tools as a model sees them. One class gives both the schema and the check on the arguments."""

from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from policy import Role, tools_for
from policy.evaluator import CLOSING_TOOL as CLOSING_TOOL
from policy.evaluator import MAX_PATHS
from runs.providers import ToolSpec
from sandbox.workspace.reading import DEFAULT_LINES
from sandbox.workspace.search import MAX_CONTEXT

MAX_ISSUES = 10

Query = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4_000)]
Statement = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]


class Arguments(BaseModel):
    # An unknown argument, such as replace_all, would otherwise be dropped without a word.
    model_config = ConfigDict(extra="forbid", frozen=True)


class ListDirectory(Arguments):
    """List the files and folders in a folder."""

    path: str = Field(".", description="The folder; the root by default.")


class ReadFile(Arguments):
    """Read a file, or several. Each line starts with its number, which is not part of the file.

    In a long file, search for the place first and read only around it.
    """

    path: str | None = Field(None, description="The file. To read several, give `paths` instead.")
    offset: int = Field(1, ge=0, description="The first line to read, counting from 1.")
    limit: int | None = Field(None, ge=1, description=f"How many lines to read; {DEFAULT_LINES} by default.")
    paths: list[str] = Field(
        [], max_length=MAX_PATHS, description=f"Up to {MAX_PATHS} files. `offset` and `limit` apply to each."
    )

    @model_validator(mode="after")
    def names_a_file(self) -> Self:
        if self.path is None and not self.paths:
            raise ValueError("give `path` or `paths`")
        return self


class GrepSearch(Arguments):
    """Search the files' lines for a regular expression. Case-sensitive unless it starts with (?i)."""

    pattern: str = Field(min_length=1, max_length=1000)
    path: str = Field(".", description="A folder or file to search in; the root by default.")
    context: int = Field(0, ge=0, description=f"Lines to show around each match, up to {MAX_CONTEXT}.")


class ApplyEdit(Arguments):
    """Replace one piece of text in a file. The answer shows the edited lines."""

    path: str
    old: str = Field(description="Text as it is in the file, without line numbers. It must occur just once.")
    new: str = Field(description="The text to put in its place.")


class WriteFile(Arguments):
    """Create a file, with any missing folders, or replace all of one. To change a part, use apply_edit."""

    path: str
    content: str = Field(description="The whole content, with nothing left out.")


class DeleteFile(Arguments):
    """Delete a file."""

    path: str


class MoveFile(Arguments):
    """Move or rename a file."""

    path: str
    to: str = Field(description="The file's new path.")


class CreateDirectory(Arguments):
    """Rarely needed: git keeps no empty folder, and write_file makes the folders that it needs."""

    path: str


class RunTests(Arguments):
    """Run the project's tests, with your edits, in a container with no network."""

    selectors: list[Annotated[str, StringConstraints(min_length=1, max_length=500)]] = Field(
        [],
        max_length=100,
        description="Test files, or ids that start with one: tests/test_a.py::test_b. All tests by default.",
    )


class RunCommand(Arguments):
    """Run a shell command in the project's folder, in a container with no network and no git history.

    Use it for formatters, generators and quick experiments. Files that it changes become part of your change,
    so put scratch files in /tmp. A person may have to allow each command, so keep it simple.
    """

    command: str
    project: str = Field("", max_length=40, description="Only where the repository has several projects.")


class Explore(Arguments):
    """Hand a question about the code to an explorer, which reads the repository and answers briefly.

    Use it where the answer takes many searches and reads that you do not need to see. For a known file or
    name, read or search yourself.
    """

    question: Query = Field(
        description="Complete in itself: the explorer sees neither the task nor your turns."
    )


class AskUser(Arguments):
    """Ask the person who gave the task. The run stops until they answer, which may take hours.

    Only for a choice that you cannot go on without, and that neither the task nor the repository settles.
    """

    question: Query = Field(description="One question, with the options that you see and the one you favour.")


class SubmitAnswer(Arguments):
    """End your work with the answer."""

    answer: Statement


class SubmitPlan(Arguments):
    """End your stage with the plan."""

    plan: Statement


class NewIssue(Arguments):
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    body: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=6_000)]
    depends_on: list[int] = Field(
        [],
        max_length=MAX_ISSUES,
        description="Positions of earlier issues in this list, counting from 1.",
    )
    existing_issue: int | None = Field(
        None, ge=0, lt=2**31, description="The number of an issue that covers this part already, if one does."
    )


class SubmitIssues(Arguments):
    """End your work with the issues into which the task splits."""

    summary: Statement = Field(description="How you split the task and why, in a few sentences.")
    issues: list[NewIssue] = Field(
        max_length=MAX_ISSUES, description=f"Up to {MAX_ISSUES}, in working order."
    )

    @model_validator(mode="after")
    def has_no_cycle(self) -> Self:
        for position, issue in enumerate(self.issues, start=1):
            if any(not 1 <= earlier < position for earlier in issue.depends_on):
                raise ValueError(f"issue {position} can depend only on issues before it in the list")
        return self


class Finish(Arguments):
    """End your stage and send the change to verification."""

    summary: Statement = Field(description="A title line, a blank line, then what changed and why.")


class SubmitReview(Arguments):
    """End your stage with your verdict."""

    verdict: Literal["approve", "request_changes"]
    notes: str = Field("", max_length=20_000)


TOOLS: dict[str, type[Arguments]] = {
    "list_directory": ListDirectory,
    "read_file": ReadFile,
    "grep_search": GrepSearch,
    "apply_edit": ApplyEdit,
    "write_file": WriteFile,
    "delete_file": DeleteFile,
    "move_file": MoveFile,
    "create_directory": CreateDirectory,
    "run_tests": RunTests,
    "run_command": RunCommand,
    "explore": Explore,
    "ask_user": AskUser,
    "submit_answer": SubmitAnswer,
    "submit_plan": SubmitPlan,
    "submit_issues": SubmitIssues,
    "finish": Finish,
    "submit_review": SubmitReview,
}


@cache
def tool_specs(role: Role, *, with_commands: bool = False) -> tuple[ToolSpec, ...]:
    return tuple(spec_of(name, TOOLS[name]) for name in tools_for(role, with_commands=with_commands))


@cache
def spec_of(name: str, arguments: type[Arguments]) -> ToolSpec:
    schema = arguments.model_json_schema()
    return ToolSpec(name=name, description=schema["description"], parameters=plain_object(schema, schema))


def plain_object(schema: dict[str, Any], root: dict[str, Any]) -> dict[str, Any]:
    properties = {key: plain_schema(value, root) for key, value in schema["properties"].items()}
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}


def plain_schema(schema: dict[str, Any], root: dict[str, Any] | None = None) -> dict[str, Any]:
    """Keeps to the part of JSON Schema that every compatible server takes."""
    if root and "$ref" in schema:
        return plain_object(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    merged = {**schema.get("anyOf", [{}])[0], **schema}
    plain = {key: merged[key] for key in ("type", "enum", "description") if key in merged}
    return plain | {"items": plain_schema(merged["items"], root)} if "items" in merged else plain
