"""The states of a run and the moves between them."""

from django.db import models


class State(models.TextChoices):
    QUEUED = "queued"
    PREPARING = "preparing"
    PLANNING = "planning"
    AWAITING_PLAN_APPROVAL = "awaiting_plan_approval", "Awaiting plan approval"
    CODING = "coding"
    VERIFYING = "verifying"
    REPAIRING = "repairing"
    REVIEWING = "reviewing"
    AWAITING_PUBLISH_APPROVAL = "awaiting_publish_approval", "Awaiting approval"
    PUBLISHING = "publishing"
    COMPLETED = "completed"
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    FAILED = "failed"
    PAUSED = "paused"
    BLOCKED = "blocked"
    AWAITING_INPUT = "awaiting_input", "Awaiting input"


class Verdict(models.TextChoices):
    FAILING = "failing"
    UNVERIFIED = "unverified"
    PROVEN = "proven"
    PASSING = "passing"


class FlagKind(models.TextChoices):
    EXPECTATION_CHANGED = "expectation_changed", "Expectation changed"
    TESTS_WEAKENED = "tests_weakened", "Tests weakened"
    TEST_CONFIG_CHANGED = "test_config_changed", "Test configuration changed"
    DEPENDENCIES_CHANGED = "dependencies_changed", "Dependencies changed"
    RUNS_IN_CI = "runs_in_ci", "Runs in CI"
    HIDDEN_CHARACTERS = "hidden_characters", "Hidden characters"
    SYMLINK = "symlink", "Symbolic link"
    MODE_CHANGED = "mode_changed", "File mode changed"
    BINARY = "binary", "Binary file"
    SECRET = "secret", "Secret in the change"
    NOT_SANDBOXED = "not_sandboxed", "Not sandboxed"
    NEWLY_FLAKY = "newly_flaky", "Newly flaky"


ENDED = frozenset({State.COMPLETED, State.REJECTED, State.CANCELLED, State.FAILED})
# Each returns to the state that it left.
WAITS = frozenset({State.PAUSED, State.BLOCKED, State.AWAITING_INPUT})
AWAITING_DECISION = frozenset({State.AWAITING_PLAN_APPROVAL, State.AWAITING_PUBLISH_APPROVAL})
# A worker has something to do.
ACTIVE = frozenset(State) - ENDED - WAITS - AWAITING_DECISION

FORWARD: dict[State, set[State]] = {
    State.QUEUED: {State.PREPARING},
    State.PREPARING: {State.PLANNING},
    State.PLANNING: {State.AWAITING_PLAN_APPROVAL, State.CODING},
    State.AWAITING_PLAN_APPROVAL: {State.CODING, State.PLANNING, State.REJECTED},
    # Each task of a plan file is a stage of its own.
    State.CODING: {State.CODING, State.VERIFYING, State.COMPLETED},
    # A person's own edit goes from the approval to `verifying` and straight back. A rebase leads here
    # too, and ends the run if the new base holds the change already.
    State.VERIFYING: {State.REVIEWING, State.REPAIRING, State.AWAITING_PUBLISH_APPROVAL, State.COMPLETED},
    State.REPAIRING: {State.VERIFYING, State.COMPLETED},
    State.REVIEWING: {State.AWAITING_PUBLISH_APPROVAL, State.REPAIRING, State.VERIFYING},
    State.AWAITING_PUBLISH_APPROVAL: {State.PUBLISHING, State.CODING, State.VERIFYING, State.REJECTED},
    # Back, if an approval has ceased to count before the push, or the change must be rebased.
    State.PUBLISHING: {State.COMPLETED, State.AWAITING_PUBLISH_APPROVAL, State.VERIFYING},
}
# A check of the set-up has no agent, and no way to publishing.
FORWARD_IN_A_CHECK: dict[State, set[State]] = {
    State.QUEUED: {State.PREPARING},
    State.PREPARING: {State.VERIFYING},
    State.VERIFYING: {State.COMPLETED},
}
# An evaluation ends where a change would come to a person, so it has no way to publishing either.
FORWARD_IN_AN_EVAL: dict[State, set[State]] = {
    state: targets - AWAITING_DECISION for state, targets in FORWARD.items() if state not in AWAITING_DECISION
} | {State.VERIFYING: {State.REVIEWING, State.REPAIRING}, State.REVIEWING: {State.COMPLETED, State.REPAIRING}}
# An answer is a split, or a review of measured evidence. It makes no revision, and cannot reach publishing.
FORWARD_IN_AN_ANSWER: dict[State, set[State]] = {
    State.QUEUED: {State.PREPARING},
    State.PREPARING: {State.PLANNING, State.VERIFYING},
    State.PLANNING: {State.COMPLETED},
    State.VERIFYING: {State.REVIEWING},
    State.REVIEWING: {State.COMPLETED},
}
# A chat works in `coding` and waits between turns. It ends only by being closed, which cancels it.
FORWARD_IN_A_CHAT: dict[State, set[State]] = {
    State.QUEUED: {State.PREPARING},
    State.PREPARING: {State.CODING},
}


def can_move(
    current: State,
    target: State,
    *,
    left: str = "",
    is_check: bool = False,
    is_eval: bool = False,
    is_answer: bool = False,
    is_chat: bool = False,
) -> bool:
    """`left` is the state that a waiting run came from."""
    if current in ENDED:
        return False
    if target == State.CANCELLED:
        # A push may be under way, and "cancelled" must mean that nothing more goes out.
        return current != State.PUBLISHING
    if current in WAITS:
        return target == left
    if target in WAITS or target == State.FAILED:
        return current in ACTIVE
    if is_chat:
        return target in FORWARD_IN_A_CHAT.get(current, ())
    forward = FORWARD_IN_A_CHECK if is_check else FORWARD_IN_AN_EVAL if is_eval else FORWARD
    return target in (FORWARD_IN_AN_ANSWER if is_answer else forward).get(current, ())
