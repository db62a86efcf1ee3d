import re

import pytest

from tests.support.docker import sandbox_image
from tests.support.installation import free_port
from tests.support.loopback_server import CannedServer
from tests.support.model_server import ModelServer, say


def report(done):
    assert "Traceback" not in done.stderr, done.stderr
    lines = re.findall(r"^(ok|FAULT) +(.+?)  +(.*)$", done.stdout, re.MULTILINE)
    return {name.lower(): (status, text) for status, name, text in lines}


@pytest.fixture
def model():
    with ModelServer(lambda seen: say("Yes.")) as server:
        yield server


@pytest.mark.docker
def test_a_sound_set_up_passes_before_its_first_start_and_with_no_forge(fresh, model, tmp_path):
    sandbox_image()
    fresh.environment = {**model.environment(), "FORGEAI_LOCAL_REPO_ROOTS": tmp_path}
    done = fresh.cli("doctor")
    statuses = {name: status for name, (status, _) in report(done).items()}
    assert statuses == dict.fromkeys(
        ["git", "database", "docker", "image", "model", "forge", "local root"], "ok"
    )
    assert (done.returncode, len(model.requests)) == (0, 1)
    assert fresh.query("SELECT name FROM sqlite_master") == []


def test_each_fault_has_its_remedy_and_no_secret_is_printed(fresh, model, tmp_path):
    secret = "wrong-s3cret-value"
    with CannedServer(401, {"message": f"bad token {secret}"}) as forge:
        fresh.environment = {
            **model.environment(),
            "ANTHROPIC_API_KEY": secret,
            "FORGEAI_FORGEJO_URL": forge.url,
            "FORGEAI_FORGEJO_TOKEN": secret,
            "FORGEAI_DATABASE_URL": f"postgresql://me:{secret}@127.0.0.1:{free_port()}/forgeai",
            "FORGEAI_REDIS_URL": f"redis://:{secret}@127.0.0.1:{free_port()}/0",
            "FORGEAI_LOCAL_REPO_ROOTS": tmp_path / secret,
            "DOCKER_HOST": f"unix://{tmp_path}/none",
            "PATH": tmp_path,
        }
        done = fresh.cli("doctor")
    remedies = {
        "git": "Install git",
        "database": "FORGEAI_DATABASE_URL",
        "redis": "FORGEAI_REDIS_URL",
        "docker": "DOCKER_HOST",
        "model": "ANTHROPIC_API_KEY",
        "forgejo": "FORGEAI_FORGEJO_TOKEN",
        "local root": "FORGEAI_LOCAL_REPO_ROOTS",
    }
    found = {name: (status, remedies[name] in text) for name, (status, text) in report(done).items()}
    assert found == dict.fromkeys(remedies, ("FAULT", True)), done.stdout
    assert done.returncode == 1
    assert secret not in done.stdout + done.stderr


def test_no_model_and_no_sandbox_are_faults_and_a_good_token_is_not(fresh):
    with CannedServer(200, {"login": "forge-bot"}) as forge:
        fresh.environment = {
            "FORGEAI_SANDBOX_DRIVER": "process",
            "FORGEAI_FORGEJO_URL": forge.url,
            "FORGEAI_FORGEJO_TOKEN": "a-good-token",
        }
        found = report(fresh.cli("doctor"))
    assert found["forgejo"] == ("ok", f"{forge.url} knows the token as forge-bot.")
    assert found["model"][0] == found["sandbox"][0] == "FAULT"
    assert "ANTHROPIC_API_KEY" in found["model"][1]


@pytest.mark.docker
def test_the_sandboxs_limits_are_listed_or_its_fault_is(fresh):
    sandbox_image()
    done = fresh.cli("doctor", "--sandbox")
    assert (done.returncode, done.stdout.count("In force")) == (0, 13)
    fresh.environment = {"FORGEAI_SANDBOX_RUNTIME": "forgeai-no-such-runtime"}
    done = fresh.cli("doctor", "--sandbox")
    assert done.returncode == 1 and "FORGEAI_SANDBOX_RUNTIME" in report(done)["sandbox"][1]
