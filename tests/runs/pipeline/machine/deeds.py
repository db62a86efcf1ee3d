"""All that can happen. To add an action, write a function of the world and the dice under `@deed`.

A deed calls the real action and, unless that refuses, notes in the ledger what the person meant by it.
"""

from dataclasses import replace
from datetime import timedelta
from functools import partial

from django.db.models import F
from django.utils import timezone

from forgeai.accounts import people
from policy import OutageError, UserError
from runs.core import actions
from runs.core.actions.repository_rules import set_repository_rules
from runs.core.models import Run
from runs.core.states import ACTIVE, AWAITING_DECISION, WAITS, State
from runs.pipeline.sweep import sweep
from tests.runs.pipeline.machine.world import ROLES, Death
from tests.support import calculator

OFFERED = {State.AWAITING_PUBLISH_APPROVAL}
ON_ITS_WAY = {State.PUBLISHING, *WAITS}
APPROVERS = ["ann", "bob", "cy"]
CALLS = ["before push", "after push", "before pull request", "after pull request"]
# Any deed is tried in any state, but mostly where it can change something.
ELSEWHERE = 0.25
DEEDS = {}


def deed(weight, mostly_in):
    def register(function):
        DEEDS[function] = (weight, mostly_in)
        return function

    return register


def something_happens(world, dice):
    state = world.run.state
    weights = [weight if state in states else ELSEWHERE for weight, states in DEEDS.values()]
    attempt(dice.choices(list(DEEDS), weights)[0], world, dice)


def attempt(chosen, world, dice):
    world.tell(f"{world.run.state}: {chosen.__name__}")
    try:
        chosen(world, dice)
    except UserError as refusal:
        world.tell(f"  refused: {refusal}")
        world.counts["refusals"] += 1
    else:
        world.counts[chosen.__name__] += 1


def somebody(world, dice):
    return world.actor(dice.choice([*APPROVERS * 3, *ROLES]))


def approve_as_read(world, actor, commit, number):
    world.tell(f"  {actor.name} approves {commit[:12]} as revision {number}")
    actions.approve(world.run_id, commit=commit, revision=number, override_reason="Read.", actor=actor)
    person = replace(world.people[actor.name], active=True)
    is_one_revision = number is None or world.run.revisions.filter(commit=commit, number=number).exists()
    if person.may_approve and is_one_revision:
        world.record.approvers[commit].add(actor.name)


def current_commit(world):
    return revision.commit if (revision := world.run.revision) else world.base


@deed(16, OFFERED)
def approve(world, dice):
    number = revision.number if (revision := world.run.revision) else 1
    approve_as_read(world, somebody(world, dice), current_commit(world), dice.choice([number, None]))


@deed(5, OFFERED)
def approve_another_commit(world, dice):
    commits = [*world.run.revisions.order_by("number").values_list("commit", flat=True), world.base]
    others = [commit for commit in commits if commit != current_commit(world)]
    approve_as_read(world, somebody(world, dice), dice.choice(others or commits), None)


@deed(5, OFFERED)
def approve_another_number(world, dice):
    number = world.run.revisions.count() + dice.choice([-1, 1])
    approve_as_read(world, somebody(world, dice), current_commit(world), number)


@deed(10, {State.AWAITING_PLAN_APPROVAL})
def approve_plan(world, dice):
    actions.approve_plan(world.run_id, actor=somebody(world, dice))


@deed(0.7, AWAITING_DECISION)
def request_changes(world, dice):
    commit = current_commit(world)
    actions.request_changes(world.run_id, comment="Again.", actor=somebody(world, dice))
    world.record.withdrawn.add(commit)


@deed(1, OFFERED)
def edit_code(world, dice):
    lines = {"path": "calc.py", "first": 3, "last": 3, "text": f"# {dice.random()}"}
    actions.edit_lines(world.run_id, commit=current_commit(world), **lines, actor=somebody(world, dice))


@deed(1, OFFERED)
def edit_words(world, dice):
    words = {"title": f"Title {dice.randrange(10**6)}", "body": f"Text {dice.randrange(10**6)}"}
    actions.edit_pull_request(
        world.run_id, commit=current_commit(world), **words, actor=somebody(world, dice)
    )


@deed(0.5, AWAITING_DECISION)
def reject(world, dice):
    actions.reject(world.run_id, actor=somebody(world, dice))
    world.record.stopped = True


@deed(1.5, ON_ITS_WAY)
def cancel(world, dice):
    actions.cancel(world.run_id, actor=somebody(world, dice))
    world.record.stopped = True


@deed(8, WAITS)
def resume(world, dice):
    actions.resume(world.run_id, actor=somebody(world, dice))


