from django.urls import include, path, re_path

from forgeai.api import health
from forgeai.api.errors import no_such_route
from forgeai.api.root import api

urlpatterns = [
    path("", include("forgeai.accounts.urls")),
    path("healthz", health.alive, name="healthz"),
    path("readyz", health.ready, name="readyz"),
    path("", include("forgeai.monitoring.urls")),
    path("webhooks/", include("forgeai.webhooks.urls")),
    path("api/v1/", api.urls),
    re_path("^api/", no_such_route),
    path("", include("forgeai.console.urls")),
]

handler400 = "forgeai.console.errors.bad_request"
handler403 = "forgeai.console.errors.forbidden"
handler404 = "forgeai.console.errors.not_found"
handler500 = "forgeai.console.errors.server_error"
