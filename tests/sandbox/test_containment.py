"""The limits, as seen from inside real containers."""

import base64
import json
import os
import tracemalloc
from textwrap import dedent

import pytest

from sandbox import Ending
from tests.sandbox.projects import SECRET, Project, outcomes
from tests.support.docker import containers_of
from tests.support.repositories import Executable, Symlink
from tests.support.waiting import wait_until

pytestmark = pytest.mark.docker

LOOK_AROUND = """
    import getpass, json, os, pwd, socket

    def first(*names):
        paths = ["/sys/fs/cgroup/" + name for name in names]
        return next((open(path).read().split() for path in paths if os.path.exists(path)), None)

    status = dict(line.split(":", 1) for line in open("/proc/self/status"))
    mounts = [line.split() for line in open("/proc/mounts")]
    writable = [mount for mount in mounts if "rw" in mount[3].split(",")]
    print(json.dumps({
        "uid": os.getuid(),
        "names": [getpass.getuser(), pwd.getpwuid(os.getuid()).pw_name],
        "capabilities": int(status["CapBnd"], 16),
        "no_new_privileges": status["NoNewPrivs"].strip(),
        "interfaces": [name for _, name in socket.if_nameindex()],
        "routes": len(open("/proc/net/route").readlines()[1:]),
        "writable": {m[1]: m[2] for m in writable if not m[1].startswith(("/proc", "/dev", "/sys"))},
        "memory": first("memory.max", "memory/memory.limit_in_bytes"),
        "swap": first("memory.swap.max", "memory/memory.memsw.limit_in_bytes"),
        "pids": first("pids.max", "pids/pids.max"),
        "cpu": first("cpu.max", "cpu/cpu.cfs_quota_us"),
        "variables": dict(os.environ),
    }))
"""
LOOK = {"look": Executable("#!/usr/bin/env python3" + dedent(LOOK_AROUND))}
SCRATCH = {"/forgeai/work": "tmpfs", "/tmp": "tmpfs", "/var/tmp": "tmpfs"}


def look(project, **settings):
    result = project(LOOK, test="./look", **settings).measure()
    return json.loads(result.output)


def test_tests_run_in_a_locked_container(project, monkeypatch):
    monkeypatch.setenv("A_HOST_VARIABLE", "from-the-host")
    seen = look(project, install="true", memory_mb=200, pids=77, cpus=0.5)
    assert seen["uid"] != 0
    assert seen["names"] == ["nobody", "nobody"]
    assert seen["capabilities"] == 0
    assert seen["no_new_privileges"] == "1"
    assert seen["routes"] == 0 and "eth0" not in seen["interfaces"]
    assert seen["writable"] == SCRATCH
    assert seen["memory"] == [str(200 * 2**20)]
    assert seen["swap"] in (["0"], seen["memory"])
    assert seen["pids"] == ["77"]
    assert seen["cpu"][0] == "50000"
    assert "A_HOST_VARIABLE" not in seen["variables"]
    assert "SSL_CERT_FILE" not in seen["variables"]


def test_more_cpus_than_the_daemon_has_are_clamped(project):
    assert 0 < int(look(project, cpus=1000)["cpu"][0]) < 1000 * 100_000


@pytest.mark.parametrize("network", [True, False])
def test_an_install_is_as_locked_but_for_its_network_and_store(installation, open_sandbox, tmp_path, network):
    sandbox = open_sandbox(installation, install_network=network)
    install = "./look > ~/seen"
    result = Project(sandbox, tmp_path, LOOK, install=install, test="cat ~/seen").measure()
    seen = json.loads(result.output)
    assert seen["uid"] != 0 and seen["capabilities"] == 0 and seen["no_new_privileges"] == "1"
    assert set(seen["writable"]) == {*SCRATCH, "/forgeai/store"}
    assert ("eth0" in seen["interfaces"]) == network


def test_v4_an_endless_run_is_killed_at_the_time_limit(project):
    result = project({"a": ""}, test="echo begun; trap '' TERM; sleep 60", seconds=5).measure()
    assert (result.ending, result.exit_code, result.output) == (Ending.TIME_LIMIT, None, "begun\n")
    assert list(outcomes(result).values()) == ["failed"]
    assert "The run reached the time limit of 5 seconds." in result.notes


@pytest.mark.parametrize(
    ("command", "limits", "ending"),
    [
        ("head -c 400m /dev/zero | tail", {"memory_mb": 64}, Ending.MEMORY_LIMIT),
        ("for i in $(seq 60); do sleep 20 & done", {"pids": 20}, Ending.PROCESS_LIMIT),
        ("head -c 20m /dev/zero > /tmp/big", {"disk_mb": 4}, Ending.DISK_LIMIT),
        ("head -c 20m /dev/zero > big", {"disk_mb": 4}, Ending.DISK_LIMIT),
        ("kill -9 $$", {}, Ending.EXITED),
    ],
)
def test_v4_the_limit_that_ended_a_run_is_named(project, command, limits, ending):
    result = project({"a": ""}, test=command, **limits).measure()
    assert result.ending is ending
    assert list(outcomes(result).values()) == ["failed"]


