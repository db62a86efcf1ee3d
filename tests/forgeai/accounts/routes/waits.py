READ = {"GET": ("viewer", 200)}

ROUTES = {"repos/<int:repository_id>/waits": READ, "api/v1/repos/<int:repo_id>/waits": READ}
