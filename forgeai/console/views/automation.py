"""A repository's settings for work with its forge, a page for each section."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_safe

from forgeai.accounts.middleware import actor_of
from forgeai.console.section_form import controls_of, values_of, with_labels
from forgeai.console.views.settings import form_page, repository_to_change
from policy import UserError
from runs.core.actions.automation import change_section
from runs.repos.automation import SECTIONS
from runs.repos.automation.section import Section
from runs.repos.models import Repository


def sections_for(repository: Repository) -> list[type[Section]]:
    return [section for section in SECTIONS if repository.has_pull_requests or not section.needs_forge]


@require_safe
def first_section(request: HttpRequest, repository_id: int) -> HttpResponse:
    first = sections_for(repository_to_change(request, repository_id))[0]
    return redirect(f"automation-{first.name}", repository_id)


@require_http_methods(["GET", "HEAD", "POST"])
def section_page(request: HttpRequest, repository_id: int, section: type[Section]) -> HttpResponse:
    repository = repository_to_change(request, repository_id)
    controls = controls_of(section.of(repository), request.POST if request.method == "POST" else None)

    def save() -> None:
        try:
            change_section(repository_id, section, values_of(controls), actor=actor_of(request))
        except UserError as refusal:
            raise type(refusal)(with_labels(str(refusal), controls)) from None

    context = {
        "tab": "automation",
        "section": section.of(repository),
        "sections": [(f"automation-{each.name}", each.heading) for each in sections_for(repository)],
        "controls": controls,
    }
    return form_page(
        request, repository, "automation/section.html", context, save, then=f"automation-{section.name}"
    )
