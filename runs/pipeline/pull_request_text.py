"""The words that go to the forge: branch name, commit message, and the pull request's title and body."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runs.budgets.usage import last_model_of, models_of_run
from runs.core.evidence import Evidence
from runs.core.models import Approval, Run
from runs.forges.marker import marked
from runs.options import current_options
from runs.pipeline.inert import code_block, code_span, one_line, without_trailers, without_verdict, wrapped
from runs.pipeline.proof.comparing import ON_THE_CHANGE, ONLY_IMPORT
from runs.pipeline.proof.wording import case_lists
from runs.pipeline.template_filling import fill_template
from runs.repos.automation.conventions import BRANCH_PATTERN, Conventions
from runs.repos.automation.name_patterns import filled

BRANCH_PREFIX = "forgeai/"
# With these, a body stays under GitHub's 65,536 characters.
MAX_SUMMARY = 8_000
MAX_TASK = 4_000
MAX_EDITED_TITLE = 240
MAX_FLAG = 1_800
MAX_LISTED = 10
# Past this a template is left out, to keep room for the approvals.
MAX_FILLED_BODY = 50_000
REMARKS = {
    ONLY_IMPORT: " (on the base it only cannot be imported)",
    ON_THE_CHANGE: " (seen only on the change, which may be the cause)",
}


@dataclass(frozen=True)
class PeoplesPart:
    """What people have put into a revision themselves. A title or a text counts only with its author."""

    code_by: tuple[str, ...] = ()
    title: str = ""
    title_by: str = ""
    text: str = ""
    text_by: str = ""

    @property
    def words_by(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.title_by, self.text_by))))


NOBODY = PeoplesPart()
USUAL = Conventions()


def issue_of(run: Run) -> int | None:
    return run.thread.issue_number if run.thread else None


def slug_of(words: str) -> str:
    plain = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", plain.lower())[:6])[:40].strip("-")


def placeholders(run: Run) -> dict[str, str]:
    return {
        "run": str(run.pk),
        "key": run.key[:4],
        "issue": str(issue_of(run) or "task"),
        "role": slug_of(run.role) or "implementer",
        "slug": slug_of(run.headline) or "change",
    }


def branch_name(run: Run, pattern: str = BRANCH_PATTERN) -> str:
    return filled(pattern, placeholders(run))


def title(run: Run, people: PeoplesPart = NOBODY, conventions: Conventions = USUAL) -> str:
    """A person's title stands as it is, since what they edited had been through the pattern."""
    if people.title_by and (edited := one_line(people.title, MAX_EDITED_TITLE)):
        return with_own_issue(run, edited)
    pattern = conventions.title_pattern
    if not issue_of(run):
        kept = (word for word in pattern.split() if "{issue}" not in word or "{title}" in word)
        pattern = " ".join(kept)
    words = without_verdict(plain_title(run))
    # The model may have followed the convention by itself.
    words = words.removeprefix(pattern.partition("{title}")[0]) or words
    whole = one_line(filled(pattern, placeholders(run) | {"title": words}), MAX_EDITED_TITLE)
    return with_own_issue(run, whole) if "#{issue}" in pattern else whole


def with_own_issue(run: Run, line: str) -> str:
    """In an inert line, lets the run's own issue be a reference again."""
    issue = issue_of(run)
    own = rf"(?<![^\s(\[])\N{{FULLWIDTH NUMBER SIGN}}{issue}(?!\w)"
    return re.sub(own, f"#{issue}", line) if issue else line


def plain_title(run: Run) -> str:
    first_line = run.summary.partition("\n")[0].lstrip("# ")
    return one_line(first_line, 100) or one_line(run.headline, 100) or "Change by ForgeAI"


def commit_message(run: Run, people: PeoplesPart = NOBODY, conventions: Conventions = USUAL) -> str:
    subject, summary = title(run, people, conventions), people.text if people.text_by else run.summary
    first_line, _, rest = summary.partition("\n")
    is_title = one_line(first_line, MAX_EDITED_TITLE) == subject if people.text_by else len(first_line) <= 100
    trailers = [
        f"ForgeAI-Run: {run.pk}",
        *(f"Edited-by: {one_line(name, 200)}" for name in people.code_by),
        *(f"Reworded-by: {one_line(name, 200)}" for name in people.words_by),
    ]
    if conventions.sign_off:
        trailers.append(f"Signed-off-by: {conventions.author_name} <{conventions.author_email}>")
    details = without_trailers(without_verdict(wrapped(rest if is_title else summary, 72, MAX_SUMMARY)))
    return "\n\n".join(part for part in (subject, details, "\n".join(trailers)) if part) + "\n"


def is_as_proposed_in_a_chat(run: Run) -> bool:
    return hasattr(run, "handover") and not run.turns.filter(conversation="coder").exists()


def authors_of(run: Run) -> list[str]:
    """By the ledger: a role's default, a fallback or a chat's model may have done the work."""
    handover = getattr(run, "handover", None)
    in_chat = models_of_run(handover.chat.run_id, "chat", until=run.created_at) if handover else []
    return list(dict.fromkeys([*in_chat, *models_of_run(run.pk, "coder")])) or [run.model]


