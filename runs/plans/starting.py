"""Starts a run that may name a custom agent and a plan file. Console and API both start runs here."""

from collections.abc import Sequence
from decimal import Decimal

from policy import Access, UserError, normalize_path
from runs.audit.actors import Actor
from runs.core import actions
from runs.core.actions.inputs import checked_text
from runs.core.actions.starting import require_requester
from runs.core.models import Run
from runs.core.selectors import get_repository
from runs.custom_agents.selectors import choose_agent
from runs.repos.automation.roles import TeamRole, plain_name
from runs.repos.models import Repository

MAX_PATH = 255


def start_run(
    repository_id: int,
    task: str,
    *,
    base: str = "",
    model: str = "",
    plan_approval: bool = False,
    max_cost_usd: Decimal | float | None = None,
    attachments: Sequence[actions.Upload] = (),
    role: str = "",
    agent: str = "",
    plan_file: str = "",
    actor: Actor,
) -> Run:
    repository = get_repository(actor, repository_id)
    require_requester(actor)
    if plan_file := checked_text(plan_file, "plan file", MAX_PATH):
        plan_file = checked_path(repository, plan_file)
        if plain_name(role) not in ("", TeamRole.IMPLEMENTER, TeamRole.DEVOPS):
            raise UserError(
                "Only an implementer or devops can work through a plan. Choose one of those roles."
            )
        task = task.strip() or f"Work through {plan_file}"
    return actions.start_run(
        repository_id,
        task,
        base=base,
        model=model,
        plan_approval=plan_approval,
        max_cost_usd=max_cost_usd,
        attachments=attachments,
        role=role,
        agent=choose_agent(repository, agent),
        plan_file=plan_file,
        actor=actor,
    )


def checked_path(repository: Repository, typed: str) -> str:
    for access in (Access.READ, Access.WRITE):
        if not (decision := repository.policy.check_path(typed, access)).allowed:
            raise UserError(f"ForgeAI must read and mark the plan file, but may not: {decision.reason}")
    path = normalize_path(typed)
    if not (path.startswith("plans/") and path.lower().endswith(".md")):
        raise UserError("A plan is a Markdown file in the folder plans. Give a path such as plans/search.md.")
    return path
