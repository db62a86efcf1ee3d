from tests.forgeai.accounts.routes import BACK

API, RUN = "api/v1/repos/<int:repo_id>", "runs/<int:run_id>"

ROUTES = {
    "repos/<int:repository_id>/custom-agents": {
        "GET": ("viewer", 200),
        "POST": ("admin", 404, {"revoke": "a"}),
    },
    "runs/new/agent": {"GET": ("viewer", 200)},
    f"{API}/agents": {"GET": ("viewer", 200)},
    # No worker has a token for the repository of these tests.
    f"{API}/agent-files": {"GET": ("admin", 422)},
    f"{API}/agent-files/accept": {"POST": ("admin", 422, {"path": "a", "digest": "a"})},
    f"{API}/agent-files/revoke": {"POST": ("admin", 404, {"name": "a"})},
    f"{RUN}/plan/skip": BACK | {"POST": ("owner", 409)},
    f"api/v1/{RUN}/plan": {"GET": ("viewer", 409)},
    f"api/v1/{RUN}/plan/skip": {"POST": ("owner", 409)},
}
