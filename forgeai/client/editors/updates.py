"""A chat's events as the protocol's updates."""

import re
from pathlib import Path
from typing import Any
from uuid import uuid4

from acp import schema

from forgeai.client.chat.conversation import Happening
from forgeai.client.connection import Json
from forgeai.client.text import one_line, prose, visible

KINDS: dict[str, Any] = {
    **dict.fromkeys(("read_file", "list_directory", "get_open_file"), "read"),
    **dict.fromkeys(("grep_search", "sem_search"), "search"),
    **dict.fromkeys(("run_command", "run_tests"), "execute"),
    **dict.fromkeys(("apply_edit", "write_file", "create_directory"), "edit"),
    "delete_file": "delete",
    "move_file": "move",
}
STATUSES: dict[str, Any] = {"pending": "pending", "accepted": "in_progress", "applied": "completed"}
# What two texts cannot show.
NOT_ONLY_TEXT = re.compile(
    r"^(old mode|new file mode (?!100644)|GIT binary patch|Binary files|\\ No newline)", re.M
)


def text_block(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(type="text", text=visible(text))


def said(text: str) -> schema.AgentMessageChunk:
    return schema.AgentMessageChunk(session_update="agent_message_chunk", content=text_block(text))


def replied(text: str) -> schema.AgentMessageChunk:
    content = schema.TextContentBlock(type="text", text=prose(text))
    return schema.AgentMessageChunk(session_update="agent_message_chunk", content=content)


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    body = text.rstrip("\n")
    return f"{fence}{language}\n{body}\n{fence}\n"


def shown(text: str, language: str = "") -> schema.ContentToolCallContent:
    return schema.ContentToolCallContent(type="content", content=text_block(fenced(text, language)))


def updates_of(happening: Happening, root: Path, *, is_replay: bool = False) -> list[Any]:
    text, data, card = happening.text, happening.data, happening.card
    match happening.kind:
        case "user" if is_replay:
            return [schema.UserMessageChunk(session_update="user_message_chunk", content=text_block(text))]
        case "delta" | "reply":
            updates: list[Any] = [replied(text)] if text else []
            if (stats := data.get("stats")) and (size := stats.get("context_window")):
                used = stats["input_tokens"] + stats["output_tokens"]
                updates.append(schema.UsageUpdate(session_update="usage_update", used=used, size=size))
            return updates
        case "tool" | "denied":
            has_failed = happening.kind == "denied" or data.get("is_error")
            step = schema.ToolCallStart(
                session_update="tool_call",
                tool_call_id=f"step-{uuid4().hex}",
                title=one_line(text),
                kind=KINDS.get(data.get("tool", ""), "other"),
                status="failed" if has_failed else "completed",
                content=[shown(str(data.get("result") or data.get("reason") or ""))],
            )
            return [step]
        case "card" if card:
            return [schema.ToolCallStart(session_update="tool_call", **card_fields(card, root))]
        case "card_update" if card:
            return [schema.ToolCallProgress(session_update="tool_call_update", **card_fields(card, root))]
        case "note" | "tests":
            return [said(f"\n\n{text}\n\n")]
        case "error" if is_replay:
            return [said(f"\n\n{text}\n\n")]
    return []


def card_fields(card: Json, root: Path) -> Json:
    content: list[Any] = [shown(card["command"], "sh")] if card["command"] else []
    content += diffs_of(card, root)
    if card["result"] and (card["kind"] == "command" or card["status"] == "failed"):
        content.append(shown(card["result"]))
    ending = f" ({card['status']})" if card["status"] in ("skipped", "undone") else ""
    return {
        "tool_call_id": f"card-{card['id']}",
        "title": one_line(card["title"] + ending),
        "kind": KINDS.get(card["tool"], "other"),
        "status": STATUSES.get(card["status"], "failed"),
        "content": content,
    }


def diffs_of(card: Json, root: Path) -> list[Any]:
    """The old and new text of each hunk; or the patch itself, where those would hide a part of it."""
    patch = card["diff"]
    header, *hunks = re.split(r"(?:^|(?<=\n))@@ [^\n]*\n", patch)
    if len(card["paths"]) != 1 or not hunks or NOT_ONLY_TEXT.search(patch):
        return [shown(patch, "diff")] if patch else []

    def side(hunk: str, marks: str) -> str:
        return visible("".join(f"{line[1:]}\n" for line in hunk.split("\n") if line and line[0] in marks))

    return [
        schema.FileEditToolCallContent(
            type="diff",
            path=one_line(root / card["paths"][0]),
            old_text=None if "\nnew file mode" in header else side(hunk, " -"),
            new_text=side(hunk, " +"),
        )
        for hunk in hunks
    ]
