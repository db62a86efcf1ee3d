"""A review as a comment: what was measured in our words, and apart from it what the model thinks."""

from runs.budgets.usage import last_model_of
from runs.core.evidence import Evidence
from runs.core.models import Run
from runs.core.role_output import PullReview
from runs.pipeline.inert import code_block, code_span, one_line
from runs.pipeline.pull_request_text import MAX_SUMMARY, bullet_list, evidence_sections

MAX_EXPLANATION = 1_000


def review_comment(run: Run, review: PullReview, evidence: Evidence) -> str:
    opinion = "has no objection" if review.opinion == "approve" else "asks for changes"
    model = last_model_of(run.pk, "reviewer") or run.model
    left_out = bullet_list("Changed, but neither read nor tested", review.left_out)
    sections = [
        f"## Measured\n\nCommit {review.head_commit}, against its merge base {run.base_commit}.",
        f"**Verdict: {evidence.verdict}.** {one_line(evidence.explanation, MAX_EXPLANATION)}",
        *([left_out] if review.left_out else []),
        *evidence_sections(evidence),
        f"## A model's opinion\n\nThe model {code_span(model)} {opinion}. This is not evidence.",
        *([code_block(run.summary, MAX_SUMMARY)] if run.summary.strip() else []),
        f"---\n\nForgeAI run {run.pk}. This comment approves nothing.",
    ]
    return "\n\n".join(sections)
