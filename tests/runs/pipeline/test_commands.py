import pytest

from runs.core import actions, selectors
from runs.core.errors import ConflictError, ForbiddenError
from tests.support.calculator import FINISH, script
from tests.support.docker import containers_of_run
from tests.support.model_server import call, calls
from tests.support.runs import make_user

FILES = {"greeting": "helo\n", "CODEOWNERS": "* @owner\n", ".env": "KEY=1\n"}
MEND = call("run_command", command="echo hello > greeting")


def start(workshop, coder, mode, **settings):
    return workshop.start(script(coder), files=FILES, project={"command_mode": mode, **settings})


def answer(workshop, **answer):
    request = selectors.pending_command(workshop.run)
    actions.answer_command(workshop.run.pk, request.pk, **answer, actor=workshop.actor)
    return workshop.work()


def test_off_by_default_the_tool_is_neither_offered_nor_run(workshop):
    run = workshop.start(script([MEND, FINISH]), files=FILES)
    assert "run_command" not in workshop.asked("coder")[0].tools
    assert (run.events.get(kind="denied").data["rule"], run.revision) == ("commands-off", None)


def test_what_a_command_changes_comes_back_only_through_the_policy(workshop):
    command = (
        "echo hello > greeting; echo x >> CODEOWNERS; echo x > new.pem; cat .env; id -u; ls /sys/class/net"
    )
    start(workshop, [call("run_command", command=command), FINISH], "on")

    said = workshop.asked("coder")[1].last
    assert ".env: No such file" in said
    assert "65534" in said
    assert "eth0" not in said
    assert [file.path for file in workshop.evidence().files] == ["greeting"]
    assert sorted(entry.detail["rule"] for entry in workshop.audited("policy.denied")) == [
        "code-owners",
        "private-key",
    ]


@pytest.mark.starts_ahead
def test_each_command_gets_a_card_and_nothing_runs_or_is_held_meanwhile(workshop):
    second = call("run_command", command="echo bye > farewell")
    run = start(workshop, [calls(MEND, second), FINISH], "ask")

    first = selectors.pending_command(run)
    assert (run.state, run.lease, first.command) == ("awaiting_input", "", "echo hello > greeting")
    assert containers_of_run(run) == []
    with pytest.raises(ForbiddenError):
        viewer = make_user("viewer", "viewer", run.repository).as_actor()
        actions.answer_command(run.pk, first.pk, allow=True, actor=viewer)

    assert answer(workshop, allow=True).state == "awaiting_input"
    with pytest.raises(ConflictError):
        actions.answer_command(run.pk, first.pk, allow=True, actor=workshop.actor)
    answer(workshop, allow=False, comment="No farewells.")

    assert [file.path for file in workshop.evidence().files] == ["greeting"]
    assert "No farewells." in workshop.asked("coder")[1].last
    assert len(workshop.asked("coder")) == 2
    assert workshop.audited("command.allowed")[0].detail["command"] == first.command
    assert len(workshop.audited("command.refused")) == 1


def test_an_allowlist_runs_its_prefixes_and_asks_about_redirection(workshop):
    coder = [call("run_command", command="sed -i s/helo/hello/ greeting"), MEND]
    run = start(workshop, coder, "allowlist", command_prefixes=["sed -i"])

    assert run.changed_files.get().content == b"hello\n"
    assert "redirects" in selectors.pending_command(run).reason


def test_switching_commands_off_overrides_an_open_card(workshop):
    run = start(workshop, [MEND, FINISH], "ask")
    actions.update_repository(run.repository_id, command_mode="off", actor=workshop.actor)
    assert (answer(workshop, allow=True).state, workshop.run.revision) == ("completed", None)


def test_a_command_that_would_show_redacted_on_its_card_is_denied(workshop):
    hidden = call("run_command", command="echo https://a:`touch${IFS}x`@b ghp_" + "Zq8" * 12)
    run = start(workshop, [hidden, FINISH], "ask")
    assert run.events.get(kind="denied").data["rule"] == "command-holds-secret"
