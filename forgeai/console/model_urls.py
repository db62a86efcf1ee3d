from django.urls import path

from forgeai.console.views import models

urlpatterns = [
    path("models", models.models_page, name="models"),
    path("models/lists", models.lists, name="model-lists"),
    path("models/tasks", models.task_progress, name="model-tasks"),
    path("repos/<int:repository_id>/settings/models", models.repository_models, name="repository-models"),
    path("repos/<int:repository_id>/settings/models/known", models.known_models, name="known-models"),
]
