"""The exact text that goes out for a proposal, and which labels and titles may."""

import re
import unicodedata
from collections.abc import Iterable

from runs.automation.models.proposals import Proposal
from runs.automation.roles.choosing import role_of_label
from runs.forges.marker import marked
from runs.repos.automation.roles import Roles
from runs.repos.automation.triggers import Triggers
from runs.repos.models import Repository

LABEL = re.compile(r"\w(?:[\w :./+-]{0,48}[\w+])?")
STATUS_LABEL = re.compile(r"blocked|forgeai(?:\W.*)?")


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def normalised_title(title: str) -> str:
    """Case, spacing and punctuation aside. C, C++ and C# stay apart."""
    return " ".join(re.findall(r"\w+[+#]*", folded(title))) or folded(title)


def label_refusal(repository: Repository, label: str) -> str:
    if not LABEL.fullmatch(label):
        return "A label has at most 50 letters, digits, spaces and the signs : . / + -."
    if folded(label) == folded(Triggers.of(repository).label) or STATUS_LABEL.fullmatch(folded(label)):
        return f"The label {label} starts runs or shows their status, so no agent may put it on."
    if role_of_label(Roles.of(repository), label):
        return f"The label {label} chooses a role, so no agent may put it on."
    return ""


def marker_key(proposal: Proposal) -> str:
    return f"proposal/{proposal.mark}"


def outgoing_body(proposal: Proposal, earlier: Iterable[Proposal]) -> str:
    """Our lines come first, where no open code block can swallow them. `earlier` are those it depends on."""
    numbers = [f"#{number}" for number in proposal.after_issues]
    numbers += [f"#{each.number}" if each.number else f"#(proposal {each.pk})" for each in earlier]
    parts = [
        f"Part of #{proposal.part_of}" if proposal.part_of else "",
        f"Depends on: {', '.join(dict.fromkeys(numbers))}" if numbers else "",
        proposal.body,
    ]
    return "\n\n".join(filter(None, parts))


def shown_text(proposal: Proposal) -> str:
    if proposal.kind in (Proposal.Kind.LABEL, Proposal.Kind.REACTION):
        return proposal.body
    return marked(outgoing_body(proposal, dependencies_of(proposal)), marker_key(proposal))


def dependencies_of(proposal: Proposal) -> list[Proposal]:
    return list(Proposal.objects.filter(pk__in=proposal.depends_on).order_by("pk"))
