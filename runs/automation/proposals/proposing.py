"""Stores what an agent would write on the forge. Only a worker calls this."""

import hashlib
import re
from collections.abc import Sequence

from policy import UserError
from runs.audit import log as audit
from runs.audit.actors import WORKER
from runs.automation.models.proposals import DROPPED, Proposal
from runs.automation.proposals.lapsing import LAPSING, STOPPED
from runs.automation.proposals.texts import label_refusal
from runs.core.events import add_event
from runs.core.models import Event, Run
from runs.forges.issues import REACTIONS
from runs.options import current_options
from runs.pipeline.inert import code_block, inert, one_line
from runs.repos.automation.forge_tools import ForgeTools

MOST_FOR_A_RUN = 30
MAX_TITLE = 200
MAX_BODY = 60_000
# Bots that merge or deploy obey such a line, even in a code block.
BOT_COMMAND = re.compile(r"^([ \t]*)/(?=[A-Za-z][\w-]*(?:\s|$))", re.MULTILINE)
ONE_BLOCK = re.compile(r"```text\n(?:(?!```).)*\n```", re.DOTALL)


class BadProposalError(UserError):
    pass


def propose(
    run: Run,
    kind: str,
    *,
    key: str,
    number: int | None = None,
    title: str = "",
    body: str = "",
    part_of: int | None = None,
    depends_on: Sequence[Proposal] = (),
    after_issues: Sequence[int] = (),
) -> Proposal:
    """The caller holds the run's row lock, and has made the outside text in a comment inert.

    A `key` that the run has used gives that row again, as does one of a standing proposal in the repository.
    """
    key = hashlib.sha256(key.encode(errors="replace")).hexdigest()
    same = Proposal.objects.filter(repository=run.repository_id, key=key)
    standing = same.exclude(status__in=DROPPED).exclude(LAPSING, run__state__in=STOPPED)
    if known := same.filter(run=run).first() or standing.first():
        return known
    if run.proposals.count() >= MOST_FOR_A_RUN:
        raise BadProposalError(f"A run may make {MOST_FOR_A_RUN} proposals, and this one has. Go on without.")
    if any(each.repository_id != run.repository_id or each.kind != each.Kind.ISSUE for each in depends_on):
        raise BadProposalError("An issue can depend only on issues of its own repository.")
    redact = current_options().redactor.redact
    proposal = Proposal(run=run, repository=run.repository, key=key, kind=Proposal.Kind(kind))
    proposal.body = redact(body).strip()
    if kind == Proposal.Kind.ISSUE:
        proposal.title = redact(one_line(redact(title), MAX_TITLE))
        proposal.body = redact(in_one_block(proposal.body))
        proposal.part_of, proposal.after_issues = part_of, list(after_issues)
        proposal.depends_on = [each.pk for each in depends_on]
    else:
        proposal.number = number
    # Last, since wrapping can move a word to the start of a line.
    proposal.body = BOT_COMMAND.sub("\\1\N{DIVISION SLASH}", proposal.body)
    if refusal := refusal_of(proposal):
        raise BadProposalError(refusal)
    is_allowed = getattr(ForgeTools.of(run.repository).allowed, kind)
    proposal.status = Proposal.Status.ACCEPTED if is_allowed else Proposal.Status.OPEN
    proposal.save()
    add_event(run, Event.Kind.NOTE, f"An agent proposes {proposal.words}.", proposal=proposal.pk)
    if is_allowed:
        detail = {"proposal": proposal.pk, "what": proposal.words}
        audit.record("proposal.allowed", actor=WORKER, target=str(run), run_id=run.pk, **detail)
    return proposal


def in_one_block(text: str) -> str:
    """Outside one, even "depends on issue 3" would pass for our lines that link issues."""
    text = inert(text)
    return text if ONE_BLOCK.fullmatch(text) else code_block(text, MAX_BODY)


def refusal_of(proposal: Proposal) -> str:
    if len(proposal.body) > MAX_BODY:
        return f"The text has over {MAX_BODY:,} characters. Shorten it."
    if proposal.kind == Proposal.Kind.ISSUE:
        return "" if proposal.title else "An issue needs a title."
    if not proposal.number or not proposal.body:
        return f"A {proposal.kind} needs a text, and the number of an issue or a pull request."
    if proposal.kind == Proposal.Kind.REACTION and proposal.body not in REACTIONS:
        return f"A reaction is one of: {', '.join(REACTIONS)}."
    return label_refusal(proposal.repository, proposal.body) if proposal.kind == Proposal.Kind.LABEL else ""
