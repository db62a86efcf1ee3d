API, OF_REPOSITORY = "api/v1/models", "api/v1/repos/<int:repo_id>/models"
READ = {"GET": ("admin", 200)}
DEFAULTS = READ | {"PATCH": ("admin", 200, {"defaults": {"coder": None}})}

ROUTES = {
    "models": READ | {"POST": ("admin", 422, {"test": ""})},
    "models/lists": READ,
    "models/tasks": READ,
    "repos/<int:repository_id>/settings/models": READ | {"POST": ("admin", 302, {"limit": "none"})},
    "repos/<int:repository_id>/settings/models/known": READ,
    API: READ,
    f"{API}/defaults": DEFAULTS,
    f"{API}/pull": {"POST": ("admin", 422, {"model": ""})},
    f"{API}/test": {"POST": ("admin", 422, {"model": ""})},
    f"{API}/tasks": READ,
    f"{API}/tasks/<int:task_id>": {"GET": ("admin", 404)},
    f"{API}/tasks/<int:task_id>/cancel": {"POST": ("admin", 404)},
    OF_REPOSITORY: {"GET": ("viewer", 200)},
    f"{OF_REPOSITORY}/defaults": DEFAULTS,
    f"{OF_REPOSITORY}/limit": {"PUT": ("admin", 200, {"allowed_providers": None})},
}
