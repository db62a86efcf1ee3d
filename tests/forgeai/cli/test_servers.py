"""`up`, `serve` and `worker`: their refusals, and the last two on their own."""

import socket

import httpx2
import pytest

from forgeai.cli.listening import host_names, listen
from forgeai.cli.serve import check_exposure
from forgeai.config import load_config
from policy import UserError
from tests.support.installation import environment_of, refusal
from tests.support.waiting import free_port, wait_until


@pytest.fixture
def every_address():
    """Bound but not listening, so nothing can connect."""
    with socket.socket() as listener:
        listener.bind(("0.0.0.0", 0))
        yield listener


def test_up_refuses_a_port_in_use_before_it_migrates(fresh):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert f"Port {port} is in use" in refusal(fresh.cli("up", "--port", port))
    assert not (fresh.data_dir / "forgeai.sqlite3").exists()


def test_a_host_that_is_no_name_is_refused():
    with pytest.raises(UserError, match="--host"):
        listen("a" * 70, 0)


def test_the_process_driver_is_refused_beyond_loopback(fresh):
    fresh.environment = {"FORGEAI_SANDBOX_DRIVER": "process"}
    assert "refused with --host 0.0.0.0" in refusal(fresh.cli("up", "--host", "0.0.0.0", "--port", 0))


def test_beyond_loopback_the_working_names_and_the_remedy_are_printed(every_address, capsys):
    check_exposure(load_config({"FORGEAI_ALLOWED_HOSTS": "box.lan"}), every_address, "0.0.0.0")
    warning = capsys.readouterr().err
    assert socket.gethostname().lower() in host_names(every_address, "0.0.0.0")
    assert all(word in warning for word in ("box.lan", socket.gethostname().lower(), "FORGEAI_ALLOWED_HOSTS"))


@pytest.mark.parametrize(
    ("script", "cause"), [("exit 1", "does not run"), ("echo git version 2.9.5", "too old")]
)
def test_up_refuses_an_unusable_git(fresh, tmp_path, script, cause):
    (tmp_path / "git").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "git").chmod(0o755)
    fresh.environment = {"PATH": tmp_path}
    assert cause in refusal(fresh.cli("up", "--port", 0))


@pytest.mark.parametrize("command", ["serve --port 0", "worker"])
def test_an_unmigrated_database_is_refused_with_the_remedy(fresh, command):
    assert "`forgeai migrate`" in refusal(fresh.cli(*command.split()))


def test_a_database_server_that_is_away_is_named_without_its_password(fresh):
    fresh.environment = {"FORGEAI_DATABASE_URL": f"postgresql://me:hunter2hunter2@127.0.0.1:{free_port()}/x"}
    message = refusal(fresh.cli("migrate"))
    assert "FORGEAI_DATABASE_URL" in message
    assert "hunter2" not in message


def test_a_damaged_database_is_named_and_left_alone(fresh):
    fresh.data_dir.mkdir()
    database = fresh.data_dir / "forgeai.sqlite3"
    database.write_text("not a database " * 100)
    assert str(database) in refusal(fresh.cli("migrate"))
    assert database.read_text() == "not a database " * 100


def test_serve_sheds_secrets_and_trusts_no_proxy_header(migrated):
    migrated.environment = {
        "ANTHROPIC_API_KEY": "a-model-key",
        "FORGEAI_GITHUB_TOKEN": "a-forge-token",
        "FORGEAI_LOG_LEVEL": "debug",
        "DJANGO_SETTINGS_MODULE": "another_project.settings",
    }
    migrated.launch("serve", "--port", 0)
    url = migrated.wait_for_output(r"web server is at (\S+)")[1]
    with httpx2.Client(base_url=url, trust_env=False, timeout=30) as client:
        assert client.get("/healthz", headers={"X-Forwarded-For": "203.0.113.9"}).status_code == 200
        assert client.get("/login", headers={"Host": "unknown.example"}).status_code == 400

    environment = environment_of(migrated.process.pid)
    assert "FORGEAI_DATA_DIR" in environment
    assert "a-model-key" not in environment
    assert "a-forge-token" not in environment
    assert migrated.stop() == 0
    assert "path=/healthz" in migrated.output()
    assert "203.0.113.9" not in migrated.output()
    assert "'unknown.example' to FORGEAI_ALLOWED_HOSTS" in migrated.output()


def test_a_worker_ignores_the_current_folder_and_another_projects_celery(migrated, tmp_path):
    for name in ("policy", "runs", "sandbox", "forgeai", "celeryconfig", "kombu"):
        (migrated.working_dir / name).mkdir()
        (migrated.working_dir / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    migrated.environment = {"DOCKER_HOST": f"unix://{tmp_path}/none", "CELERY_CONFIG_MODULE": "celeryconfig"}
    migrated.launch("worker")
    migrated.wait_for_output("worker ready")
    wait_until(lambda: migrated.query("SELECT name FROM core_worker"), "the worker's row")
    assert migrated.stop() == 0


def test_the_exposure_check_allows_the_process_driver_on_loopback_alone(every_address):
    config = load_config({"FORGEAI_SANDBOX_DRIVER": "process"})
    with listen("localhost", 0) as loopback:
        check_exposure(config, loopback, "localhost")
    with pytest.raises(UserError, match="FORGEAI_SANDBOX_DRIVER"):
        check_exposure(config, every_address, "0.0.0.0")
