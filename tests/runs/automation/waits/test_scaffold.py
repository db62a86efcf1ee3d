from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from policy import UserError
from runs.automation.holds import override_holds
from runs.automation.models import Scaffold
from runs.automation.waits import scaffold
from runs.automation.waits.watching import watch_waits
from runs.core import actions
from runs.core.models import Run
from runs.pipeline.answers import inspect_repository
from runs.pipeline.runner import advance_run
from tests.runs.automation.waits.conftest import Desk, fresh, on_github, told, waits
from tests.support import calculator
from tests.support.forge_git import git
from tests.support.model_server import call

WRITE = call("write_file", path="calc.py", content=calculator.CODE)


@pytest.fixture
def desk(forge_shop):
    desk = Desk(forge_shop, {"README.md": "# Calc\n", "LICENSE": "MIT\n", ".gitignore": "*.pyc\n"})
    forge_shop.model.script = calculator.script([WRITE, calculator.FINISH])
    return desk


def scaffold_issues(desk):
    return [each["number"] for each in desk.ann.issues() if each["title"] == scaffold.TITLE]


def test_only_paperwork_is_next_to_nothing():
    paperwork = ["readme", "README.zh-CN.md", "LICENSE-MIT", "src/.gitkeep", ".github/ISSUE_TEMPLATE/bug.yml"]
    assert scaffold.is_next_to_nothing(paperwork)
    for path in (
        "main.py",
        "license.py",
        "readme.sh",
        "docs/guide.md",
        ".github/workflows/ci.yml",
        "a/README",
    ):
        assert not scaffold.is_next_to_nothing([*paperwork, path]), path


@on_github
@pytest.mark.postgresql
def test_ten_issues_on_several_workers_get_one_scaffold_and_start_after_its_merge(desk):
    runs = [desk.queue(desk.ann.open_issue(f"Feature {each} for @all")) for each in range(10)]

    def worker(run):
        advance_run(run.pk)
        watch_waits()
        connection.close()

    with ThreadPoolExecutor(4) as workers:
        list(workers.map(worker, runs))
    desk.poll()
    assert (scaffold_issues(desk), Run.objects.count()) == ([11], 11)
    assert [waits(run) for run in runs] == [{11: ""}] * 10
    assert "@all" not in desk.ann.issue(11)["body"]

    desk.shop.run = desk.work(Run.objects.get(thread__issue_number=11))
    published = desk.shop.publish()
    desk.poll()
    assert waits(runs[0]) == {11: ""}
    desk.ann.merge(published.thread.pull_number)
    desk.poll()
    assert {fresh(run).state for run in runs} == {"queued"}


@on_github
def test_a_worker_that_dies_after_opening_the_issue_leaves_no_second_and_a_push_frees_all(desk, monkeypatch):
    run = desk.start()
    with monkeypatch.context() as dying:
        dying.setattr(scaffold, "start_work", None)
        desk.poll()
    assert (scaffold_issues(desk), Scaffold.objects.get().number) == ([2], None)
    desk.poll()
    assert (scaffold_issues(desk), waits(run)) == ([2], {2: ""})

    desk.ann.push("main", {"main.py": "print()\n"})
    desk.poll()
    assert fresh(run).state == "queued"
    assert scaffold.OVERTAKEN in told(Run.objects.get(thread__issue_number=2))


@on_github
def test_after_a_scaffold_run_ends_badly_the_others_wait_until_a_person_decides(desk):
    assert desk.work(actions.start_run(1, "Write calc", actor=desk.shop.actor)).revision
    run, overridden = desk.start(), desk.start()
    override_holds(overridden.pk, actor=desk.shop.actor)
    desk.poll()
    assert desk.work(overridden).revision
    actions.cancel(Scaffold.objects.get().run_id, actor=desk.shop.actor)
    desk.poll()
    assert scaffold.NOBODY_AT_WORK in desk.status(1)

    desk.ann.edit_issue(3, state="closed")
    desk.poll()
    assert desk.work(run).revision
    assert scaffold_issues(desk) == [3]


def test_a_repository_with_no_commit_has_no_base(desk, hosted):
    if desk.server.kind == "github":
        git("update-ref", "-d", "refs/heads/main", cwd=desk.server.repository(hosted.name).folder)
    else:
        desk.server.api("DELETE", f"/repos/{hosted.name}")
        desk.server.api("POST", "/user/repos", name=hosted.name.partition("/")[2], private=True)
        desk.server.api("PUT", f"/repos/{hosted.name}/collaborators/{desk.server.login}", permission="write")
        hosted.person("ann")
    remedy = "would have no base. Make a first commit"
    with pytest.raises(UserError, match=remedy):
        inspect_repository(hosted.url)
    assert remedy in desk.start().reason
    assert remedy in desk.status(1)
    assert desk.ann.labels(1) == ["blocked", "forgeai/failed:no-commit"]


@on_github
def test_the_scaffold_does_not_wait_for_what_a_waiting_issues_title_depends_on(desk):
    first = desk.ann.open_issue("The model")
    for number in (first, desk.ann.open_issue(f"The page (Depends on #{first})")):
        desk.work(desk.queue(number))
    desk.poll()

    assert desk.work(Scaffold.objects.get().run).state == "awaiting_publish_approval"
