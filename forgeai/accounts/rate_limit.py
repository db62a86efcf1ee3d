"""Limits writes: by user, over all their sessions and tokens, or by address before a login."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from forgeai.accounts import tallies
from forgeai.accounts.addresses import client_network
from forgeai.accounts.middleware import SAFE_METHODS, url_name
from forgeai.console.errors import error_response

# Each of these stores a session or an audit row, or calls the OIDC provider.
COSTLY_READS = {
    *("passkey-login", "oidc-login", "oidc-callback"),
    *("audit-export", "api:export_audit_entries", "api:get_export"),
}
# A forge sends for everybody from a few addresses, and does not send again.
UNLIMITED = {"logout", "webhook-github", "webhook-forgejo"}


class LimitWrites(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        limit, name = settings.FORGEAI_ACCESS.writes_per_minute, url_name(request)
        if not limit or name in UNLIMITED or (request.method in SAFE_METHODS and name not in COSTLY_READS):
            return None
        who = f"user {request.user.pk}" if request.user.is_authenticated else client_network(request)
        wait = tallies.spend(f"writes of {who}", limit=limit, window=timedelta(minutes=1))
        if not wait:
            return None
        message = (
            f"That is more than {limit:,} changes in a minute. Send it again in {wait} seconds. "
            "FORGEAI_WRITES_PER_MINUTE sets the limit."
        )
        response = error_response(request, 429, message)
        response["Retry-After"] = wait
        return response
