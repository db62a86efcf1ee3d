CHAT = "api/v1/chats/<int:chat_id>"
# The walk has no chat. tests/runs/chat/test_api.py asks about one that exists.
MISSING = ("viewer", 404)
REFUSED = ("outsider", "limited token")

ROUTES = {
    "api/v1/chats": {
        "GET": ("viewer", 200),
        "POST": (
            "viewer",
            {"*": 201, "viewer": 403} | dict.fromkeys(REFUSED, 404),
            lambda run: {"repo_id": run.repository_id},
        ),
    },
    CHAT: {"GET": MISSING, "PATCH": MISSING},
    f"{CHAT}/messages": {"POST": (*MISSING, {"text": "Hello"})},
    **{f"{CHAT}/{name}": {"GET": MISSING} for name in ("events", "diff", "export")},
    **{f"{CHAT}/{name}": {"POST": MISSING} for name in ("stop", "resume", "compact", "close", "propose")},
    **{f"{CHAT}/cards/<int:card_id>/{name}": {"POST": MISSING} for name in ("apply", "skip", "undo")},
}
