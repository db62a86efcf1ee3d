from django.http import HttpRequest, RawPostDataException
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.security import HttpBearer

from forgeai.api import (
    activity_routes,
    agent_routes,
    audit_routes,
    automation_routes,
    budget_routes,
    chat_routes,
    errors,
    file_routes,
    hold_routes,
    memory_routes,
    model_routes,
    plan_routes,
    proposal_routes,
    pull_routes,
    repository_routes,
    review_routes,
    revising_routes,
    role_routes,
    rule_routes,
    run_routes,
    search_routes,
    trigger_routes,
    wait_routes,
)
from policy import OutageError, UserError


class Token(HttpBearer):
    """Describes the scheme in the OpenAPI spec. RequireLogin has already checked the token or session."""

    def __call__(self, request: HttpRequest) -> bool:
        return request.user.is_authenticated

    def authenticate(self, request: HttpRequest, token: str) -> bool:
        return self(request)


# No docs page: django-ninja's loads scripts from a CDN.
api = NinjaAPI(title="ForgeAI", version="1", urls_namespace="api", auth=Token(), docs_url=None)
api.add_router("", repository_routes.router)
api.add_router("", rule_routes.router)
api.add_router("", file_routes.router)
api.add_router("", automation_routes.router)
api.add_router("", trigger_routes.router)
api.add_router("", run_routes.router)
api.add_router("", chat_routes.router)
api.add_router("", hold_routes.router)
api.add_router("", wait_routes.router)
api.add_router("", revising_routes.router)
api.add_router("", pull_routes.router)
api.add_router("", review_routes.router)
api.add_router("", role_routes.router)
api.add_router("", proposal_routes.router)
api.add_router("", memory_routes.router)
api.add_router("", agent_routes.router)
api.add_router("", search_routes.router)
api.add_router("", plan_routes.router)
api.add_router("", budget_routes.router)
api.add_router("", model_routes.router)
api.add_router("", audit_routes.router)
api.add_router("", activity_routes.router)
api.exception_handler(UserError)(errors.refused)
api.exception_handler(OutageError)(errors.refused)
api.exception_handler(ValidationError)(errors.invalid)
api.exception_handler(HttpError)(errors.unreadable)
api.exception_handler(RawPostDataException)(errors.unreadable)
