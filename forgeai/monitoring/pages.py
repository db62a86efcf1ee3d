from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from forgeai.accounts.middleware import actor_of, is_api
from forgeai.api.activity_routes import ActivityAnswer
from runs.core.activity import activity_for
from runs.core.models import Run
from runs.core.schedulers import live_schedulers
from runs.core.workload import queue_of, worker_loads
from runs.options.version import installed_version


@require_safe
@vary_on_headers("Accept", "Authorization")
def activity(request: HttpRequest) -> HttpResponse:
    found = activity_for(actor_of(request))
    if is_api(request):
        return JsonResponse(ActivityAnswer.of(found).model_dump())
    return render(request, "monitoring/activity.html", {"activity": found})


@require_safe
def workers(request: HttpRequest) -> HttpResponse:
    context = {
        "loads": worker_loads(actor_of(request)),
        "queue": queue_of(Run.objects.all()),
        "schedulers": live_schedulers(),
        "version": installed_version(),
    }
    return render(request, "monitoring/workers.html", context)
