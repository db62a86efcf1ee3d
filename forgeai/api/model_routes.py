from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Router, Status

from forgeai.accounts.middleware import actor_of
from forgeai.api.budget_routes import Answer, Body
from forgeai.api.paging import page_of
from forgeai.api.schemas import Listing
from runs.audit.actors import Role
from runs.catalog import setting, tasks
from runs.catalog.choices import choices_for
from runs.catalog.listings import ListedModel, current_listings
from runs.catalog.overview import overview
from runs.core.model_defaults import providers_of
from runs.core.permissions import require_role
from runs.core.selectors import live_workers

router = Router(tags=["models"])


class NamedModel(Body):
    model: str


class DefaultChange(NamedModel):
    sampling: dict[str, float | None] = {}


class DefaultsChange(Body):
    # By role. null removes that role's default.
    defaults: dict[str, DefaultChange | None]

    def by_role(self) -> dict[str, Any]:
        return {role: each and each.model_dump() for role, each in self.defaults.items()}


class LimitChange(Body):
    # Required, so that a body that leaves it out lifts no limit.
    allowed_providers: list[str] | None


class ProviderAnswer(Answer):
    provider: str
    models: list[ListedModel]
    problem: str


class ChoicesAnswer(Listing[ListedModel]):
    default: str | None
    chat_default: str | None
    allowed_providers: list[str] | None


class DefaultAnswer(Answer):
    source: str
    role: str
    model: str
    sampling: dict[str, int | float]


class RoleAnswer(Answer):
    role: str
    own: DefaultAnswer | None
    in_effect: DefaultAnswer | None
    passed_over: list[str]


class OverviewAnswer(Answer):
    roles: list[RoleAnswer]
    fallbacks: list[str]
    fallbacks_passed_over: list[str]
    allowed_providers: list[str] | None
    providers: list[str]


class ModelTaskAnswer(Answer):
    id: int
    kind: str
    model: str
    status: str
    message: str
    completed_bytes: int
    total_bytes: int
    seconds: float | None
    cost_usd: float | None
    created_at: datetime


def overview_answer(request: HttpRequest, repository_id: int | None) -> OverviewAnswer:
    return OverviewAnswer.model_validate(overview(repository_id, actor=actor_of(request)))


@router.get("/models", response=Listing[ProviderAnswer])
def list_provider_models(request: HttpRequest, refresh: bool = False) -> Listing[ProviderAnswer]:
    require_role(actor_of(request), Role.ADMIN, "see every provider's models")
    listings = current_listings(providers_of(live_workers()), refresh=refresh)
    return Listing[ProviderAnswer](
        items=[ProviderAnswer.model_validate(each) for each in listings], next=None
    )


@router.get("/models/defaults", response=OverviewAnswer)
def get_model_defaults(request: HttpRequest) -> OverviewAnswer:
    return overview_answer(request, None)


@router.patch("/models/defaults", response=OverviewAnswer)
def set_model_defaults(request: HttpRequest, body: DefaultsChange) -> OverviewAnswer:
    setting.set_defaults(None, body.by_role(), actor=actor_of(request))
    return overview_answer(request, None)


@router.post("/models/pull", response={202: ModelTaskAnswer})
def start_model_pull(request: HttpRequest, body: NamedModel) -> Status[ModelTaskAnswer]:
    return Status(202, ModelTaskAnswer.model_validate(tasks.start_pull(body.model, actor=actor_of(request))))


@router.post("/models/test", response={202: ModelTaskAnswer})
def start_model_test(request: HttpRequest, body: NamedModel) -> Status[ModelTaskAnswer]:
    return Status(202, ModelTaskAnswer.model_validate(tasks.start_test(body.model, actor=actor_of(request))))


@router.get("/models/tasks", response=Listing[ModelTaskAnswer])
def list_model_tasks(request: HttpRequest, cursor: str = "") -> Listing[ModelTaskAnswer]:
    page = page_of(tasks.visible_tasks(actor_of(request)), cursor)
    items = [ModelTaskAnswer.model_validate(row) for row in page.rows]
    return Listing[ModelTaskAnswer](items=items, next=page.next)


@router.get("/models/tasks/{int:task_id}", response=ModelTaskAnswer)
def get_model_task(request: HttpRequest, task_id: int) -> ModelTaskAnswer:
    return ModelTaskAnswer.model_validate(tasks.get_task(actor_of(request), task_id))


@router.post("/models/tasks/{int:task_id}/cancel", response=ModelTaskAnswer)
def cancel_model_task(request: HttpRequest, task_id: int) -> ModelTaskAnswer:
    return ModelTaskAnswer.model_validate(tasks.cancel_task(task_id, actor=actor_of(request)))


@router.get("/repos/{int:repo_id}/models", response=ChoicesAnswer)
def list_model_choices(request: HttpRequest, repo_id: int) -> ChoicesAnswer:
    return ChoicesAnswer(**vars(choices_for(actor_of(request), repo_id)), next=None)


@router.get("/repos/{int:repo_id}/models/defaults", response=OverviewAnswer)
def get_repository_model_defaults(request: HttpRequest, repo_id: int) -> OverviewAnswer:
    return overview_answer(request, repo_id)


@router.patch("/repos/{int:repo_id}/models/defaults", response=OverviewAnswer)
def set_repository_model_defaults(request: HttpRequest, repo_id: int, body: DefaultsChange) -> OverviewAnswer:
    setting.set_defaults(repo_id, body.by_role(), actor=actor_of(request))
    return overview_answer(request, repo_id)


@router.put("/repos/{int:repo_id}/models/limit", response=OverviewAnswer)
def limit_providers(request: HttpRequest, repo_id: int, body: LimitChange) -> OverviewAnswer:
    setting.limit_providers(repo_id, body.allowed_providers, actor=actor_of(request))
    return overview_answer(request, repo_id)
