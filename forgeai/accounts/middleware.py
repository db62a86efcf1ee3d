"""Denies by default: a view is public only if it is marked `login_not_required`."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from ninja.utils import check_csrf

from forgeai.accounts.addresses import client_address
from forgeai.accounts.credentials import find_token, note_use
from forgeai.accounts.factors import has_factor
from forgeai.accounts.models import AccessSettings, Scope, User
from runs.audit.actors import Actor

View = Callable[[HttpRequest], HttpResponseBase]

HSTS = "max-age=31536000"
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
TOKEN_ACTOR = "forgeai.token_actor"
# All that is open to someone who must add a second factor.
ENROLMENT = {"account", "add-totp", "add-passkey", "logout"}


def is_api(request: HttpRequest) -> bool:
    """Whether a program is answered: in JSON, and by a token as well as a session."""
    if request.path_info == "/activity":
        by_token = request.headers.get("Authorization", "").lower().startswith("bearer ")
        return by_token or request.headers.get("Accept", "").startswith("application/json")
    return request.path_info.startswith("/api/") or request.path_info == "/status"


def url_name(request: HttpRequest) -> str | None:
    return request.resolver_match.view_name if request.resolver_match else None


def owes_factor(user: Any) -> bool:
    return AccessSettings.current().require_second_factor and not has_factor(user)


def actor_of(request: HttpRequest) -> Actor:
    """Ask this, never `request.user`, which knows nothing of a token's limits. Nobody may do nothing."""
    if isinstance(of_token := request.META.get(TOKEN_ACTOR), Actor):
        return of_token
    address, via = client_address(request), "api" if is_api(request) else "console"
    user = getattr(request, "user", None)
    if isinstance(user, User):
        return user.as_actor(address=address, via=via)
    return Actor(name="(nobody)", address=address, via=via)


class RequireLogin(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: View, *_: Any) -> HttpResponse | None:
        if is_api(request):
            return api_refusal(request)
        is_known = request.user.is_authenticated
        if not getattr(view, "login_required", True):
            return None
        if is_known and (url_name(request) in ENROLMENT or not owes_factor(request.user)):
            return None
        if request.headers.get("HX-Request"):
            # A poll must not send the browser away from what a person is typing.
            return HttpResponse(status=401)
        return redirect("account") if is_known else redirect_to_login(request.get_full_path())


def api_refusal(request: HttpRequest) -> HttpResponse | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return token_refusal(request, token.strip())
    if not request.user.is_authenticated:
        return unauthorized("Send `Authorization: Bearer TOKEN`. Make a token with `forgeai token create`.")
    if owes_factor(request.user):
        return JsonResponse({"detail": "An admin requires a second factor. Add one at /account."}, status=403)
    # django-ninja exempts its views from Django's own check.
    return check_csrf(request)


def token_refusal(request: HttpRequest, secret: str) -> HttpResponse | None:
    token, address = find_token(secret), client_address(request)
    if token is None:
        return unauthorized("The token is unknown or has expired. Make one with `forgeai token create`.")
    note_use(token, address)
    if token.scope == Scope.READ and request.method not in SAFE_METHODS:
        detail = "This token's scope is read, so it changes nothing. Use a token with a wider scope."
        return JsonResponse({"detail": detail}, status=403)
    request.user, request.META[TOKEN_ACTOR] = token.user, token.as_actor(address=address)
    return None


def unauthorized(detail: str) -> JsonResponse:
    return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})


def private_responses(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.setdefault("Cache-Control", "private, no-cache")
        # Django sends HSTS only on requests that it knows to be secure, which behind a proxy is none.
        if settings.SESSION_COOKIE_SECURE:
            response.setdefault("Strict-Transport-Security", HSTS)
        return response

    return middleware
