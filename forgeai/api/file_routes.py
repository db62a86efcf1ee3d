from django.http import HttpRequest
from ninja import Router

from forgeai.accounts.middleware import actor_of
from runs.chat.browsing.places import Place, browse
from runs.chat.selectors import get_chat
from runs.core.selectors import get_repository

router = Router(tags=["files"])


@router.get("/repos/{int:repo_id}/files", response=Place)
def browse_repository(
    request: HttpRequest, repo_id: int, path: str = "", branch: str = "", first_line: int = 1, find: str = ""
) -> Place:
    actor = actor_of(request)
    repository = get_repository(actor, repo_id)
    return browse(repository, path, actor=actor, branch=branch, first_line=first_line, find=find)


@router.get("/chats/{int:chat_id}/files", response=Place)
def browse_chat(
    request: HttpRequest, chat_id: int, path: str = "", first_line: int = 1, find: str = ""
) -> Place:
    actor = actor_of(request)
    return browse(get_chat(actor, chat_id).run, path, actor=actor, first_line=first_line, find=find)
