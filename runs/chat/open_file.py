"""The file that a person has open, and the lines selected in it."""

from dataclasses import dataclass, replace

from policy import Access, Policy, UserError, normalize_path
from runs.core.actions.inputs import checked_text
from runs.core.errors import ForbiddenError
from runs.core.typed_text import redact_typed

MAX_PATH = 4_096
MAX_LINE = 10_000_000
MAX_SELECTED_TEXT = 50_000


@dataclass(frozen=True)
class OpenFile:
    path: str
    # Counting from 1, both included. None where nothing is selected.
    first_line: int | None = None
    last_line: int | None = None
    # The selection as an editor has it, which may be unsaved. None: it is read from the chat's tree.
    text: str | None = None

    def __str__(self) -> str:
        return f"{self.path}, lines {self.first_line} to {self.last_line}" if self.first_line else self.path


def checked_open_file(file: OpenFile, policy: Policy) -> OpenFile:
    checked_text(file.path, "open file's path", MAX_PATH, required=True)
    if not (decision := policy.check_path(file.path, Access.READ)).allowed:
        raise ForbiddenError(f"The open file cannot be shown to a model. {decision.reason}")
    first, last = file.first_line, file.first_line if file.last_line is None else file.last_line
    if last is not None and not 1 <= (first or 0) <= last <= MAX_LINE:
        raise UserError("Give the selection's first line, counting from 1, and a last line not before it.")
    if file.text is not None:
        checked_text(file.text, "selection", MAX_SELECTED_TEXT, remedy="Select fewer lines.")
        file = replace(file, text=redact_typed(file.text))
    return replace(file, path=normalize_path(file.path), last_line=last)
