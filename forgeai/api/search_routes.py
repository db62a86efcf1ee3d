from datetime import datetime

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, ConfigDict

from forgeai.accounts.middleware import actor_of
from runs.core.selectors import get_repository
from runs.search import actions
from runs.search.models import Index
from runs.search.results import Results

router = Router(tags=["search"])


class IndexAnswer(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    state: str
    phase: str
    done: int
    total: int
    commit: str
    files: int
    passages: int
    new_files: int
    ranking: str
    notice: str
    error: str
    synced_at: datetime | None
    automatic: bool = False


class SearchAnswer(Results):
    next: str | None = None


def answer_of(index: Index) -> IndexAnswer:
    automatic = actions.syncs_by_itself(index.repository)
    return IndexAnswer.model_validate(index).model_copy(update={"automatic": automatic})


@router.get("/repos/{int:repo_id}/search", response=SearchAnswer)
def search_code(request: HttpRequest, repo_id: int, q: str = "", limit: int = actions.USUAL_HITS) -> Results:
    return SearchAnswer(**dict(actions.search(repo_id, q, limit, actor=actor_of(request))))


@router.get("/repos/{int:repo_id}/index", response=IndexAnswer)
def get_index(request: HttpRequest, repo_id: int) -> IndexAnswer:
    return answer_of(actions.index_of(get_repository(actor_of(request), repo_id)))


@router.post("/repos/{int:repo_id}/index/sync", response={202: IndexAnswer})
def sync_index(request: HttpRequest, repo_id: int) -> Status[IndexAnswer]:
    return Status(202, answer_of(actions.request_sync(repo_id, actor=actor_of(request))))
