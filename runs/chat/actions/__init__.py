"""All that a person can do in a chat. Each is one transaction with its audit row."""

from runs.chat.actions.cards import apply_card, skip_card, undo_card
from runs.chat.actions.proposing import propose
from runs.chat.actions.settings import change_settings, start_chat
from runs.chat.actions.turns import close_chat, compact, resume, send_message, stop
from runs.chat.open_file import OpenFile

__all__ = [
    "OpenFile",
    "apply_card",
    "change_settings",
    "close_chat",
    "compact",
    "propose",
    "resume",
    "send_message",
    "skip_card",
    "start_chat",
    "stop",
    "undo_card",
]
