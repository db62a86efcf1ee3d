"""What compose.yaml, deploy/init and the systemd units promise, without starting anything."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from forgeai.config import WORKER_ONLY_VARIABLES
from tests.support.shared import CHECKOUT

TEXT = (CHECKOUT / "compose.yaml").read_text()
COMPOSE = yaml.safe_load(TEXT)
SERVICES = COMPOSE["services"]
UNITS = {path.name: path.read_text() for path in (CHECKOUT / "deploy/systemd").glob("*.service")}


def services_with(text):
    return {name for name, service in SERVICES.items() if text in str(service)}


def test_only_the_worker_has_keys_and_docker():
    assert services_with("worker.env") == services_with("docker.sock") == {"worker"}
    given = [name for service in SERVICES.values() for name in service["environment"]]
    given += re.findall(r"(\w+)=", (CHECKOUT / "deploy/shared.env.example").read_text())
    assert [name for name in given if name in WORKER_ONLY_VARIABLES] == []


def test_workers_can_be_scaled_and_share_no_disk():
    assert not {"container_name", "hostname", "ports"} & SERVICES["worker"].keys()
    assert [volume for volume in SERVICES["worker"]["volumes"] if "docker.sock" not in volume] == ["/data"]


def test_only_the_web_server_is_reachable_and_only_on_loopback():
    ports = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert ports == {"web": ["127.0.0.1:${FORGEAI_PORT:-8000}:8000"]}
    assert COMPOSE["networks"]["data"] == {"internal": True}
    assert {*SERVICES["postgres"]["networks"], *SERVICES["redis"]["networks"]} == {"data"}


@pytest.mark.parametrize("name", SERVICES)
def test_each_container_is_locked(name):
    service = SERVICES[name]
    assert (service["read_only"], service["cap_drop"]) == (True, ["ALL"])
    assert service["security_opt"] == ["no-new-privileges:true"]
    assert not {"privileged", "cap_add", "network_mode", "pid"} & service.keys()
    assert service["restart"] == ("no" if name == "migrate" else "unless-stopped")


def test_no_secret_has_a_default_and_init_makes_each_once(tmp_path, monkeypatch):
    uses = re.findall(r"\$\{(\w*(?:PASSWORD|KEY))(..)", TEXT)
    assert {operator for _, operator in uses} == {":?"}

    shutil.copytree(CHECKOUT / "deploy", tmp_path / "deploy")
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.bind("docker.sock")

    def init(socket_name):
        environment = {**os.environ, "DOCKER_HOST": f"unix://{tmp_path / socket_name}"}
        return subprocess.run(["deploy/init"], env=environment, capture_output=True, text=True)

    assert "no Docker socket" in init("missing.sock").stderr
    assert not Path(".env").exists()
    assert init("docker.sock").returncode == 0
    written = Path(".env").read_text()
    values = dict(re.findall(r"^(\w+)=(.+)", written, re.M))
    assert set(re.findall(r"\$\{(\w+):\?", TEXT)) <= values.keys()
    assert len({values[name] for name, _ in uses if re.fullmatch("[0-9a-f]{64}", values[name])}) == 4
    assert {Path(name).stat().st_mode & 0o777 for name in (".env", "shared.env", "worker.env")} == {0o600}
    assert init("docker.sock").returncode == 0
    assert Path(".env").read_text() == written


def test_only_the_workers_unit_has_keys_and_docker():
    for text in ("worker.env", "SupplementaryGroups=docker", "User=forgeai-worker"):
        assert [name for name, unit in UNITS.items() if text in unit] == ["forgeai-worker.service"]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_finds_no_fault_in_the_units(tmp_path):
    for name, unit in UNITS.items():
        (tmp_path / name).write_text(unit.replace("/opt/forgeai/.venv/bin", str(Path(sys.executable).parent)))
    done = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [line for line in done.stderr.splitlines() if "forgeai-" in line] == []
