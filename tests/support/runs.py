"""Rows for tests of pages and actions, which need a run in some state but no worker."""

import itertools

from django.db import transaction

from forgeai.accounts.models import User
from runs.budgets.models import Budget
from runs.core.events import add_event
from runs.core.evidence import CaseNote, ChangedPathSummary, Comparison, Evidence, Purpose, SuiteSummary
from runs.core.models import Event, Revision, Run
from runs.core.states import State
from runs.repos.models import Grant, Repository

PASSWORD = "correct horse battery"
DIFF = b"""diff --git a/calc.py b/calc.py
index 12ee743..4693ad3 100644
--- a/calc.py
+++ b/calc.py
@@ -1,2 +1,2 @@
 def add(a, b):
-    return a - b
+    return a + b
"""
numbers = itertools.count(1)


def make_user(name, role, *repositories):
    user = User.objects.create_user(name, password=PASSWORD, role=role)
    for repository in repositories:
        Grant.objects.create(user=user, repository=repository)
    return user


def make_connected_repository(name="acme/calc", kind="github"):
    source = f"https://github.example/{next(numbers)}/{name}"
    return Repository.objects.create(kind=kind, source=source, name=name, default_branch="main")


@transaction.atomic
def make_run(repository, owner, state=State.QUEUED, **fields):
    defaults = {"task": "Fix add", "model": "anthropic:claude-sonnet-5-5", "base": "main"}
    run = Run.objects.create(
        repository=repository, owner=owner, budget=Budget.objects.create(), state=state, **defaults | fields
    )
    add_event(run, Event.Kind.STATE, State(state).label, state=str(state), reason=run.reason)
    return run


def make_revision(run, verdict="proven", flags=(), **fields):
    suite = {"ending": "exited", "seconds": 0.4, "skipped": 0, "problem": "", "output": "collected 2 items"}
    evidence = Evidence(
        verdict=verdict,
        explanation="1 test fails on the base's code and passes on the change.",
        flags=tuple(flags),
        tree="c" * 40,
        base_commit="b" * 40,
        files=(ChangedPathSummary(path="calc.py", status="modified"),),
        test_command="pytest",
        driver="docker",
        image="forgeai-sandbox",
        measurements=(
            SuiteSummary(purpose=Purpose.BASE, tree="d" * 40, exit_code=1, passed=1, failed=1, **suite),
            SuiteSummary(purpose=Purpose.CHANGE, tree="c" * 40, exit_code=0, passed=2, failed=0, **suite),
        ),
        tests=Comparison(fixed=(CaseNote(id="test_calc.py::test_add"),)),
    ).model_dump(mode="json")
    number = run.revisions.count() + 1
    defaults = {
        "number": number,
        "commit": f"{next(numbers):x}".ljust(40, "a"),
        "parent": "b" * 40,
        "tree": "c" * 40,
        "message": "Fix add\n",
        "author_name": "ForgeAI",
        "author_email": "noreply@forgeai.invalid",
        "timestamp": number,
        "source": run.repository.source,
        "base": "main",
        "branch": f"forgeai/{run.pk}-fix-add",
        "title": "Fix add",
        "body": "## Summary",
        "summary": "Fix add\n\nIt subtracted.",
        "diff": DIFF,
        "evidence": evidence,
        "verdict": verdict,
        "flags": evidence["flags"],
        "review_verdict": "approve",
        "review_notes": "The change is small and tested.",
    }
    run.revision = Revision.objects.create(run=run, **defaults | fields)
    run.save(update_fields=["revision"])
    return run.revision


def make_reviewable_run(repository, owner, verdict="proven", flags=(), **revision_fields):
    run = make_run(repository, owner, State.AWAITING_PUBLISH_APPROVAL, plan="Change - to + in calc.py.")
    make_revision(run, verdict, flags, **revision_fields)
    return run
