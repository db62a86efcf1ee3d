"""A run's status as the forge shows it. Anybody may read it, so it has only fixed words, numbers and links.

A run's `reason` never goes out: it can quote a model, a test's output or a path on the host.
"""

from dataclasses import dataclass

from runs.automation.holds import holds_in_force
from runs.automation.models import Hold
from runs.core.models import Event, Run
from runs.core.states import State, Verdict
from runs.options import current_options
from runs.pipeline.inert import code_span
from runs.pipeline.runner import OWN_FAULT
from runs.repos.automation.triggers import Triggers
from sandbox.workspace.remotes import NO_COMMIT

BLOCKED, FAILED = "blocked", "forgeai/failed:"
FAILURES = {
    "no-commit": f"The repository {NO_COMMIT}",
    "setup": "It could not prepare the repository, its dependencies or the model.",
    "agent": "An agent could not finish its work.",
    "tests": "The change could not be tested.",
    "publish": "The approved change could not be published.",
    "internal": "ForgeAI hit a fault of its own.",
}
FAILURE_IN: dict[str, str] = {
    State.QUEUED: "setup",
    State.PREPARING: "setup",
    State.VERIFYING: "tests",
    State.PUBLISHING: "publish",
}
AT_WORK = "**ForgeAI is at work on this.**"
HEADLINES: dict[str, str] = {
    State.AWAITING_PLAN_APPROVAL: "**ForgeAI has a plan**, which waits for approval in the console.",
    State.AWAITING_PUBLISH_APPROVAL: (
        "**ForgeAI has a change ready.** Nothing is pushed until a person approves it in the console."
    ),
    State.AWAITING_INPUT: "**ForgeAI has a question**, which waits for an answer in the console.",
    State.PAUSED: "**ForgeAI has paused.** The console says why, and a person can resume the run there.",
    State.BLOCKED: "**ForgeAI is waiting**, and goes on by itself afterwards.",
    State.REJECTED: "**The work was rejected** in the console.",
    State.CANCELLED: "**The run was cancelled.**",
    State.FAILED: "**The run failed.**",
}
VERDICTS: dict[str, str] = {
    Verdict.PROVEN: "a test fails without the change and passes with it",
    Verdict.PASSING: "nothing broke, but no test shows the change",
    Verdict.UNVERIFIED: "no test vouches for the change",
    Verdict.FAILING: "a test or a check fails",
}
AWAITED: dict[str, str] = {
    Hold.Kind.DEPENDENCY: "It waits for #{} to be closed.",
    Hold.Kind.SCAFFOLD: "It waits for #{} to set the repository up.",
    Hold.Kind.OVERLAP: "It waits for #{}, which changes the same files, to be merged or closed.",
}


@dataclass(frozen=True)
class Status:
    comment: str
    labels: list[str]


def status_of(run: Run) -> Status:
    parts, labels = [headline_of(run)], []
    if run.state == State.BLOCKED:
        holds = list(holds_in_force().filter(run=run).order_by("kind", "number"))
        parts.append("\n".join(map(line_on, holds)))
        labels = [BLOCKED] if any(hold.kind != Hold.Kind.OVERLAP for hold in holds) else []
    elif run.state == State.FAILED:
        failure = failure_of(run)
        parts.append(f"{FAILURES[failure]} The console has the details. {how_to_retry(run)}")
        labels = [BLOCKED, f"{FAILED}{failure}"]
    if run.revision and (run.state == State.AWAITING_PUBLISH_APPROVAL or run.pull_request_url):
        parts.append(f"Verdict: `{run.revision.verdict}`, {VERDICTS[run.revision.verdict]}.")
    if run.thread and run.thread.branch and run.thread.pull_number:
        parts.append(f"Pull request: #{run.thread.pull_number}")
    public_url = current_options().public_url
    parts.append(f"[Run {run.pk} in ForgeAI]({public_url}/runs/{run.pk})" if public_url else f"Run {run.pk}")
    return Status("\n\n".join(parts), labels)


def headline_of(run: Run) -> str:
    """One for all the stages of work, and for an outage that ends by itself: each edit costs a write."""
    if run.state == State.COMPLETED:
        if run.pull_request_url:
            return "**ForgeAI is done.** The approved change is in its pull request."
        return "**ForgeAI is done**, and pushed nothing. Its answer is in the console."
    return AT_WORK if run.resume_at else HEADLINES.get(run.state, AT_WORK)


def line_on(hold: Hold) -> str:
    awaited = "" if hold.number == Hold.NO_NUMBER else AWAITED[hold.kind].format(hold.number)
    return " ".join(filter(None, ["-", awaited, hold.remark]))


def failure_of(run: Run) -> str:
    if run.reason.startswith(OWN_FAULT):
        return "internal"
    moves = run.events.filter(kind=Event.Kind.STATE).order_by("-number").values_list("data", flat=True)
    failure = next((FAILURE_IN.get(move["state"], "agent") for move in moves[1:2]), "setup")
    return "no-commit" if failure == "setup" and run.reason.endswith(NO_COMMIT) else failure


def how_to_retry(run: Run) -> str:
    triggers = Triggers.of(run.repository)
    if not triggers.enabled:
        return "To try again, pick this issue in the console."
    relabel = f", or take the label {code_span(triggers.label)} off and put it on again" * bool(
        triggers.label
    )
    return f"To try again, write `@forgeai` in a comment{relabel}."
