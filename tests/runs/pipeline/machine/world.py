"""A team, a remote and workers that can be interrupted wherever they write or call out."""

from collections import Counter
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from django.db import transaction
from hypothesis import note

from forgeai.accounts.models import User
from runs.audit.models import AuditEntry
from runs.core import actions
from runs.core.models import Amendment, Revision, Run
from runs.pipeline import services
from runs.pipeline.leases import Lease, keeper
from runs.pipeline.runner import advance_run
from sandbox.workspace import GitStore
from tests.runs.pipeline.machine.forge import FolderForge
from tests.runs.pipeline.machine.ledger import Person, Record, Rules
from tests.support import calculator
from tests.support.model_server import call
from tests.support.repositories import commit_files, git
from tests.support.runs import make_user

ROLES = {"ann": "approver", "bob": "approver", "cy": "admin", "olga": "operator", "vic": "viewer"}


class Death(BaseException):
    """Passes every `except Exception`, so the worker records nothing, as after kill -9."""


@dataclass
class Shift:
    """One call of `advance_run`. `mishaps` says what happens at a point, such as ("before write", 2)."""

    mishaps: dict
    read_only_paths: tuple
    passed: Counter = field(default_factory=Counter)
    # No database can hold a remote back, so a worker's last transaction is what its push is judged by.
    approved_at_last_write: set = field(default_factory=set)


def write_another_version(seen):
    edit = call("write_file", path="calc.py", content=f"{calculator.CODE}# Version {seen.turn}\n")
    return calculator.FINISH if seen.turn % 2 else edit


class World:
    def __init__(self, workshop, monkeypatch):
        self.admin = workshop.actor
        self.repository = workshop.connect({"calc.py": calculator.CODE})
        workshop.model.script = calculator.script([write_another_version])
        self.remote = workshop.remote
        self.base = self.head = git(self.remote, "rev-parse", "main").strip()
        self.forge = FolderForge(self.remote)
        self.counts = Counter()
        self.shifts = []
        self.people, self.rules = {}, Rules()
        for name, role in ROLES.items():
            make_user(name, role, self.repository)
        monkeypatch.setattr(services, "forge_for", lambda repository: self.forge)
        # A frozen worker's watching thread is frozen too: only the checks on its way may stop it.
        monkeypatch.setattr(keeper, "keeping", lambda lease: nullcontext())
        monkeypatch.setattr(services.shared_sandbox(), "remove_leftovers", lambda *run, **options: None)
        self.watch_workers(monkeypatch)

    @contextmanager
    def rewinding(self):
        """Most histories begin at one change that awaits approval, since making one is slow."""
        self.offered = self.start_run("ann")
        self.work()
        with transaction.atomic():
            self.beginning = transaction.savepoint()
            yield
            transaction.set_rollback(True)

    def rewind(self):
        transaction.set_rollback(False)
        self.counts["rebases"] += AuditEntry.objects.filter(action="run.rebased").count()
        transaction.savepoint_rollback(self.beginning)
        for ref in set(git(self.remote, "for-each-ref", "--format=%(refname)").split()) - {"refs/heads/main"}:
            git(self.remote, "update-ref", "-d", ref)
        git(self.remote, "update-ref", "refs/heads/main", self.base)
        self.head = self.base
        self.forge.forget_pulls()
        self.people, self.rules = {name: Person(role) for name, role in ROLES.items()}, Rules()
        self.follow(self.offered)
        self.counts["histories"] += 1

    def move_base(self, files):
        self.head = commit_files(self.remote, files)

    def start_run(self, owner, **options):
        run = actions.start_run(self.repository.pk, "Fix add", actor=self.actor(owner), **options)
        self.follow(run)
        return run

    def follow(self, run):
        self.run_id, self.record = run.pk, Record(run.owner.username)
        # What was rightly on its way to the remote when a worker called out.
        self.cleared_commits, self.cleared_pulls = set(), set()

    @property
    def run(self):
        return Run.objects.select_related("revision").get(pk=self.run_id)

    def actor(self, name):
        return User.objects.get(username=name).as_actor()

    def branches(self):
        listing = git(self.remote, "for-each-ref", "--format=%(refname:short) %(objectname)", "refs/heads")
        return dict(line.split() for line in listing.splitlines())

    def tell(self, text):
        """Hypothesis prints these lines when it finds a fault."""
        note("    " * len(self.shifts) + text)

    def approved(self):
        edits = Amendment.objects.filter(run=self.run_id, status="applied").exclude(kind="text")
        self.record.editors = set(edits.values_list("author__username", flat=True))
        return self.record.approved(self.people, self.rules)

    def work(self, mishaps=None):
        self.shifts.append(Shift(mishaps or {}, self.rules.read_only_paths))
        try:
            advance_run(self.run_id)
        except Death:
            self.counts["deaths"] += 1
        finally:
            self.shifts.pop()
        if not self.shifts:
            self.judge_remote()

    def reach(self, point):
        shift = self.shifts[-1]
        shift.passed[point] += 1
        if mishap := shift.mishaps.get((point, shift.passed[point])):
            self.counts[f"mishaps {point}"] += 1
            mishap()

    def watch_workers(self, monkeypatch):
        writing, push, ensure_draft = Lease.writing, GitStore.push, self.forge.ensure_draft

        @contextmanager
        def watched_writing(lease, *more, **options):
            self.reach("before write")
            with writing(lease, *more, **options) as run:
                if run.state == "publishing":
                    self.shifts[-1].approved_at_last_write = self.approved()
                yield run
            self.reach("after write")

        def watched_push(store, remote, commit, branch, *more, **options):
            shift = self.shifts[-1]
            is_approved = commit in self.approved() | shift.approved_at_last_write
            is_cleared = is_approved and self.record.still_wants(commit) and not shift.read_only_paths
            self.reach("before push")
            # Only now: a call that failed on its way clears nothing for another worker.
            if is_cleared:
                self.cleared_commits.add(commit)
            push(store, remote, commit, branch, *more, **options)
            self.counts["pushes"] += 1
            self.reach("after push")

        def watched_draft(**draft):
            is_cleared = not self.record.stopped
            self.reach("before pull request")
            if is_cleared:
                self.cleared_pulls.add(draft["branch"])
            pull = ensure_draft(**draft)
            self.reach("after pull request")
            return pull

        monkeypatch.setattr(Lease, "writing", watched_writing)
        monkeypatch.setattr(GitStore, "push", watched_push)
        monkeypatch.setattr(self.forge, "ensure_draft", watched_draft)

    def judge_remote(self):
        branches, pulls = self.branches(), self.forge.hosted.pulls
        assert branches.pop("main") == self.head
        if branches:
            arrived = set(git(self.remote, "rev-list", "--all", f"^{self.head}").split())
            assert arrived <= self.cleared_commits, "a commit went out that was not approved, or no longer"
        for branch, commit in branches.items():
            assert "<<<<<<<" not in git(self.remote, "show", f"{commit}:calc.py"), "a conflict went out"
            assert Revision.objects.get(commit=commit).branch == branch
        assert len(pulls) <= 1, "a second pull request was opened"
        for pull in pulls:
            revision = Revision.objects.get(commit=pull["head"]["sha"])
            assert pull["head"]["ref"] in self.cleared_pulls, "a pull request followed a cancel or reject"
            assert (pull["draft"], pull["title"], pull["base"]["ref"]) == (
                True,
                revision.title,
                revision.base,
            )
            assert revision.editable_text.splitlines()[-1] in pull["body"]
        if (run := self.run).state == "completed" and run.revision:
            assert (list(branches.values()), len(pulls)) == ([run.revision.commit], 1)
