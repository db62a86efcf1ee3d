from tests.forgeai.accounts.routes import BACK

API, CHOSEN = "api/v1/runs/<int:run_id>/proposals", {"ids": [1]}

ROUTES = {
    "runs/<int:run_id>/proposals": BACK | {"POST": ("owner", 404, {"id": "1", "decision": "accept"})},
    API: {"GET": ("viewer", 200)},
    f"{API}/accept": {"POST": ("owner", 404, CHOSEN)},
    f"{API}/decline": {"POST": ("owner", 404, CHOSEN)},
}
