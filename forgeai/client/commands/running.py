"""`forgeai run`, `watch`, `runs` and `cancel`."""

import sys
from enum import IntEnum
from itertools import islice

from forgeai.client.connection import Connection, Json
from forgeai.client.entry import client_command
from forgeai.client.following import HELD, REVIEW, Follower
from forgeai.client.project import find_project
from forgeai.client.revisions import describe, remember_seen
from forgeai.client.screen import Screen
from forgeai.client.text import indented, one_line, shortened
from policy import OutageError, UserError

# Past what any request may hold.
LONGEST_INPUT = 2**20


class Exit(IntEnum):
    REVIEW = 0
    BAD_USAGE = 2
    WAITS = 3
    FAILED = 4
    STOPPED = 5
    NO_CHANGE = 6
    INTERRUPTED = 130


@client_command
def run(
    server: Connection,
    screen: Screen,
    *,
    task: str | None,
    plan_file: str | None,
    repository: str | None,
    base: str | None,
    detach: bool,
    as_json: bool,
    verbose: bool,
    wait: bool,
    **options: object,
) -> int:
    if task is None and plan_file is None:
        screen.note('forgeai: Give a task, as in `forgeai run "Fix add"`, or a plan file with --plan.')
        return Exit.BAD_USAGE
    task = read_input() if task == "-" else task
    project = find_project(server, repository)
    if unseen := project.unseen_work(base):
        screen.warn(unseen)
    options["plan_file"] = plan_file and project.path_of(plan_file)
    try:
        started = server.post("/runs", repo_id=project.id, task=task, base=base, **options)
    except KeyboardInterrupt:
        screen.note("\nInterrupted. The run may have started: `forgeai runs` shows it.")
        return Exit.INTERRUPTED
    run_id = int(started["id"])
    screen.note(f"Run {run_id} on {project.name}: {server.url}/runs/{run_id}")
    if detach:
        screen.json(started if as_json else run_id)
        return 0
    return follow(Follower(server, screen, run_id, verbose=verbose, wait=wait), run_id, as_json, is_new=True)


@client_command
def watch(
    server: Connection, screen: Screen, *, run_id: int, as_json: bool, verbose: bool, wait: bool
) -> int:
    # A wrong address is reported at once, and not waited out as a restart.
    server.get(f"/runs/{run_id}")
    return follow(Follower(server, screen, run_id, verbose=verbose, wait=wait), run_id, as_json)


def read_input() -> str:
    if len(given := sys.stdin.buffer.read(LONGEST_INPUT + 1)) > LONGEST_INPUT:
        raise UserError("The input is over 1 MB. Shorten it.")
    return given.decode(errors="replace")


def follow(follower: Follower, run_id: int, as_json: bool, *, is_new: bool = False) -> Exit:
    server, screen = follower.server, follower.screen
    ways_on = f"`forgeai watch {run_id}` follows it again, and `forgeai cancel {run_id}` stops it."
    try:
        run = follower.follow()
    except KeyboardInterrupt:
        screen.note(f"\nStopped watching. Run {run_id} goes on: {ways_on}")
        return Exit.INTERRUPTED
    except OutageError as error:
        raise OutageError(f"{error}\nRun {run_id} is kept: {ways_on}") from None
    if is_new and run["state"] == REVIEW:
        remember_seen(server, run)
    if as_json:
        screen.json(run)
    else:
        screen.say(outcome_of(run, server.url))
    return status_of(run)


def status_of(run: Json) -> Exit:
    if run["state"] in HELD:
        return Exit.WAITS
    if run["state"] == "completed":
        return Exit.NO_CHANGE if run["kind"] == "change" and not run["commit"] else Exit.REVIEW
    return {REVIEW: Exit.REVIEW, "failed": Exit.FAILED}.get(run["state"], Exit.STOPPED)


def outcome_of(run: Json, url: str) -> str:
    run_id = int(run["id"])
    if run["state"] == REVIEW:
        return (
            f"Run {run_id} is ready for review.\n{describe(run)}\n"
            f"Next: forgeai diff {run_id}, forgeai apply {run_id}, or "
            f"forgeai approve {run_id} --commit {one_line(run['commit'])[:12]}"
        )
    asked = (run["pending_question"] or {}).get("text") or (run["pending_command"] or {}).get("command")
    plan = run["plan"] if run["state"] == "awaiting_plan_approval" else None
    summary = run["summary"] if run["state"] == "completed" else None
    details = filter(None, (run["reason"], asked, plan, summary, run["pull_request_url"]))
    lines = [f"Run {run_id}: {one_line(run['state']).replace('_', ' ')}.", *map(indented, details)]
    if asked or plan:
        lines.append(f"Answer with `forgeai watch {run_id}` in a terminal, or at {url}/runs/{run_id}")
    elif run["state"] in HELD:
        lines.append(f"See {url}/runs/{run_id}, then follow it with `forgeai watch {run_id}`.")
    return "\n".join(lines)


@client_command
def list_runs(
    server: Connection,
    screen: Screen,
    *,
    repository: str | None,
    state: str | None,
    limit: int,
    as_json: bool,
) -> None:
    only = None if repository is None else find_project(server, repository).id
    matching = (
        run
        for run in server.items("/runs")
        if only in (None, run["repo_id"]) and state in (None, run["state"])
    )
    runs = list(islice(matching, limit))
    if as_json:
        screen.json(runs)
    elif runs:
        names = {each["id"]: each["name"] for each in server.items("/repos")}
        screen.table(
            [("ID", "STATE", "VERDICT", "REPOSITORY", "TASK"), *(row_of(run, names) for run in runs)]
        )
    else:
        screen.note('No runs. Start one with `forgeai run "task"`.')


def row_of(run: Json, names: dict[int, str]) -> tuple[object, ...]:
    name = names.get(run["repo_id"], run["repo_id"])
    return run["id"], run["state"], run["verdict"] or "-", name, shortened(run["task"], 50)


@client_command
def cancel(server: Connection, screen: Screen, *, run_id: int, comment: str | None, as_json: bool) -> None:
    run = server.post(f"/runs/{run_id}/cancel", comment=comment)
    if as_json:
        screen.json(run)
    else:
        screen.say(outcome_of(run, server.url))
