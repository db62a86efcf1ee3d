import pytest

from forgeai.accounts.models import User
from runs.audit.models import AuditEntry
from runs.search.syncing import sync_indexes


@pytest.fixture
def project(connect, client):
    project = connect({'<img src=x>"&.py': "def greet():\n    return '<script>alert(1)</script>'\n"})
    client.force_login(User.objects.get())
    return project


def test_the_api_syncs_and_searches(project, client):
    url = f"/api/v1/repos/{project.repository.pk}"
    assert client.post(f"{url}/index/sync").json()["state"] == "queued"
    sync_indexes()

    index, found = client.get(f"{url}/index").json(), client.get(f"{url}/search?q=greetings").json()

    assert (index["state"], index["files"], index["automatic"]) == ("ready", 1, True)
    assert (found["commit"], found["next"]) == (index["commit"], None)
    assert [(hit["name"], hit["start_line"], hit["end_line"]) for hit in found["items"]] == [("greet", 1, 2)]
    assert AuditEntry.objects.filter(action="search.sync_requested").count() == 1


@pytest.mark.parametrize(
    ("query", "said"),
    [("q=+", "empty"), ("q=a%00", "NUL"), ("q=" + "a" * 1001, "1,000"), ("q=a&limit=51", "1 to 50")],
    ids=["empty", "NUL", "long", "limit"],
)
def test_a_bad_search_is_refused(project, client, query, said):
    answer = client.get(f"/api/v1/repos/{project.repository.pk}/search?{query}")

    assert answer.status_code == 422 and said in answer.text


def test_the_page_shows_code_as_text_and_keeps_the_query_across_a_sync(project, client):
    url = f"/repos/{project.repository.pk}/search"

    page = client.post(f"{url}/index?q=greet+%3Cb%3E", follow=True).text

    assert "Waiting for a worker" in page and "Ranked by keywords alone" in page
    assert "&lt;script&gt;alert" in page and 'value="greet &lt;b&gt;"' in page
    assert "<script>alert" not in page and "<img src=x>" not in page
