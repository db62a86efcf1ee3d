from django.contrib.auth.views import LogoutView
from django.urls import include, path, re_path

from forgeai.accounts import views as accounts
from forgeai.api import health
from forgeai.api.errors import no_such_route
from forgeai.api.root import api

urlpatterns = [
    path("login", accounts.Login.as_view(), name="login"),
    path("logout", LogoutView.as_view(), name="logout"),
    path("setup/<str:secret>", accounts.one_time_link, name="one-time-link"),
    path("healthz", health.alive, name="healthz"),
    path("readyz", health.ready, name="readyz"),
    path("api/v1/", api.urls),
    re_path("^api/", no_such_route),
    path("", include("forgeai.console.urls")),
]

handler400 = "forgeai.console.errors.bad_request"
handler403 = "forgeai.console.errors.forbidden"
handler404 = "forgeai.console.errors.not_found"
handler500 = "forgeai.console.errors.server_error"