def test_v4_a_fork_bomb_is_held_at_the_process_limit(project):
    # The children stay, so that the first process itself must meet the limit.
    bomb = "#!/usr/bin/env python3\nimport os, time\nfor _ in range(20):\n    os.fork() or time.sleep(20)\n"
    result = project({"bomb": Executable(bomb)}, test="./bomb", pids=16, seconds=60).measure()
    assert result.ending is Ending.PROCESS_LIMIT


def test_a_tree_larger_than_the_disk_limit_is_not_tested(project):
    result = project({"big": os.urandom(3 * 2**20)}, test="true", disk_mb=1).measure()
    assert (result.ending, result.cases) == (Ending.DISK_LIMIT, {})
    assert result.report_problem


def test_v5_ordinary_things_work_and_nothing_stays(installation, open_sandbox, tmp_path):
    script = """
        set -e
        touch ~/a /dev/shm/a /var/tmp/a here
        cp /bin/true /tmp/program && /tmp/program
        whoami
        python3 -c 'from socket import *
        server = create_server(("localhost", 0)); create_connection(server.getsockname())'
        (sleep 0.1 &); sleep 0.4
        if grep -s '^State:.Z' /proc/[0-9]*/status; then exit 1; fi
        sleep 60 &
    """
    ordinary = Project(open_sandbox(installation), tmp_path, {"check": script}, test="sh check")
    with ordinary.box:
        assert ordinary.measure().exit_code == 0
    wait_until(lambda: not containers_of(installation.installation))


def test_v4_a_flood_of_output_is_bounded_everywhere(project):
    flood = "echo first; yes 0123456789012345678901234567890123456789 | head -c 50m; echo last"
    loud, chunks = project({"a": ""}, test=flood, output_bytes=4096), []
    loud.installs()
    tracemalloc.start()
    try:
        result = loud.measure(on_output=chunks.append)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert result.output.startswith("first\n") and result.output.endswith("last\n")
    assert "bytes of output left out" in result.output
    assert len(result.output) <= 4096 and 0 < len("".join(chunks)) <= 2 * 4096
    assert peak < 3 * 2**20


def test_p3_a_secret_is_redacted_when_split_or_encoded(project):
    script = f"""
        printf 'a {SECRET[:9]}'; sleep 0.6; printf '{SECRET[9:]} b\\n'
        echo {base64.b64encode(SECRET.encode()).decode()}
        printf 'nul\\0 \\377\\n'
    """
    chunks = []
    result = project({"leak": script}, test="sh leak").measure(on_output=chunks.append)
    assert "".join(chunks) == result.output
    assert result.output.startswith("a [REDACTED] b\n[REDACTED]")
    assert result.output.endswith("nul \ufffd\n")


def test_f7_odd_names_arrive_as_they_are(offline_project):
    names = ["with space", "café", "-dash", "st*r", "co:lon", "Case", "case", "a'b\"$(c)", "d/" + "x" * 200]
    files = {name: name for name in names} | {"run": Executable("#!/bin/sh\ngrep -r . --exclude=run .\n")}
    result = offline_project(files, install="true", test="./run").measure()
    assert sorted(result.output.splitlines()) == sorted(f"./{name}:{name}" for name in names)


def test_f8_secret_files_reach_neither_the_install_nor_the_tests(offline_project):
    hidden = {".env": "hush-hush", "sub/.env.local": "hush-hush", ".ENV": "hush-hush"}
    files = hidden | {".env.example": "example", "link": Symlink(".env")}
    show = "cat .env .ENV sub/.env.local link .env.example"
    commands = {"install": f"{show} > ~/seen; echo >> ~/seen", "test": f"cat ~/seen; {show}"}
    result = offline_project(files, **commands).measure()
    assert "hush" not in result.output and result.output.count("example") == 2
    assert set(result.withheld) >= set(hidden)


def test_r2_files_arrive_as_stored_whatever_their_attributes(project):
    files = {
        ".gitattributes": "ignored export-ignore\nversion export-subst\n* text eol=crlf\n",
        "ignored": "here\n",
        "version": "$Format:%H$\n",
    }
    result = project(files, test="cat ignored version; ls -A").measure()
    assert result.output == "here\n$Format:%H$\n.gitattributes\nignored\nversion\n"


def test_r6_what_a_run_leaves_reaches_neither_the_tree_nor_the_next_run(offline_project):
    messy = offline_project(
        {"a": "kept\n"}, install="touch made.lock", test="cat a; ls . ~ /tmp; echo x | tee a b ~/c"
    )
    first, second = messy.measure(), messy.measure()
    assert first.output == second.output and first.output.startswith("kept\n")
    assert first.tree == second.tree == messy.base.tree
