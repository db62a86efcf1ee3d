"""A pair of routes for each section of a repository's automation settings."""

from django.http import HttpRequest
from ninja import Router

from forgeai.accounts.middleware import actor_of
from runs.core import selectors
from runs.core.actions.automation import change_section
from runs.repos.automation import SECTIONS
from runs.repos.automation.section import Section

router = Router(tags=["automation"])


def add_routes(section: type[Section]) -> None:
    path = f"/repos/{{int:repo_id}}/automation/{section.name}"

    @router.get(path, response=section, operation_id=f"get_{section.name}", url_name=f"get_{section.name}")
    def get_section(request: HttpRequest, repo_id: int) -> Section:
        return section.of(selectors.get_repository(actor_of(request), repo_id))

    @router.patch(path, response=section, operation_id=f"change_{section.name}")
    def patch_section(request: HttpRequest, repo_id: int, changes: section) -> Section:  # type: ignore[valid-type]
        given = Section.model_dump(changes, mode="json", exclude_unset=True)
        return section.of(change_section(repo_id, section, given, actor=actor_of(request)))


for each in SECTIONS:
    add_routes(each)
