from decimal import Decimal

import pytest

from runs.audit import log as audit
from runs.audit.actors import WORKER
from runs.core.models import Run, Worker


def test_a_run_starts_with_what_was_typed(console_as, repository):
    form = {"repo_id": repository.pk, "task": "Fix\r\nit", "max_cost_usd": "$1.50", "plan_approval": "on"}
    response = console_as("owner").post("/runs/new", form)
    run = Run.objects.get()
    assert response.url == f"/runs/{run.pk}"
    assert (run.task, run.budget.max_cost_usd, run.plan_approval) == ("Fix\nit", Decimal("1.5"), True)


@pytest.mark.parametrize(
    "fault", [{"max_cost_usd": "lots"}, {"max_cost_usd": "sNaN"}, {"model": "gpt"}, {"repo_id": ""}]
)
def test_a_refused_run_keeps_what_was_typed(console_as, repository, fault):
    form = {"repo_id": repository.pk, "task": "A long </textarea> story", **fault}
    response = console_as("owner").post("/runs/new", form)
    assert response.status_code == 422 and "A long &lt;/textarea&gt; story</textarea>" in response.text
    assert not Run.objects.exists()


def test_the_connect_page_says_what_the_worker_can_reach(console_as, live_worker):
    Worker.objects.update(forge_urls=["https://git.example"], local_repo_roots=["/srv/code"])
    page = console_as("admin").get("/repos/new").text
    assert "<code>https://git.example</code>" in page and "<code>/srv/code</code>" in page
    assert console_as("approver").get("/repos/new").status_code == 403


def test_a_repository_is_connected_or_the_form_kept(console_as, local_source):
    admin = console_as("admin")
    refused = admin.post("/repos/new", {"source": f"{local_source}-gone", "test_command": "make check"})
    assert refused.status_code == 422 and "make check</textarea>" in refused.text
    page = admin.post("/repos/new", {"source": local_source}, follow=True).text
    assert "is connected" in page and "trunk" in page


def test_an_admin_gives_and_takes_access(console_as, repository):
    admin, outsider, path = console_as("admin"), console_as("outsider"), f"/repos/{repository.pk}"
    assert console_as("approver").post(f"{path}/access", {"username": "outsider"}).status_code == 403
    assert "Remove outsider" in admin.post(f"{path}/access", {"username": "outsider"}, follow=True).text
    assert outsider.get(path).status_code == 200
    admin.post(f"{path}/access", {"username": "outsider", "revoke": "1"})
    assert outsider.get(path).status_code == 404


def test_the_audit_page_filters_and_pages(console_as):
    for number in range(51):
        audit.record("policy.denied", actor=WORKER, target=f"target {number}.", rule="<b>secret</b>")
    audit.record("run.published", actor=WORKER, target="another")
    admin = console_as("admin")
    first = admin.get("/audit?action=policy.denied")
    assert "target 50." in first.text and "another" not in first.text and "<b>" not in first.text
    older = admin.get(f"/audit?action=policy.denied&cursor={first.context['page'].next}").text
    assert "target 0." in older and "target 1." not in older
