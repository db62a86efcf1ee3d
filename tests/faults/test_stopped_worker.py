"""A worker is frozen until another has its runs, and wakes. Then that other one gets SIGTERM."""

import pytest

from tests.faults.conftest import LONG_LEASE, SHORT_LEASE
from tests.faults.trials import HELD_TEST
from tests.support.calculator import CODE
from tests.support.repositories import make_repository
from tests.support.waiting import wait_until

PUBLISHING = ("before_push", "before_pull_request", "pull_request_unrecorded")


@pytest.fixture(scope="module")
def workers(rig):
    return rig.open_cluster(SHORT_LEASE, LONG_LEASE, environment={"FORGEAI_LOCAL_REPO_ROOTS": rig.folder})


@pytest.fixture(scope="module")
def woken(rig, workers):
    """The sleeper's requests arrive after the other worker has done the same work."""
    sleeper, other = workers
    other.freeze()
    trials = rig.trials
    publishing = [trials.add(point).hold_forge(point).start() for point in PUBLISHING]
    coding = trials.add("coding").hold_model("coder").start()
    verifying = trials.add("verifying", test_command=HELD_TEST).start()
    for trial in (coding, verifying):
        trial.wait_until_held()
    for trial in [each.approve() for each in publishing]:
        trial.wait_until_held()

    sleeper.freeze()
    other.thaw()
    for trial in publishing:
        trial.wait_for("completed")
    coding.wait_for("awaiting_publish_approval")
    verifying.wait_until_held(times=2)
    assert verifying.read("lost_workers") == 1
    timelines = {trial.name: timeline(trial) for trial in (*publishing, coding)}

    for trial in (*publishing, coding):
        trial.hold.release()
    sleeper.thaw()
    for trial in trials.values():
        trial.until(lambda trial=trial: sleeper.said("let go of the run", trial.id))
    return timelines


def timeline(trial):
    return trial.admin.get(f"/runs/{trial.id}/events").json()["items"]


def test_a_frozen_worker_writes_nothing_once_it_wakes(rig, woken):
    assert {name: timeline(rig.trials[name]) for name in woken} == woken
    rig.trials["coding"].check_end(repeated=[("coder", 0)])


def test_a_frozen_worker_spoils_no_evidence_and_does_not_count_as_dead(rig, woken):
    trial = rig.trials["verifying"]
    assert (trial.read("state"), trial.read("lost_workers")) == ("verifying", 0)
    trial.open_containers().check_end()


@pytest.mark.parametrize("point", PUBLISHING)
def test_a_worker_frozen_in_publishing_adds_no_pull_request(rig, woken, point):
    rig.trials[point].check_end()


def test_a_run_waits_for_a_worker_that_has_its_local_repository(rig, workers):
    folder = rig.folder.resolve() / "local"
    make_repository(folder, {"calc.py": CODE})
    trial = rig.trials.add("local")
    trial.source = str(folder)
    trial.connect()
    elsewhere = folder.rename(rig.folder / "elsewhere")

    assert "Mount a local repository at the same path on every worker" in trial.start().wait_for_pause()

    elsewhere.rename(folder)
    trial.wait_for("awaiting_publish_approval")


@pytest.fixture(scope="module")
def terminated(rig, workers):
    """Its leases would last for longer than any test waits."""
    successor, leaver = workers
    successor.freeze()
    trials = rig.trials
    held = [
        trials.add("term-coding").hold_model("coder", 1).start(),
        trials.add("term-verifying", test_command=HELD_TEST).start(),
    ]
    for trial in held:
        trial.wait_until_held()
    pushing = trials.add("term-pushing").hold_forge("before_push").start().approve().wait_until_held()

    leaver.process.terminate()

    # The push is still held, and git waits for it for two minutes.
    wait_until(lambda: not any(trial.read("lease") for trial in (*held, pushing)), "the hand-over", 100)
    assert pushing.read("state") == "publishing"
    pushing.hold.drop()
    status = leaver.process.wait(120)
    left = rig.forgeai.containers()
    trials.release_models()
    successor.thaw()
    return status, left


def test_sigterm_ends_a_worker_cleanly_and_leaves_no_container(terminated):
    assert terminated == (0, [])


def test_sigterm_hands_over_a_model_call(rig, terminated):
    rig.trials["term-coding"].check_end(repeated=[("coder", 1)])


def test_sigterm_hands_over_a_test_run(rig, terminated):
    rig.trials["term-verifying"].wait_until_held(times=2).open_containers().check_end()


def test_sigterm_hands_over_a_push_that_hangs(rig, terminated):
    rig.trials["term-pushing"].check_end()
