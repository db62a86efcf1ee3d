from django.http import HttpRequest
from ninja import Router, Status

from forgeai.accounts.middleware import actor_of
from forgeai.api.paging import page_of
from forgeai.api.repository_schemas import Fixtures, NewRepository, RepositoryAnswer, RepositoryChanges
from forgeai.api.schemas import Listing, RunAnswer
from runs.core import actions, selectors

router = Router(tags=["repositories"])


@router.get("/repos", response=Listing[RepositoryAnswer])
def list_repositories(request: HttpRequest, cursor: str = "") -> Listing[RepositoryAnswer]:
    page = page_of(selectors.visible_repositories(actor_of(request)), cursor)
    return Listing[RepositoryAnswer](items=[RepositoryAnswer.of(row) for row in page.rows], next=page.next)


@router.post("/repos", response={201: RepositoryAnswer})
def connect_repository(request: HttpRequest, body: NewRepository) -> Status[RepositoryAnswer]:
    repository = actions.connect_repository(
        body.source,
        test_command=body.test_command or "",
        install_command=body.install_command or "",
        actor=actor_of(request),
    )
    return Status(201, RepositoryAnswer.of(repository))


@router.get("/repos/{int:repo_id}", response=RepositoryAnswer)
def get_repository(request: HttpRequest, repo_id: int) -> RepositoryAnswer:
    return RepositoryAnswer.of(selectors.get_repository(actor_of(request), repo_id))


@router.patch("/repos/{int:repo_id}", response=RepositoryAnswer)
def update_repository(request: HttpRequest, repo_id: int, body: RepositoryChanges) -> RepositoryAnswer:
    changes = body.model_dump(exclude_none=True)
    return RepositoryAnswer.of(actions.update_repository(repo_id, **changes, actor=actor_of(request)))


@router.put("/repos/{int:repo_id}/fixtures", response=RepositoryAnswer)
def set_fixtures(request: HttpRequest, repo_id: int, body: Fixtures) -> RepositoryAnswer:
    return RepositoryAnswer.of(actions.set_fixtures(repo_id, body.paths, actor=actor_of(request)))


@router.post("/repos/{int:repo_id}/check", response={201: RunAnswer})
def check_setup(request: HttpRequest, repo_id: int) -> Status[RunAnswer]:
    return Status(201, RunAnswer.of(actions.check_setup(repo_id, actor=actor_of(request))))
