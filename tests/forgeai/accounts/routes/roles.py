RUN = "api/v1/runs/<int:run_id>"

ROUTES = {f"{RUN}/answer": {"GET": ("viewer", 409)}, f"{RUN}/offered-patch": {"GET": ("viewer", 409)}}
