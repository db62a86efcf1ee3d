from runs.repos.automation import SECTIONS

PAGE, API = "repos/<int:repository_id>/automation", "api/v1/repos/<int:repo_id>/automation"

ROUTES = {PAGE: {"GET": ("admin", 302)}}
for section in SECTIONS:
    ROUTES[f"{PAGE}/{section.name}"] = {"GET": ("admin", 200), "POST": ("admin", 302)}
    ROUTES[f"{API}/{section.name}"] = {"GET": ("viewer", 200), "PATCH": ("admin", 200)}
