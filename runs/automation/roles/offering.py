"""offer_file: devops' way to change a protected file. It makes a patch for a person, and no edit."""

from functools import partial

from pydantic import Field

from policy import REDACTED, Access, Decision, Policy, Role, normalize_path
from policy.tool_rules import AddedTool
from runs.agent.arguments import BadCallError
from runs.agent.extra_tools import ExtraTool
from runs.agent.prompting import render
from runs.agent.suite_text import head_and_tail
from runs.agent.toolbox import OUR_SECRET
from runs.agent.tools import Arguments
from runs.agent.untrusted import unescape
from runs.core.role_output import RoleOutput
from runs.pipeline.briefing import room_for
from runs.pipeline.context import RunContext
from runs.repos.automation.roles import TeamRole
from sandbox.workspace import Workspace

MAX_FILES = 20
MAX_PATCH_CHARS = 200_000
SHARE_OF_WINDOW = 0.15


class OfferFile(Arguments):
    """Offer a person a new or changed protected file, such as a CI workflow, as a patch.

    The repository's files stay as they are. A later offer for the same path replaces this one.
    """

    path: str
    content: str = Field(max_length=MAX_PATCH_CHARS, description="The whole content, with nothing left out.")


class DraftingPolicy(Policy):
    """Whatever can be read can be drafted. Only for a tree that is thrown away once it is diffed."""

    def check_path(self, path: str, access: Access) -> Decision:
        return super().check_path(path, Access.READ)


def devops_tools(context: RunContext, agent: Role) -> list[ExtraTool]:
    if context.run.role != TeamRole.DEVOPS or agent != Role.CODER:
        return []
    return [ExtraTool(AddedTool("offer_file", paths=("path",)), OfferFile, partial(offer_file, context))]


def offer_file(context: RunContext, offer: OfferFile, key: str) -> str:
    path = normalize_path(offer.path)
    if context.policy.check_path(path, Access.WRITE).allowed:
        raise BadCallError(f"{path} is not protected. Edit it in the usual way.")
    patch = patch_for(context, path, unescape(offer.content))
    with context.writing() as run:
        output = RoleOutput.of(run)
        output.offered = {name: text for name, text in (output.offered | {path: patch}).items() if text}
        if len(output.offered) > MAX_FILES or len(output.patch) > MAX_PATCH_CHARS:
            raise BadCallError(
                f"At most {MAX_FILES} files and {MAX_PATCH_CHARS:,} characters can be offered."
            )
        run.output = output.stored()
        run.save(update_fields=["output"])
    return f"Offered to a person:\n{patch}" if patch else f"{path} has this content, so nothing is offered."


def patch_for(context: RunContext, path: str, content: str) -> str:
    # With no fixtures, since a secret file that may be read is still never written.
    draft = Workspace(context.store, context.base_tree, DraftingPolicy(own=context.policy.own))
    draft.write_file(path, content)
    try:
        patch = context.store.diff(context.base_tree, draft.tree).decode()
    except UnicodeDecodeError:
        raise BadCallError(f"{path} is not UTF-8 text. Describe the change in your summary.") from None
    if REDACTED in content or OUR_SECRET in content or context.redactor.redact(patch) != patch:
        raise BadCallError(
            "The patch would show or overwrite something that looks like a secret. "
            "Describe the change in your summary."
        )
    return patch


def brief_reviewer(context: RunContext, agent: Role) -> str:
    if agent != Role.REVIEWER or not (patch := RoleOutput.of(context.run).patch):
        return ""
    limit = room_for(context, agent, SHARE_OF_WINDOW, MAX_PATCH_CHARS)
    return render("offered_patch", context.redactor, patch=head_and_tail(patch, limit))
