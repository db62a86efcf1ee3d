# The walk's repository is on no forge that a worker knows, so who is let in gets its refusal.
ROUTES = {
    "api/v1/repos/<int:repo_id>/files": {"GET": ("operator", 422)},
    "repos/<int:repository_id>/files": {"GET": ("operator", 422)},
    "api/v1/chats/<int:chat_id>/files": {"GET": ("viewer", 404)},
}
