from django.urls import include, path

from forgeai.console.views import (
    checks,
    custom_agents,
    inbox,
    plans,
    repositories,
    rules,
    runs,
    settings,
    starting,
)

urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("", include("forgeai.console.audit_urls")),
    path("", include("forgeai.console.automation_urls")),
    path("", include("forgeai.console.budget_urls")),
    path("", include("forgeai.console.model_urls")),
    path("", include("forgeai.console.chat.urls")),
    path("", include("forgeai.console.review_urls")),
    path("", include("forgeai.console.search_urls")),
    path("repos", repositories.repository_list, name="repositories"),
    path("repos/new", repositories.connect, name="connect"),
    path("repos/<int:repository_id>", repositories.repository_page, name="repository"),
    path("repos/<int:repository_id>/access", repositories.change_access, name="access"),
    path("repos/<int:repository_id>/policy", rules.explain, name="policy"),
    path("repos/<int:repository_id>/settings/rules", rules.rules, name="rules"),
    path("repos/<int:repository_id>/check", checks.check_setup, name="check"),
    path("repos/<int:repository_id>/settings", settings.main_project, name="settings"),
    path("repos/<int:repository_id>/settings/agents", settings.agents, name="agents"),
    path("repos/<int:repository_id>/settings/fixtures", settings.fixtures, name="fixtures"),
    path("repos/<int:repository_id>/settings/new-sub-project", settings.sub_project, name="new-sub-project"),
    path("repos/<int:repository_id>/settings/sub-projects", settings.sub_projects, name="sub-projects"),
    path(
        "repos/<int:repository_id>/settings/sub-projects/<str:name>", settings.sub_project, name="sub-project"
    ),
    path("runs/new", starting.new_run, name="new-run"),
    path("runs/new/agent", custom_agents.agent_field, name="agent-field"),
    path("repos/<int:repository_id>/custom-agents", custom_agents.custom_agents, name="custom-agents"),
    path("runs/<int:run_id>/plan/skip", plans.skip_task, name="skip-task"),
    path("runs/sample", starting.sample_run, name="sample-run"),
    path("runs/<int:run_id>", runs.run_page, name="run"),
    path("runs/<int:run_id>/live", runs.live, name="live"),
    path("runs/<int:run_id>/earlier", runs.earlier, name="earlier"),
    path("runs/<int:run_id>/attachments/<int:attachment_id>", runs.attachment, name="attachment"),
    path("runs/<int:run_id>/questions/<int:question_id>/answer", runs.answer_question, name="answer"),
    path("runs/<int:run_id>/apply-limits", checks.apply_limits, name="apply-limits"),
    path("runs/<int:run_id>/mark-fixtures", checks.mark_fixtures, name="mark-fixtures"),
    *(
        path(
            f"runs/<int:run_id>/commands/<int:command_id>/{name}",
            runs.answer_command,
            {"allow": allow},
            name=name,
        )
        for name, allow in (("allow", True), ("refuse", False))
    ),
    *(
        path(f"runs/<int:run_id>/{name}", runs.decide, {"decision": name}, name=name)
        for name in runs.DECISIONS
    ),
]
