PAGE, API = "repos/<int:repository_id>", "api/v1/repos/<int:repo_id>"

# No forge and no secret are set up in the walk, so whoever gets in is refused for that.
ROUTES = {
    "webhooks/github": {"POST": ("nobody", 403)},
    "webhooks/forgejo": {"POST": ("nobody", 403)},
    f"{PAGE}/hook": {"GET": ("admin", 302), "POST": ("admin", 422)},
    f"{PAGE}/issues": {"GET": ("operator", 422), "POST": ("operator", 422)},
    f"{API}/hook": {"GET": ("admin", 200), "PUT": ("admin", 422), "DELETE": ("admin", 422)},
    f"{API}/deliveries": {"GET": ("admin", 200)},
    f"{API}/issues": {"GET": ("operator", 422)},
    f"{API}/issues/<int:number>/runs": {"POST": ("operator", 422)},
}
