from django.urls import path

from forgeai.console.views import search

urlpatterns = [
    path("repos/<int:repository_id>/search", search.search, name="search"),
    path("repos/<int:repository_id>/search/index", search.index, name="search-index"),
]
