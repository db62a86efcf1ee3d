"""One `kill -9` hits a run at each point of its life. A worker with an empty disk finishes them all."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.faults.conftest import LONG_LEASE, SHORT_LEASE
from tests.faults.gates import ForgeGate
from tests.faults.trials import HELD_TEST, NOTE, REPAIRING_CODER, TEST, WAIT
from tests.support.calculator import FINISH, FIX
from tests.support.docker import networks_of
from tests.support.gitea import GiteaServer
from tests.support.model_server import call, calls

PUBLISHING = ("before_push", "push_unrecorded", "before_pull_request", "pull_request_unrecorded")
COMMANDS = calls(
    NOTE,
    call("read_file", path=".env"),
    call("run_command", command="echo once >> count; echo counted $(cat count)"),
    call("run_command", command=WAIT),
    FIX,
)


@pytest.fixture(scope="module")
def killed(rig):
    gitea = rig.enter_context(ForgeGate(rig.enter_context(GiteaServer(rig.folder / "gitea"))))
    victim, successor = rig.open_cluster(SHORT_LEASE, LONG_LEASE, environment=gitea.environment())
    successor.freeze()
    trials = rig.trials

    sample = rig.admin.post("/sample-run").raise_for_status().json()
    rig.admin.post(f"/runs/{sample['id']}/cancel").raise_for_status()
    publishing = [trials.add(point, gate=gitea).hold_forge(point).start() for point in PUBLISHING]
    working = [
        trials.add("installing", test_command=TEST, install_command=WAIT).start(),
        trials.add("planning").hold_model("planner").start(),
        trials.add("coding").hold_model("coder", 1).start(),
        trials.add("commands", coder=(COMMANDS, FINISH), command_mode="on").start(),
        trials.add("verifying", test_command=HELD_TEST).start(),
        trials.add("repairing", coder=REPAIRING_CODER, test_command=TEST).hold_model("coder", 3).start(),
        trials.add("reviewing").hold_model("reviewer").start(),
    ]
    for trial in working:
        trial.wait_until_held()
    connecting = trials.add("connecting").hold_forge("connecting")
    # These last, since the worker gives up on a silent forge.
    at_forge = [trials.add("fetching").connect().hold_forge("fetching").start()]
    at_forge += [trial.approve().wait_until_held() for trial in publishing[:2]]
    at_forge += [trial.approve() for trial in publishing[2:]]
    for trial in at_forge:
        trial.wait_until_held()
    connected = rig.enter_context(ThreadPoolExecutor(1)).submit(connecting.connect)
    connecting.wait_until_held()
    states = {name: trial.read("state") for name, trial in trials.items() if trial.id}
    disk = list(successor.data_dir.glob("git/*"))

    victim.kill()

    for trial in (*at_forge, connecting):
        trial.hold.drop()
    trials.release_models()
    # While the only other worker is frozen, as good as on another daemon.
    verifying = trials["verifying"]
    left = verifying.containers()
    verifying.until(lambda: all(each["State"] != "running" for each in verifying.containers()))
    successor.thaw()
    return SimpleNamespace(states=states, disk=disk, connected=connected, left=left, sample=sample)


def test_the_kill_met_every_stage_and_the_successor_had_nothing_on_its_disk(killed):
    assert killed.disk == []
    assert killed.states == {
        **dict.fromkeys(("fetching", "installing"), "preparing"),
        **{state: state for state in ("planning", "coding", "verifying", "repairing", "reviewing")},
        "commands": "coding",
        **dict.fromkeys(PUBLISHING, "publishing"),
    }


def test_a_job_that_the_killed_worker_had_taken_is_answered(rig, killed):
    assert killed.connected.result().repository_id


def test_killed_while_fetching(rig, killed):
    rig.trials["fetching"].check_end()


def test_killed_while_installing(rig, killed):
    trial = rig.trials["installing"].wait_until_held(times=2).open_containers()
    trial.check_end()
    assert networks_of(rig.forgeai.installation_keys()[0][0]) == []


@pytest.mark.parametrize(
    ("stage", "in_flight"),
    [("planning", "planner 0"), ("coding", "coder 1"), ("repairing", "coder 3"), ("reviewing", "reviewer 0")],
)
def test_killed_during_a_model_call(rig, killed, stage, in_flight):
    role, turn = in_flight.split()
    rig.trials[stage].check_end(repeated=[(role, int(turn))])


def test_killed_in_mid_turn_no_finished_command_runs_again(rig, killed):
    trial = rig.trials["commands"].wait_until_held(times=2).open_containers()
    trial.check_end()
    assert "".join(trial.events("output")).count("counted once") == 1
    assert len(trial.events("denied")) == 1
    assert rig.admin.get(f"/runs/{trial.id}/diff").text.count("+once") == 1
    told = next(seen.last for seen in rig.model.requests if "counted once" in seen.last)
    assert ("Denied by the rule" in told, "waiting at the gate" in told) == (True, True)


def test_killed_while_verifying_its_containers_end_unaided(rig, killed):
    assert killed.left
    rig.trials["verifying"].wait_until_held(times=2).open_containers().check_end()


@pytest.mark.parametrize("point", PUBLISHING)
def test_killed_while_publishing(rig, killed, point):
    rig.trials[point].check_end()


def test_the_sample_is_one_repository_whichever_worker_makes_it(rig, killed):
    again = rig.admin.post("/sample-run").raise_for_status().json()
    rig.admin.post(f"/runs/{again['id']}/cancel").raise_for_status()
    assert again["repo_id"] == killed.sample["repo_id"]
