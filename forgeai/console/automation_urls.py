from django.urls import path

from forgeai.console.views import automation, memory, proposals, pulls, triggers, waits
from runs.repos.automation import SECTIONS

urlpatterns = [
    path("repos/<int:repository_id>/automation", automation.first_section, name="automation"),
    path("repos/<int:repository_id>/hook", triggers.hook, name="hook"),
    path("repos/<int:repository_id>/issues", triggers.issues, name="issues"),
    path("runs/<int:run_id>/pull", pulls.panel, name="pull"),
    path("repos/<int:repository_id>/waits", waits.waits, name="waits"),
    *(
        path(f"runs/<int:run_id>/pull/{form}", pulls.submit, {"form": form}, name=f"pull-{form}")
        for form in pulls.FORMS
    ),
    path("repos/<int:repository_id>/memory", memory.memory, name="memory"),
    path("runs/<int:run_id>/proposals", proposals.proposals, name="proposals"),
    *(
        path(
            f"repos/<int:repository_id>/automation/{section.name}",
            automation.section_page,
            {"section": section},
            name=f"automation-{section.name}",
        )
        for section in SECTIONS
    ),
]
