PAGE, API = "repos/<int:repository_id>/search", "api/v1/repos/<int:repo_id>"

ROUTES = {
    PAGE: {"GET": ("operator", 200)},
    f"{PAGE}/index": {"GET": ("viewer", 200), "POST": ("operator", 302)},
    f"{API}/search": {"GET": ("operator", 422)},
    f"{API}/index": {"GET": ("viewer", 200)},
    f"{API}/index/sync": {"POST": ("operator", 202)},
}
