"""`forgeai diff`, `approve` and `apply`."""

import sys
from pathlib import Path

from forgeai.client.checkout import Checkout
from forgeai.client.connection import Connection, Json
from forgeai.client.entry import client_command
from forgeai.client.following import REVIEW
from forgeai.client.project import match
from forgeai.client.revisions import describe, identity_of, last_seen, remember_seen, run_with_patch
from forgeai.client.screen import Screen
from forgeai.client.text import indented, one_line
from policy import UserError


@client_command
def diff(server: Connection, screen: Screen, *, run_id: int) -> None:
    run, patch = run_with_patch(server, run_id)
    screen.note(f"Run {run_id}\n{describe(run)}")
    remember_seen(server, run)
    if sys.stdout.isatty():
        screen.diff(patch.decode(errors="surrogateescape"))
    else:
        sys.stdout.buffer.write(patch)
        sys.stdout.buffer.flush()


@client_command
def apply(server: Connection, screen: Screen, *, run_id: int, check_only: bool, force: bool) -> None:
    if (checkout := Checkout.around(Path())) is None:
        raise UserError("This folder is not in a git checkout. Go to the one that should get the patch.")
    run, patch = run_with_patch(server, run_id)
    repository = server.get(f"/repos/{int(run['repo_id'])}")
    if not force and not match(checkout, [repository]):
        raise UserError(
            f"Run {run_id} changes {one_line(repository['name'])}, and this is not a checkout of it. "
            "Go to one, or pass --force."
        )
    screen.note(f"Run {run_id}\n{describe(run)}")
    checkout.apply(patch, check_only=check_only)
    if not check_only:
        remember_seen(server, run)
    screen.say(checkout.summary_of(patch).rstrip())
    where = checkout.root
    screen.say(f"It fits {where}." if check_only else f"Applied to {where}. Nothing is staged or committed.")


@client_command
def approve(
    server: Connection,
    screen: Screen,
    *,
    run_id: int,
    commit: str | None,
    revision: int | None,
    override_reason: str | None,
    without_asking: bool,
    as_json: bool,
) -> None:
    run, patch = run_with_patch(server, run_id)
    if run["state"] != REVIEW:
        raise UserError(f"Run {run_id} is {one_line(run['state'])}, and does not await an approval.")
    if revision not in (None, run["revision"]) or (commit and not run["commit"].startswith(commit)):
        raise moved_on(run, "is not at what you named")
    if commit is None and screen.can_ask and not without_asking:
        override_reason = confirm(screen, run, patch, last_seen(server, run), override_reason)
    elif not (commit and revision):
        require_seen(run, last_seen(server, run), is_named=bool(commit))
    if run["needs_override"] and not override_reason and not (run["approvals"] or {}).get("given"):
        raise UserError(f"This change needs a reason to publish it: pass --override-reason.\n{describe(run)}")
    approved = server.post(
        f"/runs/{run_id}/approve",
        commit=run["commit"],
        revision=run["revision"],
        override_reason=override_reason,
    )
    if as_json:
        screen.json(approved)
    elif approved["state"] == REVIEW:
        screen.say(f"Approved {identity_of(run)}. Somebody else must approve it too.")
    else:
        screen.say(f"Approved {identity_of(run)}. `forgeai watch {run_id}` follows the publishing.")


def require_seen(run: Json, seen: str | None, *, is_named: bool) -> None:
    if seen is None and not is_named:
        raise UserError(
            f"Nothing says which commit you have read. Read it with `forgeai diff {run['id']}`, "
            "or name it with --commit."
        )
    # A new title or text is a new revision, which may keep the commit.
    if seen not in (None, identity_of(run)) and (not is_named or str(seen).endswith(run["commit"])):
        raise moved_on(run, f"has changed since you saw {seen}")


def moved_on(run: Json, how: str) -> UserError:
    return UserError(
        f"Run {run['id']} {how}: it is at {identity_of(run)}. Nothing was approved. "
        f"Read it with `forgeai diff {run['id']}`."
    )


def confirm(screen: Screen, run: Json, patch: bytes, seen: str | None, reason: str | None) -> str | None:
    """Shows the revision and asks. Returns the override reason."""
    if refusal := (run["approvals"] or {}).get("refusal"):
        raise UserError(refusal)
    screen.note(indented(run["body"], "  | "))
    screen.diff(patch.decode(errors="surrogateescape"), aside=True)
    screen.note(f"Run {run['id']}\n{describe(run)}")
    if seen not in (None, identity_of(run)):
        screen.warn(f"This is not what you saw before, which was {seen}.")
    screen.note("The push can start the repository's CI, with its secrets, on this code.")
    if screen.choose(f"Publish commit {run['commit'][:12]}?", {"y": "Yes", "n": "No"}) != "y":
        raise UserError("Nothing was approved.")
    if run["needs_override"] and not reason:
        return screen.ask("Its verdict or a flag speaks against it. Why publish it anyway?")
    return reason
