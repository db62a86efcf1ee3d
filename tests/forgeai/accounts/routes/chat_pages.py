CHAT = "chat/<int:chat_id>"
CARD = f"{CHAT}/cards/<int:card_id>"
# The walk has no chat. tests/forgeai/console/test_chat.py asks about one that exists.
READ, ACT = {"GET": ("viewer", 404)}, {"POST": ("viewer", 404)}

ROUTES = {
    "chat": {"GET": ("viewer", 200)},
    "chat/new": {"GET": ("operator", 200), "POST": ("operator", 302, {"text": "Hello"})},
    CHAT: READ,
    CARD: READ,
    **{f"{CHAT}/{name}": READ for name in ("live", "earlier", "files", "changes")},
    **{
        f"{CHAT}/{name}": ACT
        for name in ("send", "settings", "stop", "compact", "close", "resume", "propose")
    },
    **{f"{CARD}/{name}": ACT for name in ("apply", "skip", "undo")},
}
