"""Refusals and faults, as a page or, under /api/, as JSON."""

import sys
from http import HTTPStatus

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from forgeai.accounts.middleware import is_api
from forgeai.accounts.refusals import FORGEABLE
from forgeai.api.errors import json_error, no_such_route, status_of
from forgeai.console.site import Site
from policy import OutageError, UserError
from runs.audit.actors import Actor

TITLES = {403: "Not allowed", 404: "Not found", 422: "That did not work", 500: "Something broke"}
NO_DATABASE = "The database is away, or its disk is full. Try again in a moment, or tell an admin."


class RefusalsAsPages(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, UserError | OutageError):
            return error_response(request, status_of(error), str(error))
        return None


def error_response(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if is_api(request):
        return json_error(message, status)
    context = {"status": status, "title": TITLES.get(status, HTTPStatus(status).phrase), "message": message}
    if status == 500 or message == NO_DATABASE:
        # Drawn for nobody: reading the session may be what failed.
        page = render_to_string("error.html", context | {"console": Site(Actor(name="(nobody)"))})
        return HttpResponse(page, status=status)
    return render(request, "error.html", context, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        remedy = "Set FORGEAI_PUBLIC_URL, or list the name in FORGEAI_ALLOWED_HOSTS."
        return error_response(request, 400, f"ForgeAI does not answer to this host name. {remedy}")
    if isinstance(exception, RequestDataTooBig):
        limit = f"the limit is {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes, apart from attached files"
        return error_response(
            request, 413, f"The request is too large: {limit}. Shorten it and send it again."
        )
    if isinstance(exception, TooManyFieldsSent | TooManyFilesSent):
        fields, files = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS, settings.DATA_UPLOAD_MAX_NUMBER_FILES
        limit = f"{fields:,} fields or {files} files"
        return error_response(request, 413, f"The request has more than {limit}. Send fewer.")
    return error_response(request, 400, "The request could not be read. Check it and send it again.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 403, "Your role does not allow that. Ask an admin.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_api(request):
        return no_such_route(request)
    return error_response(request, 404, "There is no page at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(sys.exception(), OperationalError | InterfaceError):
        return error_response(request, 503, NO_DATABASE)
    return error_response(request, 500, "This is a fault in ForgeAI. The server's log has the details.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    request.META[FORGEABLE] = True
    remedy = (
        "With a session, send the csrftoken cookie's value as X-CSRFToken."
        if is_api(request)
        else "Go back, reload the page and try again, with cookies allowed."
    )
    proxy = "Behind a proxy, FORGEAI_PUBLIC_URL must be the address in the browser."
    return error_response(request, 403, f"The request failed the CSRF check. {remedy} {proxy}")