def in_words(run: Run, models: Sequence[str]) -> str:
    if run.is_scripted:
        return "a scripted model"
    return f"the model{'s' * (len(models) > 1)} {', '.join(map(code_span, models))}"


def summary_sections(run: Run, people: PeoplesPart) -> list[str]:
    """A person's text is as inert as a model's: it begins as the model's, and must not pass for evidence."""
    author = in_words(run, authors_of(run))
    if not people.text_by:
        last = in_words(run, [last_model_of(run.pk, "coder") or run.model])
        speaker = code_span(run.owner.username) if is_as_proposed_in_a_chat(run) else last
        sections = [f"In the words of {speaker}:", code_block(run.summary, MAX_SUMMARY)]
    elif people.text:
        sections = [f"As edited by {code_span(people.text_by)}:", code_block(people.text, MAX_SUMMARY)]
    else:
        sections = [f"Removed by {code_span(people.text_by)}."]
    if people.code_by:
        editors = ", ".join(map(code_span, people.code_by))
        sections.append(f"The change was written by {author} and edited by {editors}.")
    elif people.text_by:
        sections.append(f"The change was written by {author}.")
    if people.title_by:
        sections.append(f"The title was edited by {code_span(people.title_by)}.")
    return sections


def body(run: Run, evidence: Evidence, commit: str, people: PeoplesPart = NOBODY, template: str = "") -> str:
    public_url = current_options().public_url
    name = f"[ForgeAI run {run.pk}]({public_url}/runs/{run.pk})" if public_url else f"ForgeAI run {run.pk}"
    verdict = f"**Verdict: {evidence.verdict}.** {evidence.explanation}"
    answers = {
        "summary": "\n\n".join(summary_sections(run, people)),
        "issue": f"Closes #{issue}" if (issue := issue_of(run)) and not run.continued_branch else "",
        "evidence": "\n\n".join([verdict, *evidence_sections(evidence)]),
    }
    blocks, left = fill_template(template, answers)
    if sum(map(len, [*blocks, *left.values()])) > MAX_FILLED_BODY:
        blocks, left = [], answers
    # The first line is always ours, so that no template gets a word in before the verdict.
    lead = f"ForgeAI's verdict is **{evidence.verdict}**. Headings, quotations and boxes are the template's."
    sections = [
        *([lead, *blocks] if blocks else []),
        *(f"## {topic.title()}\n\n{answer}" for topic, answer in left.items() if answer),
        "## Task",
        marked(code_block(run.task, MAX_TASK)).rstrip(),
        f"---\n\n{name}, commit {commit}.",
        f"Requested by {code_span(run.owner.username)}.",
    ]
    return "\n\n".join(sections)


def evidence_sections(evidence: Evidence) -> list[str]:
    # One section for each kind, so that many flags of one kind cannot crowd out another.
    details: dict[str, list[str]] = {}
    for flag in evidence.flags:
        details.setdefault(flag.kind.label, []).append(flag.detail)
    sections = [
        f"**Flag: {label}**\n\n" + code_block("\n\n".join(texts), MAX_FLAG)
        for label, texts in details.items()
    ]
    if evidence.measurements:
        rows = [
            f"| {suite.label} | {suite.passed} | {suite.failed} | {suite.skipped} |"
            for suite in evidence.test_runs
        ]
        sections.append("\n".join(["| Tests | Passed | Failed | Skipped |", "|---|--:|--:|--:|", *rows]))
        where = "in fresh containers with no network" if evidence.driver == "docker" else "with no sandbox"
        sections.append(f"Measured {where}, by {code_span(evidence.test_command)}, on tree {evidence.tree}.")
    for check in evidence.checks:
        outcome = "passes" if check.passed else "**fails**"
        sections.append(f"The {check.name} command {code_span(check.command)} {outcome}.")
    for heading, cases in case_lists(evidence.tests):
        remarks = {case.id: REMARKS.get(case.detail, "") for case in cases}
        sections.append(bullet_list(heading, list(remarks), remarks))
    if evidence.withheld:
        sections.append(bullet_list("Withheld from the tests", evidence.withheld))
    if evidence.notes:
        sections.append(code_block("\n".join(evidence.notes), MAX_TASK))
    return sections


def bullet_list(heading: str, items: Sequence[str], remarks: Mapping[str, str] | None = None) -> str:
    lines = [f"- {code_span(item)}{(remarks or {}).get(item, '')}" for item in items[:MAX_LISTED]]
    if len(items) > MAX_LISTED:
        lines.append(f"- and {len(items) - MAX_LISTED} more")
    return "\n".join([f"{heading}:", "", *lines])


def with_approvals(approved_body: str, approvals: Sequence[Approval]) -> str:
    """The only words added after the approval: who gave it, and why, where a reason was needed."""
    sections = [approved_body]
    for approval in approvals:
        sections.append(f"Approved by {code_span(approval.approver.username)}.")
        if approval.override_reason:
            reason = current_options().redactor.redact(approval.override_reason)
            sections.append(f"Their reason:\n\n{code_block(reason, MAX_TASK)}")
    return "\n\n".join(sections) + "\n"
