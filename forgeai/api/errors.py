"""Every refusal of the API is `{"detail": "the cause and the remedy"}`."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import HttpError, ValidationError

from forgeai.accounts.middleware import is_api
from policy import OutageError, UserError
from runs.core.errors import ConflictError, ForbiddenError, NotFoundError
from runs.options import current_options

STATUSES = {NotFoundError: 404, ForbiddenError: 403, ConflictError: 409, UserError: 422, OutageError: 503}


def status_of(error: Exception) -> int:
    return next(status for kind, status in STATUSES.items() if isinstance(error, kind))


def json_error(detail: str, status: int) -> JsonResponse:
    return JsonResponse({"detail": current_options().redactor.redact(detail)}, status=status)


def refused(request: HttpRequest, error: Exception) -> JsonResponse:
    return json_error(str(error), status_of(error))


def invalid(request: HttpRequest, error: ValidationError) -> JsonResponse:
    faults = []
    for fault in error.errors[:10]:
        # A location begins with where it was looked for and the view's name for it.
        field = ".".join(map(str, fault["loc"][2:] or fault["loc"][-1:]))[:100]
        faults.append(f"{field}: {'Send a JSON object' if field == 'body' else fault['msg']}.")
    return json_error(" ".join(faults), 422)


def unreadable(request: HttpRequest, error: Exception) -> JsonResponse:
    if isinstance(error, HttpError) and error.status_code != 400:
        return json_error(str(error), error.status_code)
    return json_error("The body is not valid JSON. Send a JSON object.", 400)


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    return json_error("There is no such route. /api/v1/openapi.json lists them; none ends in a slash.", 404)


def errors_as_json(
    get_response: Callable[[HttpRequest], HttpResponseBase],
) -> Callable[[HttpRequest], HttpResponseBase]:
    """For the one refusal that django-ninja gives no handler for."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if response.status_code != 405 or not is_api(request):
            return response
        refusal: HttpResponse = json_error(f"This route takes only {response['Allow']}.", 405)
        refusal["Allow"] = response["Allow"]
        return refusal

    return middleware
