"""Audits the actions that are refused to someone who is known. A tally keeps anyone from flooding the log."""

from contextlib import suppress
from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from forgeai.accounts import tallies
from forgeai.accounts.addresses import client_address
from forgeai.accounts.credentials import find_token
from forgeai.accounts.middleware import SAFE_METHODS, actor_of, is_api
from runs.audit import log as audit
from runs.audit.actors import Actor
from runs.core.errors import NotFoundError
from runs.core.selectors import get_run

MOST_AN_HOUR = 10
# Set on a request that failed the CSRF check: any site could send one in a user's name.
FORGEABLE = "forgeai.forgeable"


class AuditRefusals(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        is_refused_action = response.status_code == 403 and request.method not in SAFE_METHODS
        if is_refused_action and FORGEABLE not in request.META and (actor := asker(request)).user_id:
            record_refusal(request, actor)
        return response


def asker(request: HttpRequest) -> Actor:
    """A token that may only read is turned away before it becomes the request's actor."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if is_api(request) and scheme.lower() == "bearer" and (token := find_token(secret.strip())):
        return token.as_actor(address=client_address(request))
    return actor_of(request)


def record_refusal(request: HttpRequest, actor: Actor) -> None:
    if (match := request.resolver_match) is None:
        return
    key, hour = f"refusals of user {actor.user_id}", timedelta(hours=1)
    if wait := tallies.spend(key, limit=MOST_AN_HOUR, window=hour):
        if not tallies.spend(f"unlisted {key}", limit=1, window=timedelta(seconds=wait)):
            audit.record("access.refusals_unlisted", actor=actor, target=actor.name, for_seconds=wait)
        return
    # The route and its ids, not the address, which can hold a one-time link or any text at all.
    ids = {name: value for name, value in match.kwargs.items() if type(value) is int and value < 2**63}
    run_id = None
    with suppress(KeyError, NotFoundError):
        run_id = get_run(actor, ids["run_id"]).pk
    audit.record(
        "access.refused", actor=actor, target=f"{request.method} /{match.route}", run_id=run_id, ids=ids
    )
