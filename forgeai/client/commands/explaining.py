"""`forgeai explain FILE:LINES`."""

import re
from pathlib import Path

from forgeai.client.chat.conversation import Conversation
from forgeai.client.chat.drawing import draw_until_rest
from forgeai.client.connection import Connection, Json, RefusedError
from forgeai.client.entry import client_command
from forgeai.client.project import Project, find_project
from forgeai.client.screen import Screen
from forgeai.client.text import counted, one_line
from policy import Access, Policy, UserError

PLACE = re.compile(r"(.+?)(?::([0-9]{1,8})(?:[-:,]([0-9]{1,8}))?)?", re.DOTALL)
LARGEST_FILE = 16 * 2**20


@client_command
def explain(
    server: Connection,
    screen: Screen,
    *,
    place: str,
    question: str | None,
    repository: str | None,
    base: str | None,
    **settings: object,
) -> int:
    given, first, last = parse_place(place)
    project = find_project(server, repository)
    file = open_file(server, screen, project, project.path_of(given), first, last, base)
    conversation = Conversation.start(server, project.id, base=base, mode="chat", **settings)
    server.outlast_restarts()
    lines = f"lines {file['first_line']} to {file['last_line']} of {file['path']}"
    try:
        conversation.act("messages", text=question or f"Explain {lines}.", open_file=file)
        is_sound = draw_until_rest(conversation, screen)
    except KeyboardInterrupt:
        conversation.act("stop")
        screen.note("\nStopped the reply.")
        raise
    screen.note(f"`forgeai chat --resume {conversation.id}` goes on from here.", "dim")
    return 0 if is_sound else 1


def parse_place(place: str) -> tuple[str, int, int | None]:
    """The last line is None for the whole file."""
    if match := PLACE.fullmatch(place):
        first, last = int(match[2] or 1), int(match[3] or match[2]) if match[2] else None
        if 1 <= first <= (first if last is None else last):
            return match[1], first, last
    raise UserError("Name the lines as FILE:10-20, FILE:10 or FILE, counting from 1.")


def open_file(
    server: Connection,
    screen: Screen,
    project: Project,
    path: str,
    first: int,
    last: int | None,
    base: str | None,
) -> Json:
    """The numbers are those that the person sees, so their own copy wins where it differs."""
    own = own_lines(project, path)
    try:
        theirs = server.get(f"/repos/{project.id}/files", path=path, branch=base, first_line=first)
    except RefusedError as error:
        # A new file can be explained, but a secret one must not leave this machine.
        if error.status != 422 or own is None or not Policy().check_path(path, Access.READ).allowed:
            raise
        theirs = {"kind": "file", "lines": [], "total_lines": 0}
    if theirs["kind"] != "file":
        raise UserError(
            f"{one_line(path)} is not a text file that can be shown ({one_line(theirs['kind'])})."
        )
    total = theirs["total_lines"] if own is None else len(own)
    if first > total:
        raise UserError(f"{one_line(path)} has only {counted(total, 'line')}.")
    last = min(last or total, total)
    file: Json = {"path": path, "first_line": first, "last_line": last}
    if own is not None and not is_same(own[first - 1 : last], theirs, last):
        screen.warn(f"These lines of {one_line(path)} differ on the server, so your own are sent.")
        file["text"] = "\n".join(own[first - 1 : last])
    return file


def is_same(selected: list[str], theirs: Json, last: int) -> bool:
    """As far as the server's one page of lines goes."""
    pairs = zip(selected, theirs["lines"], strict=False)
    return int(theirs["total_lines"]) >= last and all(own == line.rstrip("\r") for own, line in pairs)


def own_lines(project: Project, path: str) -> list[str] | None:
    if project.checkout is None:
        return None
    file: Path = project.checkout.root / path
    try:
        # A link may lead to a secret, under a name that the policy allows.
        if file.resolve() != file or not file.is_file() or file.stat().st_size > LARGEST_FILE:
            return None
        text = file.read_bytes().decode(errors="replace")
    except (OSError, RuntimeError):
        return None
    if "\0" in text:
        return None
    return [line.rstrip("\r") for line in text.removesuffix("\n").split("\n")] if text else []