@deed(1, ACTIVE - ON_ITS_WAY)
def send_message(world, dice):
    actions.send_message(world.run_id, "Mind the sign.", actor=somebody(world, dice))


def set_rules(world, **rules):
    world.tell(f"  {rules}")
    set_repository_rules(world.repository.pk, **rules, actor=world.admin)
    world.rules = replace(world.rules, **rules)


@deed(6, ON_ITS_WAY)
def tighten_rules(world, dice):
    tighter = [{"approvals_needed": 2}, {"approver_not_requester": True}, {"read_only_paths": ("calc.py",)}]
    set_rules(world, **dice.choice(tighter))


@deed(5, ON_ITS_WAY)
def take_rights(world, dice):
    given = sorted(world.record.approvers[current_commit(world)])
    name, how = dice.choice(given or APPROVERS), dice.choice(["deactivated", "revoked", "demoted"])
    world.tell(f"  {name} is {how}")
    if how == "deactivated":
        people.set_active(name, False, actor=world.admin)
        world.people[name].active = False
    elif how == "revoked":
        actions.revoke_access(name, world.repository.pk, actor=world.admin)
        world.people[name].granted = False
    else:
        people.set_role(name, "operator", actor=world.admin)
        world.people[name].role = "operator"


@deed(5, OFFERED | WAITS)
def relent(world, dice):
    set_rules(
        world, approvals_needed=dice.choice([1, 1, 2]), approver_not_requester=False, read_only_paths=()
    )
    for name in APPROVERS:
        people.set_active(name, True, actor=world.admin)
        people.set_role(name, ROLES[name], actor=world.admin)
        actions.grant_access(name, world.repository.pk, actor=world.admin)
        world.people[name] = replace(world.people[name], role=ROLES[name], active=True, granted=True)


@deed(3, {State.PUBLISHING, State.VERIFYING, State.REVIEWING})
def base_moves(world, dice):
    """Beside the change, or across its line."""
    world.move_base(
        {dice.choice(["calc.py", "calc.py", "other.py"]): f"{calculator.CODE}# Theirs {dice.random()}\n"}
    )
    # Or the approval would mostly be lost in some other way first.
    if world.run.state == State.PUBLISHING and len(world.shifts) < 2:
        dice.choice([deliver, take_over])(world, dice)


@deed(4, WAITS)
def time_passes(world, dice):
    """Leases run out and pauses end."""
    earlier = {name: F(name) - timedelta(hours=1) for name in ("lease_expires_at", "resume_at", "woken_at")}
    Run.objects.filter(pk=world.run_id).update(**earlier)
    sweep()


@deed(1, ACTIVE)
def deliver(world, dice):
    """Inside another worker's shift, this is a message delivered twice."""
    world.work()


@deed(12, ACTIVE)
def take_over(world, dice):
    """A worker comes once any lease has run out, and things go wrong for it."""
    Run.objects.filter(pk=world.run_id).exclude(lease="").update(lease_expires_at=timezone.now())
    is_publishing = world.run.state == State.PUBLISHING
    mishaps = {}
    for _ in range(dice.choice([1, 1, 2] if is_publishing else [0, 0, 1])):
        point = dice.choice(["before write", "after write"] * 3 + CALLS * is_publishing)
        count = 1 if point in CALLS else dice.choice([1, 1, 1, 2, 3, 4] if is_publishing else range(1, 25))
        kinds = [die, *[fail] * 2 * (point in CALLS), *[freeze] * 3 * (len(world.shifts) < 2)]
        mishaps[point, count] = partial(dice.choice(kinds), world, dice, point)
    world.work(mishaps)
    # Someone closes the draft. The forge would now take a second one.
    for pull in world.forge.hosted.pulls:
        pull["state"] = "closed"


def die(world, dice, point):
    world.tell(f"the worker dies {point}")
    raise Death


def fail(world, dice, point):
    world.tell(f"the forge fails {point}")
    raise dice.choice([OutageError, UserError])("The forge is unwell.")


def freeze(world, dice, point):
    """The world goes on, and then so does the worker, whatever has become of its lease."""
    world.tell(f"the worker freezes {point}")
    # Chance alone would seldom get a run from under a worker and then stop it.
    plots = [
        (),
        (tighten_rules,),
        (base_moves, take_over),
        (take_rights, take_over, reject),
        *[(lose_to_outage, cancel)] * 2,
    ]
    for chosen in dice.choice(plots):
        attempt(chosen, world, dice)
    for _ in range(dice.randrange(3)):
        something_happens(world, dice)
    world.tell("the worker wakes")


def lose_to_outage(world, dice):
    time_passes(world, dice)
    world.work({(point, 1): partial(fail, world, dice, point) for point in CALLS[::2]})
