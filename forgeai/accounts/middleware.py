"""Denies by default: a view is public only if it is marked `login_not_required`."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from ninja.utils import check_csrf

from forgeai.accounts.credentials import user_with_token
from forgeai.accounts.lockouts import client_address
from forgeai.accounts.models import User
from runs.audit.actors import Actor

View = Callable[[HttpRequest], HttpResponseBase]

HSTS = "max-age=31536000"


def is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def actor_of(request: HttpRequest) -> Actor:
    """Someone who is not logged in gets an actor that may do nothing."""
    address, via = client_address(request), "api" if is_api(request) else "console"
    user = getattr(request, "user", None)
    if isinstance(user, User):
        return user.as_actor(address=address, via=via)
    return Actor(name="(nobody)", address=address, via=via)


class RequireLogin(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: View, *_: Any) -> HttpResponse | None:
        if is_api(request):
            return api_refusal(request)
        if request.user.is_authenticated or not getattr(view, "login_required", True):
            return None
        if request.headers.get("HX-Request"):
            # A poll must not send the browser away from what a person is typing.
            return HttpResponse(status=401)
        return redirect_to_login(request.get_full_path())


def api_refusal(request: HttpRequest) -> HttpResponse | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        user = user_with_token(token.strip())
        if user is None:
            return unauthorized("The token is unknown or has expired. Make one with `forgeai token create`.")
        request.user = user
        return None
    if not request.user.is_authenticated:
        return unauthorized("Send `Authorization: Bearer TOKEN`. Make a token with `forgeai token create`.")
    # django-ninja exempts its views from Django's own check.
    return check_csrf(request)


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
