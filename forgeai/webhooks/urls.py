from django.urls import path

from forgeai.webhooks.views import receive

urlpatterns = [path(kind, receive, {"kind": kind}, name=f"webhook-{kind}") for kind in ("github", "forgejo")]
