from runs.core import jobs
from runs.core.models import Run, Worker
from runs.pipeline.answers import answer_job
from runs.repos.models import Repository
from tests.runs.plans.test_runs import PATH, do_the_task, give_up
from tests.support.browser import assert_accessible, log_in
from tests.support.calculator import script

AGENT = "---\ndescription: Ours.\ntools: read_file, write_file\n---\nBe\u200b brief.\n"
PLAN = "- [x] old\n- [ ] outer\n  - [ ] one\n    With details.\n  - [ ] two\n- [ ] last\n"


def test_an_accepted_agent_runs_a_plan_whose_checklist_moves_on_the_page(page, workshop, client, monkeypatch):
    monkeypatch.setattr(jobs, "wake_worker_for_job", answer_job)
    Worker.objects.create(name="worker", model=workshop.model.model(), providers=["anthropic"])
    workshop.model.script = script([do_the_task, give_up(), do_the_task])
    workshop.connect({PATH: PLAN, ".forge/agents/ours.md": AGENT})
    Repository.objects.create(pk=2, kind="local", source="/other", name="other")
    client.force_login(workshop.person, backend="django.contrib.auth.backends.ModelBackend")
    log_in(page, client)

    page.goto("/repos/1/custom-agents")
    assert_accessible(page)
    page.get_by_role("button", name="Accept this text").click()
    page.get_by_role("button", name="Revoke").wait_for()
    page.goto("/runs/new")
    page.select_option("[name=repo_id]", "1")
    page.select_option("[name=agent]", "ours")
    page.fill("[name=plan_file]", PATH)
    page.get_by_role("button", name="Start the run").click()
    page.locator("#status").wait_for()

    workshop.run = Run.objects.get()
    workshop.work()
    page.get_by_text("2 of 5 done").wait_for()
    assert page.locator("#checklist .box").all_inner_texts() == ["[x]", "[ ]", "[x]", "[!]", "[ ]"]
    assert_accessible(page)
    with page.expect_navigation():
        page.get_by_role("button", name="Skip this task").click()
    workshop.work()
    page.get_by_text("3 of 5 done").wait_for()
