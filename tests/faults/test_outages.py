"""Each service goes away in turn, under the same web process and the same worker."""

from contextlib import contextmanager

import pytest
import redis

from tests.faults.conftest import LONG_LEASE
from tests.faults.gates import DockerGate
from tests.faults.trials import HELD_TEST, TEST
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def docker_gate(rig):
    gate = rig.enter_context(DockerGate())
    if not gate.usable:
        pytest.skip("needs a Docker daemon on a unix socket")
    return gate


@pytest.fixture(scope="module", autouse=True)
def worker(rig, docker_gate):
    """No lease runs out here, so a run that goes on has not waited for that."""
    (only,) = rig.open_cluster(LONG_LEASE | {"DOCKER_HOST": docker_gate.url})
    return only


@contextmanager
def messages_piling_up(rig, worker):
    with redis.Redis.from_url(rig.redis.url) as broker:
        worker.freeze()
        try:
            wait_until(
                lambda: broker.info("clients")["blocked_clients"] == 0, "the worker's last read to end"
            )
            yield broker
        finally:
            worker.thaw()


def test_a_task_delivered_twice_is_done_once(rig, worker):
    trial = rig.trials.add("twice").hold_model("coder").connect()
    with messages_piling_up(rig, worker) as broker:
        trial.start()
        messages = broker.lrange("celery", 0, -1)
        assert messages
        broker.lpush("celery", *messages)

    trial.wait_until_held()
    with redis.Redis.from_url(rig.redis.url) as broker:
        broker.lpush("celery", *messages)
        wait_until(lambda: not broker.exists("celery"), "the late copy to be taken")
    trial.hold.release()

    trial.check_end()


def test_redis_is_flushed_with_a_run_in_it(rig, worker):
    trial = rig.trials.add("flushed").connect()
    with messages_piling_up(rig, worker) as broker:
        trial.start()
        assert broker.exists("celery")
        rig.redis.flush()

    trial.check_end()


def test_redis_restarts(rig, worker):
    under_way = rig.trials.add("under-way").hold_model("coder", 1).start().wait_until_held()
    new = rig.trials.add("without-redis").connect()

    rig.redis.stop()
    try:
        new.start()
        under_way.hold.release()
        under_way.approve()
    finally:
        rig.redis.start()

    under_way.check_end()
    new.check_end()
    with redis.Redis.from_url(rig.redis.url) as broker:
        wait_until(lambda: broker.info("clients")["blocked_clients"], "the worker to listen again", 120)


def test_postgresql_restarts(rig, worker):
    coding = rig.trials.add("reply-waits").hold_model("coder", 1).start()
    verifying = rig.trials.add("tests-wait", test_command=HELD_TEST).start()
    publishing = rig.trials.add("record-waits").hold_forge("pull_request_unrecorded").start()
    for trial in (coding, verifying):
        trial.wait_until_held()
    publishing.approve().wait_until_held()

    rig.postgres.stop()
    try:
        coding.hold.release()
        publishing.hold.release()
        for trial in (coding, publishing):
            wait_until(
                lambda trial=trial: worker.said("waiting for the database", trial.id), worker.output, 120
            )
        meanwhile = rig.admin.get("/runs")
    finally:
        rig.postgres.start()

    wait_until(lambda: rig.admin.get("/runs").is_success, "the web process to recover", 120)
    assert verifying.read("lost_workers") == 0
    verifying.until(lambda: verifying.open_containers().read("state") == "awaiting_publish_approval")
    for trial in (coding, verifying, publishing):
        trial.check_end()
    assert meanwhile.status_code == 503
    assert "database" in meanwhile.json()["detail"]


def test_docker_is_away(rig, docker_gate):
    cut_off = rig.trials.add("cut-off", test_command=HELD_TEST).start().wait_until_held()
    docker_gate.away = True
    try:
        docker_gate.cut()
        late = rig.trials.add("no-docker", test_command=TEST).start()
        reasons = [trial.wait_for_pause() for trial in (cut_off, late)]
        assert cut_off.containers()
    finally:
        docker_gate.away = False

    assert all("Docker does not answer" in reason for reason in reasons)
    cut_off.wait_until_held(times=2).open_containers().check_end()
    late.check_end()


def test_a_line_to_docker_that_breaks_for_a_moment_is_not_the_end_of_a_test(rig, docker_gate):
    trial = rig.trials.add("blip", test_command=HELD_TEST).start().wait_until_held()

    docker_gate.cut()

    trial.wait_until_held(times=2).open_containers().check_end()


def test_the_model_is_away(rig):
    trial = rig.trials.add("no-model").hold_model("coder").start().wait_until_held()
    trial.model_is_away = True
    trial.hold.release()

    assert "tries again by itself" in trial.wait_for_pause()

    trial.model_is_away = False
    trial.check_end()


def test_the_forge_is_away(rig):
    fetching = rig.trials.add("no-fetch").connect()
    pushing = rig.trials.add("no-push").hold_forge("before_push").start()
    opening = rig.trials.add("no-pull").hold_forge("before_pull_request").start()
    for trial in [pushing.approve(), opening.approve()]:
        trial.wait_until_held()

    rig.github.away = True
    try:
        pushing.hold.drop()
        opening.hold.drop()
        reasons = [trial.wait_for_pause() for trial in (fetching.start(), pushing, opening)]
    finally:
        rig.github.away = False

    assert all("tries again by itself" in reason for reason in reasons)
    for trial in (fetching, pushing, opening):
        trial.check_end()
