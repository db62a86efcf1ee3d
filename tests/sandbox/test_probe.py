from contextlib import closing

import docker
import pytest

from policy import UserError
from sandbox import hardening
from sandbox.drivers.docker import DockerDriver
from sandbox.probe import judge
from tests.sandbox.projects import Project
from tests.support.docker import empty_files, image_with

ALL = {
    *("network", "capabilities", "no-new-privileges", "user", "seccomp", "read-only root", "disk"),
    *("host mounts", "memory", "swap", "cpu", "pids", "runtime"),
}
# Written from the kernel's documentation of cgroup v2.
ON_CGROUP_2 = """\
self/status Uid: 65534 65534 65534 65534
self/status CapEff: 0000000000000000
self/status CapBnd: 0000000000000000
self/status NoNewPrivs: 1
self/status Seccomp: 2
self/mounts overlay / overlay ro,relatime 0 0
self/mounts cgroup /sys/fs/cgroup cgroup2 ro,nosuid 0 0
self/mounts tmpfs /tmp tmpfs rw,nosuid,size=12288k,inode64 0 0
self/mounts /dev/sda1 /etc/hosts ext4 ro,relatime 0 0
net/route Iface Destination Gateway
net/if_inet6 00000000000000000000000000000001 01 80 10 80 lo
version Linux version 6.8.0
memory.max 100663296
memory.swap.max 0
cpu.max 75000 100000
pids.max 61
"""


def missing(findings):
    assert {finding.name for finding in findings} == ALL
    assert all(finding.ok or finding.remedy for finding in findings)
    return {finding.name for finding in findings if not finding.ok}


@pytest.mark.parametrize(
    ("old", "new", "faults"),
    [
        ("", "", set()),
        ("memory.max 100663296", "memory.max max", {"memory"}),
        ("memory.swap.max 0", "", {"swap"}),
        ("75000 100000", "max 100000", {"cpu"}),
        ("pids.max 61", "pids.max 4915", {"pids"}),
        ("Seccomp: 2", "Seccomp: 0", {"seccomp"}),
        ("80 lo", "80 eth0", {"network"}),
        (",size=12288k", "", {"disk", "host mounts"}),
        ("/etc/hosts", "/run/secrets", {"host mounts"}),
        (ON_CGROUP_2, "", ALL - {"runtime"}),
    ],
)
def test_each_limit_is_judged_by_itself_on_cgroup_2(old, new, faults):
    assert missing(judge(ON_CGROUP_2.replace(old, new), "")) == faults


def test_gvisor_must_be_seen_when_it_is_asked_for():
    assert missing(judge(ON_CGROUP_2, "runsc")) == {"runtime"}
    assert missing(judge(ON_CGROUP_2 + "dmesg [ 0.000000] Starting gVisor...", "runsc")) == set()


@pytest.mark.docker
def test_limits_that_a_daemon_drops_are_reported(installation, open_sandbox, monkeypatch):
    locked = hardening.container_config

    def loosened(*arguments, **options):
        config = locked(*arguments, **options) | {"User": "0"}
        for name in (
            "CapDrop",
            "SecurityOpt",
            "ReadonlyRootfs",
            "Memory",
            "MemorySwap",
            "NanoCpus",
            "PidsLimit",
        ):
            del config["HostConfig"][name]
        config["HostConfig"]["NetworkMode"] = "bridge"
        return config

    sandbox = open_sandbox(installation)
    assert missing(sandbox.probe()) == set()
    monkeypatch.setattr(hardening, "container_config", loosened)
    assert missing(sandbox.probe()) == ALL - {"seccomp", "runtime"}


@pytest.mark.docker
def test_a_volume_that_an_image_declares_is_capped(installation, open_sandbox):
    with image_with(installation.image, empty_files("data/kept"), Volumes={"/data/": {}}) as image:
        with closing(docker.from_env()) as client:
            assert client.api.inspect_image(image)["Config"]["Volumes"] == {"/data/": {}}
        assert missing(open_sandbox(installation, image=image).probe()) == set()


@pytest.mark.docker
def test_nothing_runs_without_the_runtime_that_is_asked_for(installation, open_sandbox, tmp_path):
    sandbox = open_sandbox(installation, runtime="forgeai-no-such-runtime")
    with pytest.raises(UserError, match="FORGEAI_SANDBOX_RUNTIME"):
        Project(sandbox, tmp_path, {"a": ""}, test="true").measure()
    for finding in (*sandbox.probe(), sandbox.diagnose()[-1]):
        assert not finding.ok and "FORGEAI_SANDBOX_RUNTIME" in finding.detail


@pytest.mark.docker
def test_a_usable_image_is_tried_only_once(installation, open_sandbox, monkeypatch):
    sandbox = open_sandbox(installation)
    first = sandbox.diagnose()
    monkeypatch.delattr(DockerDriver, "run")
    assert sandbox.diagnose() == first and all(finding.ok for finding in first)
