from django.urls import path

from forgeai.monitoring import metrics, pages, status

urlpatterns = [
    path("metrics", metrics.metrics, name="metrics"),
    path("status", status.status, name="status"),
    path("activity", pages.activity, name="activity"),
    path("workers", pages.workers, name="workers"),
]
