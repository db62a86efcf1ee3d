"""The protocol's methods. A session's id is its chat's."""

import asyncio
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from acp import PROTOCOL_VERSION, Client, RequestError, schema

from forgeai.client.chat.conversation import Conversation
from forgeai.client.chat.slash import Seat
from forgeai.client.connection import Connection, RefusedError
from forgeai.client.editors.session import Session
from forgeai.client.project import Project, find_project
from forgeai.client.text import visible
from policy import OutageError, UserError

INVALID_PARAMS, INTERNAL_ERROR = -32602, -32603
CODES = {401: -32000, 404: -32002}
# The editor learns of a session from the answer, and can take its commands only after that.
AFTER_THE_ANSWER = 0.1


@contextmanager
def as_protocol_errors() -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        raise RequestError(CODES.get(error.status, INVALID_PARAMS), visible(error)) from None
    except (UserError, OutageError) as error:
        raise RequestError(
            INVALID_PARAMS if isinstance(error, UserError) else INTERNAL_ERROR, visible(error)
        ) from None


class EditorAgent:
    def __init__(self) -> None:
        self.sessions: dict[str, Session] = {}
        self.chores: set[asyncio.Task[None]] = set()

    @cached_property
    def server(self) -> Connection:
        """Made late, so that a bad setting reaches the editor as an error that it shows."""
        return Connection.from_environment(lambda warning: print(visible(warning), file=sys.stderr))

    def on_connect(self, conn: Client) -> None:
        self.editor = conn

    async def initialize(self, protocol_version: int, **_: Any) -> schema.InitializeResponse:
        return schema.InitializeResponse(
            protocol_version=PROTOCOL_VERSION,
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                prompt_capabilities=schema.PromptCapabilities(embedded_context=True),
                session_capabilities=schema.SessionCapabilities(list=schema.SessionListCapabilities()),
            ),
            auth_methods=[],
            agent_info=schema.Implementation(name="forgeai", title="ForgeAI", version=version("forgeai")),
        )

    async def new_session(self, cwd: str, **_: Any) -> schema.NewSessionResponse:
        with as_protocol_errors():
            project = await self.project_at(cwd)
            conversation = await asyncio.to_thread(Conversation.start, self.server, project.id, mode="agent")
            session = await self.admit(Seat(conversation, project), cwd)
        return schema.NewSessionResponse(session_id=session.id, modes=session.modes())

    async def load_session(self, cwd: str, session_id: str, **_: Any) -> schema.LoadSessionResponse:
        with as_protocol_errors():
            if not re.fullmatch(r"[1-9][0-9]{0,17}", session_id):
                raise RefusedError("There is no such chat. A session's id is its chat's number.", 404)
            conversation = await asyncio.to_thread(Conversation.open, self.server, int(session_id))
            project = await self.project_at(cwd, str(conversation.chat["repo_id"]))
            session = await self.admit(Seat(conversation, project), cwd)
            async with session.turn:
                await session.replay()
        return schema.LoadSessionResponse(modes=session.modes())

    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> schema.ListSessionsResponse:
        folder = cwd or str(Path.cwd())
        with as_protocol_errors():
            project = await self.project_at(folder)
            page = await asyncio.to_thread(self.server.get, "/chats", repo_id=project.id, cursor=cursor)
        sessions = [
            schema.SessionInfo(
                session_id=str(chat["id"]),
                cwd=folder,
                title=visible(chat["title"]),
                updated_at=chat["phase_since"],
            )
            for chat in page["items"]
            if chat["title"]
        ]
        return schema.ListSessionsResponse(sessions=sessions, next_cursor=page["next"])

    async def set_session_mode(
        self, session_id: str, mode_id: str, **_: Any
    ) -> schema.SetSessionModeResponse:
        with as_protocol_errors():
            await self.session(session_id).set_mode(mode_id)
        return schema.SetSessionModeResponse()

    async def prompt(self, session_id: str, prompt: list[object], **_: Any) -> schema.PromptResponse:
        with as_protocol_errors():
            return schema.PromptResponse(stop_reason=await self.session(session_id).prompt(prompt))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self.sessions.get(session_id):
            session.cancelled.set()

    def session(self, session_id: str) -> Session:
        if session_id not in self.sessions:
            raise RefusedError("That session is not open. Load it, or start a new one.", 404)
        return self.sessions[session_id]

    async def project_at(self, cwd: str, named: str | None = None) -> Project:
        if "\0" in cwd or not Path(cwd).is_absolute():
            raise UserError("The project's folder must be given as an absolute path.")
        return await asyncio.to_thread(find_project, self.server, named, Path(cwd), can_name=False)

    async def admit(self, seat: Seat, cwd: str) -> Session:
        session = Session(self.editor, seat, Path(cwd))
        base = seat.conversation.chat["base"]
        session.warning = await asyncio.to_thread(seat.project.unseen_work, base, can_choose_base=False)
        # Replaced in the middle of a prompt, a session could no longer be cancelled.
        if earlier := self.sessions.get(session.id):
            earlier.require_rest()
        self.sessions[session.id] = session

        async def offer_commands() -> None:
            await asyncio.sleep(AFTER_THE_ANSWER)
            await session.offer_commands()

        self.chores.add(chore := asyncio.create_task(offer_commands()))
        chore.add_done_callback(self.chores.discard)
        return session
