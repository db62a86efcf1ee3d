READ = {"GET": ("viewer", 200)}

ROUTES = {
    # Takes no session. test_metrics.py asks it with tokens.
    "metrics": {"GET": ("nobody", 401)},
    "status": READ,
    "activity": READ,
    "workers": {"GET": ("admin", 200)},
    "api/v1/activity": READ,
    "api/v1/runs/<int:run_id>/export": READ,
}
