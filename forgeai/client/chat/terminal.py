"""The loop of `forgeai chat`."""

from itertools import islice

from forgeai.client.chat.conversation import Conversation, describe_settings
from forgeai.client.chat.drawing import draw_card, draw_history, draw_until_rest
from forgeai.client.chat.reading import line_reader
from forgeai.client.chat.slash import SHARED, Seat, parse_command
from forgeai.client.connection import Json, RefusedError
from forgeai.client.screen import Screen
from forgeai.client.text import indented, shortened
from policy import OutageError, UserError

OWN = {
    "new": ("", "start afresh, with the same settings"),
    "resume": ("[CHAT_ID]", "list your chats on this repository, or go back to one"),
    "help": ("", "show this list"),
    "quit": ("", "leave; so does Ctrl-D"),
}
KEPT_SETTINGS = ("mode", "model", "agent", "auto_apply", "turns_resent", "base")
APPLY, SKIP = ("a", "apply", "y", "yes"), ("s", "skip", "n", "no")
MOST_LISTED = 20
CARD_WAITS = 3


class CardWaitsError(Exception):
    """The input has no answer for a card."""


class TerminalChat:
    def __init__(self, seat: Seat, screen: Screen) -> None:
        self.seat, self.screen, self.server = seat, screen, seat.conversation.server
        self.has_failed = False

    @property
    def conversation(self) -> Conversation:
        return self.seat.conversation

    def run(self) -> int:
        read = line_reader(self.screen, [*SHARED, *OWN])
        status = 0
        try:
            self.enter(self.conversation)
            self.screen.note("/help lists the commands.", "dim")
            self.take("")
            while True:
                try:
                    line = read().strip()
                except KeyboardInterrupt:
                    if not self.screen.can_ask:
                        raise
                    continue
                if line in ("/quit", "/exit"):
                    break
                self.take(line)
        except EOFError:
            pass
        except CardWaitsError:
            self.screen.note("The card still waits for Apply or Skip.", "yellow")
            status = CARD_WAITS
        self.screen.note(f"`forgeai chat --resume {self.conversation.id}` goes on from here.", "dim")
        return status or int(self.has_failed and not self.screen.can_ask)

    def enter(self, conversation: Conversation) -> None:
        self.seat.conversation = conversation
        self.screen.note(describe_settings(conversation.chat), "bold")
        draw_history(conversation, self.screen)

    def take(self, line: str) -> None:
        try:
            try:
                if command := parse_command(line):
                    self.obey(*command)
                elif line:
                    self.conversation.act("messages", text=line)
                self.see_through()
            except KeyboardInterrupt:
                self.screen.note("")
                self.conversation.act("stop")
                draw_until_rest(self.conversation, self.screen)
                if not self.screen.can_ask:
                    raise
        except (UserError, OutageError) as error:
            self.has_failed = True
            self.screen.note(indented(error), "red")

    def see_through(self) -> None:
        while True:
            if not draw_until_rest(self.conversation, self.screen):
                self.has_failed = True
                if self.conversation.chat["can_resume"]:
                    self.screen.note("  /retry takes the turn up again.", "dim")
            if not (card := self.conversation.chat["pending_card"]):
                return
            draw_card(self.screen, card)
            try:
                self.answer(card)
            except RefusedError as error:
                # 409: it was answered in the console meanwhile.
                if error.status != 409:
                    raise
                self.screen.note(indented(error), "yellow")

    def answer(self, card: Json) -> None:
        route = f"cards/{int(card['id'])}"
        while (answer := self.screen.ask("[a] Apply, [s] Skip (or `s` and a reason):")) is not None:
            word, _, reason = answer.partition(" ")
            if answer.lower() in APPLY:
                return self.conversation.act(f"{route}/apply")
            if word.lower() in SKIP:
                return self.conversation.act(f"{route}/skip", comment=reason or None)
            # In a script the line was meant for something else, and so may those after it be.
            if not self.screen.can_ask:
                break
        raise CardWaitsError

    def obey(self, name: str, argument: str) -> None:
        if name == "help":
            usages = {key: (each.argument, each.summary) for key, each in SHARED.items()} | OWN
            for key, (usage, summary) in usages.items():
                self.screen.say(f"{f'/{key} {usage}':26}{summary}")
            self.screen.say("Ctrl-C stops a reply. Alt-Enter breaks a line. Tab completes a command.")
        elif name == "new":
            settings = {key: self.conversation.chat[key] for key in KEPT_SETTINGS}
            self.enter(Conversation.start(self.server, self.seat.project.id, **settings))
        elif name == "resume":
            self.resume(argument)
        elif name not in SHARED:
            raise UserError(f"There is no /{name}. /help lists the commands.")
        elif words := SHARED[name].run(self.seat, argument):
            (self.screen.diff if name == "diff" else self.screen.say)(words)

    def resume(self, wanted: str) -> None:
        chats = self.server.items("/chats", repo_id=self.seat.project.id)
        if not wanted:
            rows = [
                (chat["id"], chat["created_at"][:10], shortened(chat["title"], 70))
                for chat in islice(chats, MOST_LISTED)
            ]
            self.screen.table([("ID", "STARTED", "TITLE"), *rows])
        elif chat := next((each for each in chats if str(each["id"]) == wanted), None):
            self.enter(Conversation(self.server, chat))
        else:
            raise UserError("You have no such chat on this repository. /resume lists them.")
