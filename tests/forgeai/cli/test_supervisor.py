import os
import re
import signal
import socket
import subprocess
import sys
import time

import pytest

from forgeai.cli.supervisor import Child, Patience, Supervisor
from forgeai.cli.up import web_server
from policy import UserError
from tests.support.installation import processes
from tests.support.loopback_server import CannedServer
from tests.support.waiting import wait_until

QUICK = Patience(first_delay=0.01, longest_delay=0.04, stop_seconds=0.2)


def shell(script, is_ready=lambda pid: False):
    return Child("helper", ["sh", "-c", script], os.environ, is_ready)


def supervise(child, patience=QUICK, until=lambda: False, on_ready=lambda: None):
    deadline = time.monotonic() + 20
    Supervisor([child], patience).run(
        should_stop=lambda: until() or time.monotonic() > deadline, on_ready=on_ready
    )


def test_a_child_that_keeps_dying_at_start_is_given_up_after_growing_delays(capsys):
    with pytest.raises(UserError, match=r"helper failed to start 5 times.*status 3"):
        supervise(shell("exit 3"))
    assert re.findall(r"again in (\S+) s", capsys.readouterr().err) == ["0.01", "0.02", "0.04", "0.04"]


def test_a_child_that_never_gets_ready_is_given_up():
    with pytest.raises(UserError, match="was not ready"):
        supervise(shell("sleep 30"), Patience(first_delay=0.01, failed_starts=2, ready_seconds=0.05))


def test_a_web_server_that_answers_with_errors_is_not_waited_for():
    with CannedServer(500) as broken, socket.socket(fileno=os.dup(broken._listener.fileno())) as listener:
        child = shell("sleep 30", web_server(listener, "127.0.0.1").is_ready)
        with pytest.raises(UserError, match="answered /healthz with status 500"):
            supervise(child)


def test_a_child_that_was_ready_is_always_restarted_and_announced_once():
    started, announcements = [], []

    def die_when_ready(pid):
        started.append(pid)
        os.kill(pid, signal.SIGKILL)
        return True

    child = shell("exec sleep 30", die_when_ready)
    supervise(child, until=lambda: len(set(started)) == 7, on_ready=lambda: announcements.append(1))
    assert (len(set(started)), announcements) == (7, [1])


def test_a_child_that_ignores_the_request_is_killed_with_its_offspring(tmp_path):
    pids = tmp_path / "pids"
    supervise(
        shell(f"trap '' TERM; sleep 30 & echo $$ $! > {pids}.new; mv {pids}.new {pids}; wait"),
        until=pids.exists,
    )
    started = set(map(int, pids.read_text().split()))
    wait_until(lambda: not started & processes().keys(), "both processes to end", 20)


def test_an_orphan_that_ignores_the_request_kills_itself():
    lifeline, held_end = os.pipe()
    code = (
        "import signal, time; from forgeai.cli import lifeline; lifeline.STOP_SECONDS = 0.1;"
        "signal.signal(signal.SIGTERM, signal.SIG_IGN);"
        f"lifeline.stop_with_parent({lifeline}); time.sleep(20)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], pass_fds=[lifeline], start_new_session=True
    ) as orphan:
        os.close(lifeline)
        os.close(held_end)
    assert orphan.returncode == -signal.SIGKILL
