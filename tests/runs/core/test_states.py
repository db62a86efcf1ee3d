import random
from contextlib import suppress

from django.db import transaction

from runs.core import actions
from runs.core.errors import ConflictError
from runs.core.models import Run
from runs.core.states import ENDED, FORWARD, State, can_move
from runs.core.transitions import lock_run, move
from tests.support.runs import make_revision, make_run


def test_no_state_leads_out_of_an_end():
    assert not any(can_move(end, target, left=target) for end in ENDED for target in State)


def test_a_wait_returns_only_to_the_state_that_it_left():
    assert {s for s in State if can_move(State.PAUSED, s, left="coding")} == {State.CODING, State.CANCELLED}


def test_no_sequence_of_moves_and_actions_publishes_an_unapproved_revision(cast):
    chance = random.Random(1)
    published = 0
    for _ in range(30):
        run = make_run(cast.repository, cast.owner_user, State.CODING)
        commits, approved = ["0" * 40], set()
        for _ in range(40):
            with suppress(ConflictError), transaction.atomic():
                take_random_step(chance, lock_run(run.pk), cast.approver, commits, approved)
            run = Run.objects.get(pk=run.pk)
            if run.state == State.PUBLISHING:
                published += 1
                assert run.revision.commit in approved
            if run.state in ENDED:
                break
    assert published


def take_random_step(chance, run, actor, commits, approved):
    roll = chance.random()
    if roll < 0.15 and run.revision:
        commit = chance.choice(commits[-2:])
        actions.approve(run.pk, commit=commit, actor=actor)
        approved.add(commit)
    elif roll < 0.35:
        chance.choice([actions.request_changes, actions.resume, actions.approve_plan])(run.pk, actor=actor)
    else:
        # A faulty worker, which tries for `publishing` as readily as for its next stage.
        onward = sorted(FORWARD.get(run.state, set()) - ENDED)
        target = chance.choice([*onward * 4, State.PUBLISHING, State.PAUSED])
        if target == State.AWAITING_PUBLISH_APPROVAL:
            commits.append(make_revision(run).commit)
        move(run, target)
