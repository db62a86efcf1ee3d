"""One chat: its latest state, and how far its events have been read."""

from dataclasses import dataclass

from forgeai.client.connection import Connection, Json
from forgeai.client.text import one_line

PAUSE = 0.12
ENDINGS = {"cut_off": "cut off at the model's limit", "refused": "refused", "failed": "broken off"}


@dataclass(frozen=True)
class Happening:
    kind: str
    # Of a `delta` or a `reply`, only what has not been handed out yet.
    text: str
    data: Json
    card: Json | None


class Conversation:
    def __init__(self, server: Connection, chat: Json) -> None:
        self.server, self.chat, self.id = server, chat, int(chat["id"])
        self.route = f"/chats/{self.id}"
        self.cards: dict[int, Json] = {}
        self._cursor = "0"
        self._streamed = ""

    @classmethod
    def start(cls, server: Connection, repository_id: int, **settings: object) -> "Conversation":
        return cls(server, server.post("/chats", repo_id=repository_id, **settings))

    @classmethod
    def open(cls, server: Connection, chat_id: int) -> "Conversation":
        return cls(server, server.get(f"/chats/{chat_id}"))

    def act(self, action: str, **body: object) -> None:
        self.chat = self.server.post(f"{self.route}/{action}", **body)

    def change(self, **settings: object) -> None:
        self.chat = self.server.patch(self.route, **settings)

    def patch(self) -> bytes:
        return self.server.get_bytes(f"{self.route}/diff")

    def news(self) -> list[Happening]:
        """If the chat is not busy afterwards, these are all that led there."""
        happenings: list[Happening] = []
        while True:
            page = self.server.get(f"{self.route}/events", cursor=self._cursor)
            happenings += map(self._take, page["items"])
            self.chat, self._cursor = page["chat"], page["cursor"]
            if not page["next"]:
                return happenings

    def _take(self, event: Json) -> Happening:
        text = event["text"]
        if event["kind"] == "delta":
            self._streamed += text
        elif event["kind"] == "reply":
            # It holds the whole text, of which any part may have been streamed.
            streamed, self._streamed = self._streamed, ""
            if text.lstrip().startswith(streamed.lstrip()):
                text = text.lstrip()[len(streamed.lstrip()) :] if streamed else text
            else:
                text = "" if text.strip() == streamed.strip() else f"\n{text}"
        if card := event["card"]:
            self.cards[int(card["id"])] = card
        return Happening(event["kind"], text, event["data"], card)


def describe_settings(chat: Json) -> str:
    model = chat["model"] or chat["last_model"] or "the default model"
    parts = [f"{chat['mode']} mode", model, chat["agent"] and f"agent {chat['agent']}"]
    parts.append("edits apply without asking" if chat["auto_apply"] else "")
    return one_line(f"Chat {chat['id']} on {chat['repository']}: {', '.join(filter(None, parts))}.")


def describe_reply(data: Json) -> str:
    parts = [ENDINGS.get(data.get("ending", ""), "")]
    if stats := data.get("stats"):
        share, speed = stats.get("context_share"), stats.get("tokens_per_second")
        parts += [
            f"{stats['input_tokens']:,} tokens in, {stats['output_tokens']:,} out",
            "" if share is None else f"{share:.1%} of the context",
            f"{speed:,.0f} tokens/s" if speed else "",
            f"{stats['seconds']:.1f} s",
        ]
    return " | ".join(filter(None, parts))
