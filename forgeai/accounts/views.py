import threading
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from forgeai.accounts import actions
from forgeai.accounts.lockouts import client_address
from forgeai.accounts.middleware import actor_of
from policy import UserError
from runs.audit import log as audit
from runs.core.errors import NotFoundError

PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"
# An address's attempts take turns, or a burst would be all tried before the first was counted.
TURNS = tuple(threading.Lock() for _ in range(64))


class Login(auth_views.LoginView):
    template_name = "accounts/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"has_admin": actions.has_admin()}

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        with TURNS[hash(client_address(request)) % len(TURNS)]:
            form = self.get_form()
            if form.is_valid():
                return self.form_valid(form)
            self.audit_failure(form)
            return self.form_invalid(form)

    @transaction.atomic
    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        audit_login(self.request)
        return response

    def audit_failure(self, form: AuthenticationForm) -> None:
        """Only counted attempts are written, so the lockout bounds the audit rows too."""
        if getattr(self.request, "axes_failures_since_start", None) is None:
            return
        name = form.cleaned_data["username"]
        name = name if actions.USER_NAME.fullmatch(name) else "(not a user name)"
        locked = bool(getattr(self.request, "axes_locked_out", False))
        actor = replace(actor_of(self.request), name=name)
        audit.record("login.failed", actor=actor, target=name, locked_out=locked)


def audit_login(request: HttpRequest) -> None:
    actor = actor_of(request)
    audit.record("login.succeeded", actor=actor, target=actor.name)


def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    response = render(request, "accounts/locked_out.html", {"minutes": seconds // 60}, status=429)
    response["Retry-After"] = seconds
    return response


@login_not_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def one_time_link(request: HttpRequest, secret: str) -> HttpResponse:
    """A GET uses nothing up: chat programs fetch the links that they are shown."""
    context: dict[str, Any] = {"account": actions.usable_link(secret).user}
    if request.method != "POST":
        return render(request, "accounts/link.html", context)
    name, password = request.POST.get("username", "").strip(), request.POST.get("password", "")
    try:
        user = actions.use_link(secret, name=name, password=password, address=client_address(request))
    except NotFoundError:
        raise
    except UserError as error:
        return render(request, "accounts/link.html", context | {"error": error, "name": name}, status=422)
    auth.login(request, user, backend=PASSWORD_BACKEND)
    audit_login(request)
    return redirect("inbox")
