"""Takes a change that a chat made past planning and coding. From `verifying` on it is like any other."""

from runs.chat.actions.proposing import FROM_A_CHAT
from runs.chat.models import Handover
from runs.core.states import State
from runs.pipeline.context import RunContext
from runs.pipeline.model_choice import model_of
from runs.pipeline.stages.preparing import fix_base


def keep_the_chats_base(context: RunContext) -> bool:
    if context.run.feedback == FROM_A_CHAT:
        commit = Handover.objects.get(run=context.run).base_commit
        fix_base(context, model=model_of(context.run), commit=commit)
    return False


def skip_planning(context: RunContext) -> bool:
    if context.run.feedback != FROM_A_CHAT:
        return False
    context.advance(State.CODING)
    return True


def take_the_chats_edits(context: RunContext) -> bool:
    if context.run.feedback != FROM_A_CHAT:
        return False
    handover = Handover.objects.get(run=context.run)
    reason = f"The change was made in chat {handover.chat_id}."
    context.advance(State.VERIFYING, reason=reason, tree=handover.tree, feedback=None)
    return True
