API, NOTE = "api/v1/repos/<int:repo_id>/notes", {"text": "Amounts are in cents."}

ROUTES = {
    "repos/<int:repository_id>/memory": {"GET": ("viewer", 200), "POST": ("approver", 302, NOTE)},
    API: {"GET": ("viewer", 200), "POST": ("approver", 201, NOTE)},
    f"{API}/export": {"GET": ("viewer", 200)},
    f"{API}/<int:note_id>": {"PATCH": ("approver", 404, NOTE), "DELETE": ("approver", 404)},
}
