"""Draws a chat in the terminal as it happens."""

from time import monotonic, sleep

from forgeai.client.chat.conversation import PAUSE, Conversation, Happening, describe_reply
from forgeai.client.connection import Json
from forgeai.client.screen import Screen
from forgeai.client.text import indented, one_line
from policy.escapes import COLOUR


def draw_until_rest(conversation: Conversation, screen: Screen) -> bool:
    """False if an error came."""
    began, is_sound = monotonic(), True
    while True:
        for happening in conversation.news():
            draw(screen, happening)
            is_sound &= happening.kind != "error"
        if not conversation.chat["is_busy"]:
            screen.end_line()
            screen.clear_status()
            return is_sound
        screen.status(f"{conversation.chat['phase']}, {monotonic() - began:.0f} s (Ctrl-C stops it)")
        sleep(PAUSE)


def draw_history(conversation: Conversation, screen: Screen) -> None:
    for happening in conversation.news():
        if happening.kind == "user":
            screen.note(indented(happening.text, "> "), "bold")
        else:
            draw(screen, happening)


def draw(screen: Screen, happening: Happening) -> None:
    text, data, card = happening.text, happening.data, happening.card
    match happening.kind:
        case "delta":
            screen.stream(text)
        case "reply":
            screen.stream(text)
            screen.end_line()
            if words := describe_reply(data):
                screen.note(f"  [{words}]", "dim")
        case "tool":
            screen.note(f"  {one_line(text)}{' (failed)' if data.get('is_error') else ''}", "dim")
        case "denied":
            screen.note(indented(f"denied: {one_line(text)}. {data.get('reason', '')}"), "yellow")
        # One that waits is drawn with its question.
        case "card" if card and card["status"] != "pending":
            draw_card(screen, card)
            if card["is_automatic"]:
                screen.note("  Without asking. /undo takes it back.", "dim")
        case "card_update" if card and data["status"] not in ("accepted", "undoing"):
            if card["kind"] == "command" and data["status"] == "applied" and card["diff"]:
                screen.diff(card["diff"], aside=True)
            screen.note(one_line(f"  Card {card['id']} {data['status']}: {card['title']}"), "dim")
        case "output":
            screen.note(indented(COLOUR.sub("", text), "  | "), "dim")
        case "note" | "progress" | "tests":
            screen.note(indented(text), "yellow" if data.get("notice") else "dim")
        case "error":
            screen.note(indented(text), "red")


def draw_card(screen: Screen, card: Json) -> None:
    screen.note(one_line(f"Card {card['id']}: {card['title']}"), "bold")
    if card["kind"] == "command":
        screen.note(indented(card["command"], "  $ "), "cyan")
    elif card["diff"]:
        screen.diff(card["diff"], aside=True)
