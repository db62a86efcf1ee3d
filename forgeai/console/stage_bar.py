"""How far a run has come, and how long each stage took."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from django.utils import timezone

from runs.core.models import Event, Run
from runs.core.selectors import events_after
from runs.core.states import WAITS, State
from runs.repos.automation.roles import TeamRole

STAGES = {
    "Prepare": (State.QUEUED, State.PREPARING),
    "Plan": (State.PLANNING, State.AWAITING_PLAN_APPROVAL),
    "Code": (State.CODING, State.REPAIRING),
    "Verify": (State.VERIFYING,),
    "Review": (State.REVIEWING,),
    "Approve": (State.AWAITING_PUBLISH_APPROVAL,),
    "Publish": (State.PUBLISHING,),
}
CHECK_STAGES = {"Prepare": (State.QUEUED, State.PREPARING), "Install and test": (State.VERIFYING,)}
STAGES_BY_KIND: dict[str, dict[str, tuple[State, ...]]] = {
    Run.Kind.CHECK: CHECK_STAGES,
    Run.Kind.MEMORY: {"Prepare": STAGES["Prepare"], "Compact": (State.PLANNING,)},
}
STAGES_BY_ROLE: dict[str, dict[str, tuple[State, ...]]] = {
    TeamRole.PRODUCT_MANAGER: {"Prepare": STAGES["Prepare"], "Split": (State.PLANNING,)},
    TeamRole.REVIEWER: {name: STAGES[name] for name in ("Prepare", "Verify", "Review")},
}
IN_A_STAGE = {state for states in STAGES.values() for state in states}


@dataclass(frozen=True)
class Stage:
    name: str
    progress: str
    # Over all its visits, without pauses. None if the run has not been there.
    seconds: int | None
    is_ticking: bool


@dataclass
class StageBar:
    run: Run

    @cached_property
    def moves(self) -> list[Event]:
        return list(events_after(self.run).filter(kind=Event.Kind.STATE))

    @cached_property
    def position(self) -> State:
        """The state that the run is in, or left when it stopped."""
        if self.run.state in WAITS and self.run.left_state:
            return State(self.run.left_state)
        if self.run.state in IN_A_STAGE:
            return State(self.run.state)
        visited = (move.data["state"] for move in reversed(self.moves))
        return next((State(state) for state in visited if state in IN_A_STAGE), State.QUEUED)

    @property
    def stages(self) -> list[Stage]:
        spent: Counter[str] = Counter()
        for move, following in pairwise([*self.moves, Event(at=timezone.now())]):
            spent[move.data["state"]] += round((following.at - move.at).total_seconds() * 1000)
        stages = STAGES_BY_KIND.get(self.run.kind) or STAGES_BY_ROLE.get(self.run.role, STAGES)
        current = next(place for place, states in enumerate(stages.values()) if self.position in states)
        here = "done" if self.run.state == State.COMPLETED else "current"
        return [
            Stage(
                name,
                "done" if place < current else here if place == current else "ahead",
                sum(spent[state] for state in states) // 1000 if spent.keys() & set(states) else None,
                self.run.state in states,
            )
            for place, (name, states) in enumerate(stages.items())
        ]
