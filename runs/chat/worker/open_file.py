"""get_open_file, and the same text for a model that has no such tool."""

from policy import REDACTED, Access, Decision, Role
from policy.tool_rules import AddedTool
from runs.agent.compaction import READ_SHARE
from runs.agent.extra_tools import ExtraTool
from runs.agent.suite_text import head_and_tail
from runs.agent.toolbox import KEY_LINE, MAX_CHARS_OF_SEVERAL_FILES
from runs.agent.tools import Arguments
from runs.chat.models import Chat
from runs.chat.open_file import OpenFile
from runs.pipeline.briefing import room_for
from runs.pipeline.context import RunContext
from sandbox.workspace import Workspace

NAME = "get_open_file"


class GetOpenFile(Arguments):
    """Show the file that the person has open: the lines that they selected, or else its start."""


def open_file_of(chat: Chat) -> OpenFile | None:
    return OpenFile(**chat.open_file) if chat.open_file else None


def open_file_tool(context: RunContext, chat: Chat, workspace: Workspace) -> ExtraTool:
    file = open_file_of(chat)

    def act(_arguments: GetOpenFile, _key: str) -> str:
        return text_of(context, file, workspace) if file else "The person has no file open."

    rule = AddedTool(NAME, refusal=lambda _: refusal(context, file) if file else None)
    return ExtraTool(rule, GetOpenFile, act)


def refusal(context: RunContext, file: OpenFile) -> Decision | None:
    decision = context.policy.check_path(file.path, Access.READ)
    return None if decision.allowed else decision


def text_of(context: RunContext, file: OpenFile, workspace: Workspace) -> str:
    room = room_for(context, Role.CHAT, READ_SHARE, MAX_CHARS_OF_SEVERAL_FILES)
    if file.text is not None:
        text = head_and_tail(KEY_LINE.sub(REDACTED, context.redactor.redact(file.text)), room)
    else:
        count = file.last_line - file.first_line + 1 if file.first_line and file.last_line else None
        text = workspace.read_file(file.path, file.first_line or 1, count, room)
    return f"{file}:\n{text}"
