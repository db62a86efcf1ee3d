"""One chat in an editor. Requests to the server block, so they run in threads."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from acp import Client, schema

from forgeai.client.chat.conversation import PAUSE
from forgeai.client.chat.slash import SHARED, Seat, parse_command
from forgeai.client.connection import Json, RefusedError
from forgeai.client.editors.prompts import message_of
from forgeai.client.editors.updates import card_fields, fenced, said, updates_of
from policy import UserError

StopReason = Literal["end_turn", "max_tokens", "refusal", "cancelled"]
STOP_REASONS: dict[str, StopReason] = {"cut_off": "max_tokens", "refused": "refusal", "stopped": "cancelled"}
MODES = {
    "chat": ("Chat", "A conversation, with no tools"),
    "agent": ("Agent", "Uses tools, and asks before each edit or command"),
    "auto": ("Agent, auto-apply", "Applies edits on the server without asking"),
}
OPTIONS = [
    schema.PermissionOption(option_id="apply", name="Apply", kind="allow_once"),
    schema.PermissionOption(option_id="skip", name="Skip", kind="reject_once"),
]
WHERE_EDITS_ARE = "\n\nThe edits are in the server's workspace. `/apply` copies them onto your checkout.\n"


class Session:
    def __init__(self, editor: Client, seat: Seat, folder: Path) -> None:
        self.editor, self.seat, self.conversation = editor, seat, seat.conversation
        self.id = str(self.conversation.id)
        self.root = seat.project.checkout.root if seat.project.checkout else folder
        self.cancelled = asyncio.Event()
        self.turn = asyncio.Lock()
        # Said with the first reply, since an editor may drop what comes before a prompt.
        self.warning = ""

    @property
    def mode(self) -> str:
        chat = self.conversation.chat
        return "auto" if chat["mode"] == "agent" and chat["auto_apply"] else str(chat["mode"])

    def modes(self) -> schema.SessionModeState:
        offered = [
            schema.SessionMode(id=key, name=name, description=about) for key, (name, about) in MODES.items()
        ]
        return schema.SessionModeState(current_mode_id=self.mode, available_modes=offered)

    async def set_mode(self, mode: str) -> None:
        if mode not in MODES:
            raise UserError(f"The modes are {', '.join(MODES)}.")
        settings = {"mode": "chat" if mode == "chat" else "agent", "auto_apply": mode == "auto"}
        await asyncio.to_thread(self.conversation.server.patch, self.conversation.route, **settings)
        # Not the whole answer: a prompt under way would take it for the end of events that it has not read.
        self.conversation.chat.update(settings)

    async def send(self, *updates: Any) -> None:
        for update in updates:
            await self.editor.session_update(session_id=self.id, update=update)

    async def offer_commands(self) -> None:
        commands = [
            schema.AvailableCommand.model_validate(
                {
                    "name": name,
                    "description": each.summary,
                    "input": {"hint": each.argument} if each.argument else None,
                }
            )
            for name, each in SHARED.items()
        ]
        await self.send(
            schema.AvailableCommandsUpdate(
                session_update="available_commands_update", available_commands=commands
            )
        )

    async def replay(self) -> None:
        for happening in await asyncio.to_thread(self.conversation.news):
            await self.send(*updates_of(happening, self.root, is_replay=True))

    def require_rest(self) -> None:
        if self.turn.locked():
            raise UserError("The chat is still at work. Wait for it, or stop it.")

    async def prompt(self, blocks: Sequence[object]) -> StopReason:
        self.require_rest()
        async with self.turn:
            self.cancelled.clear()
            text, file, left_out = message_of(blocks, self.seat.project)
            warnings = [
                self.warning,
                *(f"Not sent, as it is outside the checkout: {uri}" for uri in left_out),
            ]
            await self.send(*(said(f"{warning}\n\n") for warning in warnings if warning))
            self.warning = ""
            # A restored chat may be in the middle of a turn.
            await self.replay()
            if self.conversation.chat["busy_since"] or self.conversation.chat["pending_card"]:
                await self.see_through(is_earlier=True)
                if self.cancelled.is_set():
                    return "cancelled"
            if command := parse_command(text):
                await self.obey(*command)
            else:
                await asyncio.to_thread(self.conversation.act, "messages", text=text, open_file=file)
            return await self.see_through()

    async def obey(self, name: str, argument: str) -> None:
        if name not in SHARED:
            raise UserError(f"There is no /{name}. The commands are /{', /'.join(SHARED)}.")
        before = self.mode
        if words := await asyncio.to_thread(SHARED[name].run, self.seat, argument):
            await self.send(said(fenced(words, "diff" if name == "diff" else "")))
        if self.mode != before:
            await self.send(
                schema.CurrentModeUpdate(session_update="current_mode_update", current_mode_id=self.mode)
            )

    async def see_through(self, *, is_earlier: bool = False) -> StopReason:
        ending, error, has_edited, is_stopped = "", "", False, False
        while True:
            if self.cancelled.is_set() and not is_stopped:
                await asyncio.to_thread(self.conversation.act, "stop")
                is_stopped = True
            for each in await asyncio.to_thread(self.conversation.news):
                await self.send(*updates_of(each, self.root, is_replay=is_earlier))
                ending = each.data.get("ending", ending)
                error = each.text if each.kind == "error" else error
                has_edited |= bool(each.card and each.card["is_undoable"])
            if is_stopped:
                return "cancelled"
            if self.conversation.chat["is_busy"]:
                await asyncio.sleep(PAUSE)
            elif card := self.conversation.chat["pending_card"]:
                await self.put_to_person(card)
            elif not self.cancelled.is_set():
                break
        if has_edited:
            await self.send(said(WHERE_EDITS_ARE))
        if error and not is_earlier:
            raise UserError(f"{error} /retry takes the turn up again.")
        return STOP_REASONS.get(ending, "end_turn")

    async def put_to_person(self, card: Json) -> None:
        call = schema.ToolCallUpdate(**card_fields(card, self.root))
        asking = asyncio.create_task(
            self.editor.request_permission(session_id=self.id, tool_call=call, options=OPTIONS)
        )
        cancelling = asyncio.create_task(self.cancelled.wait())
        try:
            await asyncio.wait((asking, cancelling), return_when=asyncio.FIRST_COMPLETED)
        finally:
            asking.cancel()
            cancelling.cancel()
        if self.cancelled.is_set() or not isinstance(
            outcome := asking.result().outcome, schema.AllowedOutcome
        ):
            self.cancelled.set()
            return
        action = "apply" if outcome.option_id == "apply" else "skip"
        try:
            await asyncio.to_thread(self.conversation.act, f"cards/{int(card['id'])}/{action}")
        except RefusedError as refusal:
            # 409: it was answered in the console meanwhile.
            if refusal.status != 409:
                raise
