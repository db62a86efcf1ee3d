"""`forgeai chat`."""

from forgeai.client.chat.conversation import Conversation
from forgeai.client.chat.slash import Seat
from forgeai.client.chat.terminal import TerminalChat
from forgeai.client.connection import Connection
from forgeai.client.entry import client_command
from forgeai.client.project import find_project
from forgeai.client.screen import Screen
from policy import UserError


@client_command
def chat(
    server: Connection,
    screen: Screen,
    *,
    repository: str | None,
    base: str | None,
    chat_id: int | None,
    latest: bool,
    mode: str | None,
    **settings: object,
) -> int:
    if chat_id is None and not latest:
        project = find_project(server, repository)
        conversation = Conversation.start(server, project.id, base=base, mode=mode or "agent", **settings)
    else:
        if base or (repository and chat_id):
            raise UserError(
                "A chat keeps its repository and base. Leave --repo and --base out to resume one."
            )
        conversation = Conversation.open(server, chat_id or latest_chat(server, repository))
        project = find_project(server, str(conversation.chat["repo_id"]))
        if mode or any(settings.values()):
            conversation.change(mode=mode, **settings)
    if unseen := project.unseen_work(conversation.chat["base"]):
        screen.warn(unseen)
    server.outlast_restarts()
    return TerminalChat(Seat(conversation, project), screen).run()


def latest_chat(server: Connection, repository: str | None) -> int:
    for each in server.items("/chats", repo_id=find_project(server, repository).id):
        if each["title"] and each["phase"] != "closed":
            return int(each["id"])
    raise UserError("You have no chat on this repository to continue. Start one with `forgeai chat`.")
