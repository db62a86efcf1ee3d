"""Stands on both sides of Django's SecurityMiddleware, so that its redirect to HTTPS cannot loop.

Behind a proxy every request arrives as plain HTTP. Django would redirect all that the proxy does not mark
as HTTPS, for ever if it marks none. Here only those are redirected that it marks as plain. A client that
forges the mark redirects nobody but itself.
"""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

View = Callable[[HttpRequest], HttpResponseBase]

HEADER = "HTTP_X_FORWARDED_PROTO"
TOLD = "forgeai.forwarded_proto"


def assume_tls(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if settings.SECURE_SSL_REDIRECT:
            request.META[TOLD] = request.META.get(HEADER, "").partition(",")[0].strip().lower()
            request.META[HEADER] = "http" if is_plain_visit(request) else "https"
        return get_response(request)

    return middleware


def is_plain_visit(request: HttpRequest) -> bool:
    # Of two proxies in a row, the inner one may say "http" of everything. Browsers send Sec-Fetch-Mode
    # only over TLS or to loopback, and a redirect comes too late to protect a body or a token.
    return (
        request.META[TOLD] == "http"
        and request.method in ("GET", "HEAD")
        and not {"HTTP_SEC_FETCH_MODE", "HTTP_AUTHORIZATION"} & request.META.keys()
    )


def drop_assumption(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if TOLD in request.META:
            # Of a secure request Django demands an Origin or a Referer, which scripts do not send.
            from_script = request.method not in ("GET", "HEAD") and "HTTP_ORIGIN" not in request.META
            request.META[HEADER] = "http" if from_script else request.META[TOLD]
        return get_response(request)

    return middleware
