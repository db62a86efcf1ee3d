from tests.forgeai.accounts.routes import BACK

PAGE, API = "runs/<int:run_id>/pull", "api/v1/runs/<int:run_id>/pull"
HEAD = {"commit": "a" * 40}
FORMS = {
    "refresh": ("operator", {}),
    "follow-up": ("operator", {"task": "Rename it"}),
    "ready": ("approver", HEAD),
    "merge": ("approver", HEAD),
    "delete-branch": ("approver", HEAD),
}

# The run has no pull request yet.
ROUTES = {PAGE: {"GET": ("viewer", 404)}, API: {"GET": ("viewer", 404)}}
for form, (who, body) in FORMS.items():
    ROUTES[f"{PAGE}/{form}"] = BACK | {"POST": (who, 404, body)}
    ROUTES[f"{API}/{form}"] = {"POST": (who, 404, body)}
