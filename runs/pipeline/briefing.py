"""What opens an agent's conversation: the task, what people added to it, and the repository's own guide."""

from base64 import b64encode

from policy import Role
from runs.agent.prompting import render
from runs.agent.suite_text import head_and_tail
from runs.core.models import Attachment
from runs.pipeline import model_choice
from runs.pipeline.context import RunContext
from runs.pipeline.extensions import extensions
from runs.pipeline.people import edited_the_plan, said_so_far
from runs.providers import Image, UserTurn
from runs.providers.conversation import BYTES_PER_TOKEN
from sandbox.workspace import Snapshot, Workspace
from sandbox.workspace.text import decode
from sandbox.workspace.workspace import MAX_FILE_BYTES

GUIDES = (
    "agents.md",
    *(
        f"{folder}contributing{ending}"
        for folder in ("", ".github/", "docs/")
        for ending in (".md", ".rst", ".txt", "")
    ),
)
MAX_GUIDE_CHARS = 12_000
MAX_LOG_CHARS = 40_000
# An opening is never compacted, so each part has only a share of a small window.
GUIDE_SHARE = 0.05
LOG_SHARE = 0.12
# The coder gets the comment on a plan's approval as feedback.
DECISIONS_SHOWN = {
    Role.CODER: ("run.changes_requested",),
    Role.REVIEWER: ("run.changes_requested", "run.plan_approved"),
}


def opening_turn(context: RunContext, role: Role, workspace: Workspace, assignment: str) -> UserTurn:
    """`assignment` is the role's own part, already rendered."""
    run, redactor = context.run, context.redactor
    parts = [render("repository_map", redactor, overview=workspace.overview())]
    if guide := find_guide(context.trusted):
        limit = room_for(context, role, GUIDE_SHARE, MAX_GUIDE_CHARS)
        parts.append(render("repository_guide", redactor, text=head_and_tail(redactor.redact(guide), limit)))
    parts += filter(None, (brief(context, role) for brief in extensions().briefings))
    parts.append(render("task", redactor, task=run.task))

    attachments = list(Attachment.objects.filter(run=run).order_by("pk"))
    logs = [each for each in attachments if each.media_type == Attachment.TEXT]
    pictures = [each for each in attachments if each.media_type != Attachment.TEXT]
    for log in logs:
        limit = room_for(context, role, LOG_SHARE, MAX_LOG_CHARS) // len(logs)
        # Redact, then cut: half a secret would match no pattern.
        text = head_and_tail(redactor.redact(bytes(log.content).decode(errors="replace")), limit)
        parts.append(render("attached_log", redactor, text=f"{log.name}:\n{text}"))
    if pictures:
        parts.append(render("attached_images", redactor, text="\n".join(each.name for each in pictures)))
    if role == Role.REVIEWER and edited_the_plan(run):
        parts.append(render("edited_plan", redactor, plan=run.plan))
    said = said_so_far(run, decisions=DECISIONS_SHOWN.get(role, ()))
    parts += [render("said_earlier", redactor, text=text) for text in said]
    return UserTurn(text="\n\n".join([*parts, assignment]), images=tuple(map(image_of, pictures)))


def room_for(context: RunContext, role: Role, share: float, most: int) -> int:
    """In characters."""
    return min(int(model_choice.context_window(context.run, role.value) * share) * BYTES_PER_TOKEN, most)


def find_guide(base: Snapshot) -> str:
    """From the base, so that no agent can write instructions for the next."""
    paths = {path.lower(): path for path in sorted(base.files, reverse=True) if path.lower() in GUIDES}
    for path in (paths[name] for name in GUIDES if name in paths):
        if base.files[path].size > MAX_FILE_BYTES:
            continue
        file = decode(base.read(path) or b"")
        if file and file.text.strip():
            return f"{path}:\n{file.text.strip()}"
    return ""


def image_of(attachment: Attachment) -> Image:
    data = b64encode(bytes(attachment.content)).decode()
    return Image.model_validate({"media_type": attachment.media_type, "data": data})
