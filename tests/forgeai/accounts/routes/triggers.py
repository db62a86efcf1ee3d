PAGE, API = "repos/<int:repository_id>", "api/v1/repos/<int:repo_id>"

# No forge and no secret are set up in the walk, so whoever gets in is refused for that.
ROUTES = {
    "webhooks/github": {"POST": ("nobody", 403)},
    "webhooks/forgejo": {"POST": ("nobody", 403)},
    f"{PAGE}/hook": {"GET": ("admin", 302), "POST": ("admin", 400)},
    f"{PAGE}/issues": {"GET": ("operator", 400), "POST": ("operator", 400)},
    f"{API}/hook": {"GET": ("admin", 200), "PUT": ("admin", 400), "DELETE": ("admin", 400)},
    f"{API}/deliveries": {"GET": ("admin", 200)},
    f"{API}/issues": {"GET": ("operator", 400)},
    f"{API}/issues/<int:number>/runs": {"POST": ("operator", 400)},
}
