"""The slash commands that the terminal and the editors share. Each returns what to tell the person."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from forgeai.client.chat.conversation import Conversation, describe_settings
from forgeai.client.chat.copying import copy_edits
from forgeai.client.project import Project
from forgeai.client.text import one_line, shortened
from policy import UserError

# A message may begin with a path, such as /etc/hosts.
COMMAND = re.compile(r"/([a-z-]+)(?:\s+(.*))?", re.DOTALL)
DEFAULT = "default"


@dataclass
class Seat:
    conversation: Conversation
    project: Project


@dataclass(frozen=True)
class Slash:
    run: Callable[[Seat, str], str]
    argument: str
    summary: str


def parse_command(line: str) -> tuple[str, str] | None:
    match = COMMAND.fullmatch(line.strip())
    return (match[1], match[2] or "") if match else None


def changed(seat: Seat, **settings: object) -> str:
    seat.conversation.change(**settings)
    return describe_settings(seat.conversation.chat)


def model(seat: Seat, name: str) -> str:
    if name:
        return changed(seat, model="" if name == DEFAULT else name)
    listed = seat.conversation.server.items(f"/repos/{seat.project.id}/models")
    lines = [each["model"] + (" (no tool calling)" if each["tools"] is False else "") for each in listed]
    return choices(seat, lines, "/model PROVIDER:MODEL")


def agent(seat: Seat, name: str) -> str:
    if name:
        return changed(seat, agent="" if name == DEFAULT else name, mode="agent")
    listed = seat.conversation.server.items(f"/repos/{seat.project.id}/agents")
    return choices(
        seat, [f"{each['name']}: {shortened(each['description'], 90)}" for each in listed], "/agent NAME"
    )


def choices(seat: Seat, lines: list[str], usage: str) -> str:
    listed = [f"- {one_line(line)}" for line in lines]
    return "\n".join(
        [describe_settings(seat.conversation.chat), *listed, f"Choose with {usage}, or {DEFAULT}."]
    )


def mode(seat: Seat, name: str) -> str:
    if name not in ("", "chat", "agent"):
        raise UserError("Say /mode chat or /mode agent.")
    return changed(seat, mode=name or None)


def auto(seat: Seat, switch: str) -> str:
    if switch not in ("on", "off"):
        raise UserError("Say /auto on or /auto off.")
    return changed(seat, auto_apply=switch == "on")


def compact(seat: Seat, _: str) -> str:
    seat.conversation.act("compact")
    return ""


def undo(seat: Seat, number: str) -> str:
    undoable = [key for key, card in seat.conversation.cards.items() if card["is_undoable"]]
    if not undoable:
        raise UserError("There is no edit to undo.")
    if number and number not in map(str, undoable):
        raise UserError(f"These cards can be undone: {', '.join(map(str, undoable))}.")
    seat.conversation.act(f"cards/{number or max(undoable)}/undo")
    return ""


def retry(seat: Seat, cap: str) -> str:
    seat.conversation.act("resume", max_cost_usd=cap.removeprefix("$") or None)
    return ""


def diff(seat: Seat, _: str) -> str:
    return seat.conversation.patch().decode(errors="surrogateescape") or "This chat has changed no file."


def apply(seat: Seat, _: str) -> str:
    if seat.project.checkout is None:
        raise UserError(f"This folder is not a checkout of {seat.project.name}. Resume the chat in one.")
    return copy_edits(seat.conversation, seat.project.checkout)


def propose(seat: Seat, title: str) -> str:
    server = seat.conversation.server
    run_id = int(server.post(f"{seat.conversation.route}/propose", title=title or None)["id"])
    return f"Follow its checks with `forgeai watch {run_id}`, or at {server.url}/runs/{run_id}"


SHARED = {
    "model": Slash(model, "[PROVIDER:MODEL]", "list the models, or choose one"),
    "agent": Slash(agent, "[NAME]", "list the custom agents, or choose one"),
    "mode": Slash(mode, "[chat|agent]", "talk only, or let it use tools"),
    "auto": Slash(auto, "on|off", "apply edits without asking"),
    "compact": Slash(compact, "", "summarise the conversation, to free the context"),
    "undo": Slash(undo, "[CARD]", "undo the last edit, or that one"),
    "retry": Slash(retry, "[USD]", "take up a turn that broke off, with a higher cost cap if given"),
    "diff": Slash(diff, "", "show all of this chat's edits"),
    "apply": Slash(apply, "", "copy the edits from the server onto your checkout"),
    "propose": Slash(propose, "[TITLE]", "send the edits through verification and approval"),
}
