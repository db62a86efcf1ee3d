from django.urls import path

from forgeai.console.views import audit, inbox, repositories, runs, starting

urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("audit", audit.audit_log, name="audit"),
    path("repos", repositories.repository_list, name="repositories"),
    path("repos/new", repositories.connect, name="connect"),
    path("repos/<int:repository_id>", repositories.repository_page, name="repository"),
    path("repos/<int:repository_id>/access", repositories.change_access, name="access"),
    path("runs/new", starting.new_run, name="new-run"),
    path("runs/sample", starting.sample_run, name="sample-run"),
    path("runs/<int:run_id>", runs.run_page, name="run"),
    path("runs/<int:run_id>/live", runs.live, name="live"),
    path("runs/<int:run_id>/revisions/<int:number>/patch", runs.patch, name="patch"),
    path("runs/<int:run_id>/revisions/<int:number>/files/<int:file_number>", runs.file_lines, name="file"),
    *(
        path(f"runs/<int:run_id>/{name}", runs.decide, {"decision": name}, name=name)
        for name in runs.DECISIONS
    ),
]
