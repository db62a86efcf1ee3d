ROUTES = {
    "api/v1/repos/<int:repo_id>/agents": {"GET": ("viewer", 200)},
}
