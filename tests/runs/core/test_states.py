import random
from contextlib import suppress
from itertools import product

import pytest
from django.db import transaction
from django.db.models import Q

from forgeai.accounts.models import User
from policy import UserError
from runs.core import actions
from runs.core.amendments import waiting_amendment
from runs.core.errors import ConflictError
from runs.core.models import Run
from runs.core.states import ENDED, FORWARD, State, can_move
from runs.core.transitions import lock_run, move
from runs.repos.models import Repository
from tests.support.runs import make_reviewable_run, make_revision, make_run, make_user


def test_no_state_leads_out_of_an_end():
    assert not any(can_move(end, target, left=target) for end in ENDED for target in State)


def test_a_wait_returns_only_to_the_state_that_it_left():
    assert {s for s in State if can_move(State.PAUSED, s, left="coding")} == {State.CODING, State.CANCELLED}


def test_from_no_state_does_an_approval_of_an_earlier_revision_lead_to_publishing(cast):
    run = make_reviewable_run(cast.repository, cast.owner_user)
    actions.approve(run.pk, commit=run.revision.commit, actor=cast.approver)
    make_revision(run)
    for run.state, run.left_state in product(State, ("", *State)):
        with pytest.raises(ConflictError):
            move(run, State.PUBLISHING)


def test_no_sequence_of_moves_and_actions_publishes_an_unapproved_revision(cast):
    chance = random.Random(1)
    published = 0
    for _ in range(14):
        run = make_run(cast.repository, cast.owner_user, State.REVIEWING)
        commits, approved = ["0" * 40], set()
        for _ in range(30):
            with suppress(ConflictError), transaction.atomic():
                take_random_step(chance, lock_run(run.pk), cast.approver, commits, approved)
            run = Run.objects.get(pk=run.pk)
            if run.state == State.PUBLISHING:
                published += 1
                assert run.revision.commit in approved
                break
    assert published > 1


def take_random_step(chance, run, actor, commits, approved):
    roll = chance.random()
    if roll < 0.25 and run.revision:
        commit = chance.choice(commits[-2:])
        actions.approve(run.pk, commit=commit, actor=actor)
        approved.add(commit)
    elif roll < 0.4:
        chance.choice([actions.request_changes, actions.resume, actions.approve_plan])(run.pk, actor=actor)
    else:
        # A faulty worker, which tries for `publishing` as readily as for its next stage.
        onward = sorted(FORWARD.get(run.state, set()) - ENDED)
        target = chance.choice([*onward * 4, State.PUBLISHING, State.PAUSED])
        if target == State.AWAITING_PUBLISH_APPROVAL:
            commits.append(make_revision(run).commit)
        move(run, target)


def test_no_sequence_of_edits_approvals_and_new_rules_publishes_without_the_due_approvals(cast):
    chance = random.Random(2)
    people = [make_user(name, "approver", cast.repository) for name in ("requester", "ada", "bo")]
    published = set()
    for _ in range(8):
        team = Team(chance, make_reviewable_run(cast.repository, people[0]), people)
        for _ in range(40):
            with suppress(UserError), transaction.atomic():
                team.take_step(lock_run(team.run_id))
            run = Run.objects.get(pk=team.run_id)
            if run.state == State.PUBLISHING:
                assert len(team.counted(run.revision.commit)) >= team.needed
                published.add(team.needed)
                break
    assert published == {1, 2}


class Team:
    """Acts at random, and keeps its own account of whose approval counts."""

    def __init__(self, chance, run, people):
        self.chance, self.run_id, self.people = chance, run.pk, people
        self.approved, self.editors = set(), set()
        self.set_rules()
        self.set_absent([])

    def counted(self, commit):
        barred = set(self.absent)
        if self.not_requester:
            barred.add(self.people[0])
        if self.not_requester or self.needed == 2:
            barred |= self.editors
        return {person for person in self.people if (person, commit) in self.approved} - barred

    def set_rules(self):
        self.needed, self.not_requester = self.chance.choice([1, 2, 2]), self.chance.random() < 0.5
        Repository.objects.update(approvals_needed=self.needed, approver_not_requester=self.not_requester)

    def set_absent(self, absent):
        self.absent = absent
        User.objects.update(is_active=~Q(pk__in=[0, *(person.pk for person in absent)]))

    def take_step(self, run):
        roll, person, commit = self.chance.random(), self.chance.choice(self.people), run.revision.commit
        actor = person.as_actor()
        if run.state != State.AWAITING_PUBLISH_APPROVAL and roll < 0.7:
            self.work(run)
        elif roll < 0.4:
            actions.approve(run.pk, commit=commit, actor=actor)
            self.approved.add((person, commit))
        elif roll < 0.5:
            actions.edit_lines(run.pk, commit=commit, path="a.py", first=1, last=1, text="x", actor=actor)
        elif roll < 0.55:
            actions.edit_pull_request(run.pk, commit=commit, title="New", body="", actor=actor)
        elif roll < 0.6:
            actions.request_changes(run.pk, actor=actor)
        elif roll < 0.7:
            self.set_absent(self.chance.choice([[], [person]]))
        elif roll < 0.8:
            self.set_rules()
        else:
            move(run, State.PUBLISHING)

    def work(self, run):
        edit = waiting_amendment(run)
        if edit is None:
            move(run, State.VERIFYING)
        else:
            edit.status = self.chance.choice(["applied", "refused"])
            edit.save()
            if (edit.status, edit.kind) == ("applied", "lines"):
                self.editors.add(edit.author)
        if edit is None or edit.status == "applied":
            make_revision(run)
        move(run, State.AWAITING_PUBLISH_APPROVAL)
