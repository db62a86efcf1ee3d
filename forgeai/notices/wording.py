"""What a notice says. Nothing that a model wrote goes into one."""

import html
from dataclasses import dataclass

from runs.core.models import Run
from runs.core.states import State
from runs.options import current_options
from runs.pipeline.inert import code_span, one_line

NEEDS: dict[str, str] = {
    State.AWAITING_PUBLISH_APPROVAL: "has a change to review",
    State.AWAITING_PLAN_APPROVAL: "has a plan to approve",
    State.AWAITING_INPUT: "waits for an answer",
    State.PAUSED: "is paused until someone resumes it",
    State.FAILED: "has failed",
    State.COMPLETED: "has proposals to accept or decline",
}


@dataclass(frozen=True)
class Wording:
    lead: str
    repository: str
    task: str
    link: str

    @classmethod
    def of(cls, run: Run) -> "Wording":
        options = current_options()
        lead = f"Run {run.pk} {NEEDS[run.state]}"
        if run.state == State.AWAITING_PUBLISH_APPROVAL and (revision := run.revision):
            flags = len(revision.flags)
            lead += f" ({revision.verdict}{f', {flags} flagged' if flags else ''})"
        link = f"{options.public_url}/runs/{run.pk}" if options.public_url else ""
        return cls(lead, run.repository.name, options.redactor.redact(run.headline), link)

    @property
    def subject(self) -> str:
        return f"[ForgeAI] {self.lead}: {one_line(self.task, 80)}"

    @property
    def mail_body(self) -> str:
        return (
            f"{self.lead}.\n\nRepository: {one_line(self.repository, 300)}\n"
            f"Task: {one_line(self.task, 200)}\n\n"
            f"{self.link or 'Open it in the ForgeAI console.'}\n\n"
            "You can switch these notices off on your account page.\n"
        )

    @property
    def chat_text(self) -> str:
        text = html.escape(
            f"{self.lead}: {code_span(self.task)} in {code_span(self.repository)}", quote=False
        )
        return f"{text}\n{self.link}".strip()
