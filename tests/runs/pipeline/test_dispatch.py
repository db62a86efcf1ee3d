"""Who is served when. The threads, leases and rows are real; a run's work is to wait until it is let go."""

import threading
from collections import defaultdict
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from runs.core import actions
from runs.core.models import Job, Run
from runs.pipeline import dispatch
from runs.pipeline.dispatch import Dispatcher
from runs.pipeline.leases import Lease, keeper
from tests.support.runs import make_connected_repository, make_run, make_user
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql


class Worker:
    def __init__(self, threads, **options):
        self.leases, self.answered = {}, []
        self.dispatcher = Dispatcher(threads, self.advance, self.answer, **options)
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self.dispatcher.serve, args=(self.stopping,))

    def advance(self, run_id):
        if lease := Lease.claim(run_id):
            with keeper.keeping(lease):
                self.leases[run_id] = lease
                while not (lease.stopped.wait(0.01) or self.stopping.is_set()):
                    pass

    def answer(self, job_id):
        Job.objects.filter(pk=job_id).update(status=Job.Status.ANSWERED)
        self.answered.append(job_id)

    def round(self):
        """The runs that one round starts."""
        before = set(self.leases)
        self.dispatcher.dispatch()
        lanes = (self.dispatcher.runs, self.dispatcher.publishing)
        wait_until(lambda: all(set(lane.busy) <= set(self.leases) for lane in lanes), "the claims")
        return set(self.leases) - before

    def finish(self, run_id, state="completed"):
        Run.objects.filter(pk=run_id).update(state=state, lease="", lease_expires_at=None)
        self.leases[run_id].stopped.set()
        wait_until(lambda: run_id not in self.dispatcher.runs.busy, "the thread to be free")


@pytest.fixture
def worker(transactional_db):
    made = []
    yield lambda *arguments, **options: made.append(Worker(*arguments, **options)) or made[-1]
    for each in made:
        each.stopping.set()
        each.dispatcher.wake()
        if each.thread.is_alive():
            each.thread.join()
        each.dispatcher.serve(each.stopping)
    connection.close()


@pytest.fixture
def admin(transactional_db):
    return make_user("admin", "admin")


@pytest.fixture
def queue(admin):
    repositories = defaultdict(make_connected_repository)
    return lambda name, count=1, **fields: [
        make_run(repositories[name], admin, **fields).pk for _ in range(count)
    ]


def test_a_hundred_runs_of_one_repository_do_not_starve_the_one_run_of_another(worker, queue):
    many, busy = queue("big", 100), worker(3)
    assert busy.round() == set(many[:3])
    [single] = queue("small")
    assert busy.round() == set()
    busy.finish(many[0])
    assert busy.round() == {single}
    busy.finish(single)
    assert busy.round() == {many[3]}


def test_with_more_repositories_than_threads_each_has_its_turn(worker, queue):
    queues, only = [queue(name, 2) for name in "abc"], worker(1)
    order = []
    for _ in range(6):
        [started] = only.round()
        order.append(started)
        only.finish(started)
    assert order == [runs[position] for position in range(2) for runs in queues]


def test_the_runs_that_other_workers_hold_count_towards_a_repositorys_share(worker, queue):
    queue("big", 3)
    worker(2).round()
    [single] = queue("small")
    assert worker(1).round() == {single}


def test_a_publish_a_job_and_a_cancel_do_not_wait_for_a_thread(worker, queue, admin):
    long_runs, full = queue("big", 3), worker(2)
    full.round()
    [approved] = queue("big", state="publishing")
    job = Job.objects.create(kind=Job.Kind.CREATE_SAMPLE)

    assert full.round() == {approved}
    wait_until(lambda: full.answered == [job.pk], "the answer")
    actions.cancel(long_runs[0], actor=admin.as_actor())
    wait_until(full.leases[long_runs[0]].stopped.is_set, "the cancel to be seen")
    assert not full.leases[long_runs[1]].stopped.is_set()


def test_an_idle_worker_takes_a_run_whose_message_went_to_a_busy_one(worker, queue):
    queue("big")
    busy, idle = worker(1), worker(1)
    busy.round()
    looked = threading.Event()
    idle.dispatcher.is_crowded = lambda: bool(looked.set())
    busy.thread.start()
    idle.thread.start()
    assert looked.wait(60)
    for _ in range(2):
        [late] = queue("big")
        busy.dispatcher.wake(late)
        wait_until(lambda late=late: late in idle.leases, "the idle worker to take it")
        Run.objects.filter(pk=late).update(state="completed", lease="")


def test_a_worker_short_of_sandbox_slots_leaves_a_new_run_to_the_others_at_first(worker, queue, monkeypatch):
    monkeypatch.setattr(dispatch, "FIRST_REFUSAL", timedelta(hours=1))
    queue("big")
    [old] = queue("big", state_since=timezone.now() - timedelta(hours=2))
    assert worker(5, is_crowded=lambda: True).round() == {old}


def test_a_run_that_cannot_be_claimed_does_not_hold_up_the_next(worker, queue, monkeypatch):
    monkeypatch.setattr(dispatch, "POLL_SECONDS", 3600)
    (locked, following), only = queue("big", 2), worker(1)
    only.dispatcher.runs.work = lambda run_id: run_id == locked or only.advance(run_id)
    assert only.round() == set()
    assert only.round() == {following}


def test_a_run_that_waits_for_a_person_takes_no_thread_and_a_lost_workers_run_does(worker, queue):
    for state in ("awaiting_plan_approval", "awaiting_publish_approval", "awaiting_input", "paused"):
        queue("big", state=state)
    hour = timedelta(hours=1)
    queue("big", state="coding", lease="alive", lease_expires_at=timezone.now() + hour)
    [lost] = queue("big", state="coding", lease="dead", lease_expires_at=timezone.now() - hour)
    assert worker(1).round() == {lost}
