"""explore: a read-only agent that answers one question in a conversation of its own."""

from dataclasses import replace
from hashlib import sha256

from policy import Role
from runs.agent.arguments import BadCallError
from runs.agent.loop import Agent, StuckError
from runs.agent.prompting import render
from runs.agent.toolbox import Toolbox
from runs.pipeline.bench import SandboxBench
from runs.pipeline.context import RunContext
from runs.pipeline.journal import DatabaseJournal
from runs.pipeline.terms import extra_tools
from runs.providers import ContextOverflowError, UserTurn
from sandbox.workspace import Workspace

MAX_EXPLORER_TURNS = 12


def explore(context: RunContext, asker: Role, workspace: Workspace, ticket: str, question: str) -> str:
    """The conversation is named after the call, so a turn that runs again finds it and pays nothing twice."""
    conversation = f"explorer-{sha256(f'{asker} {ticket}'.encode()).hexdigest()[:16]}"
    journal = DatabaseJournal(context, Role.EXPLORER, conversation, workspace)
    if not journal.entries:
        parts = [
            render("repository_map", context.redactor, overview=workspace.overview()),
            render("explore_opening", context.redactor, question=question),
        ]
        journal.record_opening(UserTurn(text="\n\n".join(parts)))
    toolbox = Toolbox(Role.EXPLORER, context.policy, workspace, context.redactor, SandboxBench(context))
    toolbox = replace(toolbox, extra_tools=extra_tools(context, Role.EXPLORER), conversation=conversation)
    try:
        return str(Agent(toolbox, journal, question, max_turns=MAX_EXPLORER_TURNS).run()["answer"])
    except (StuckError, ContextOverflowError):
        raise BadCallError(
            "The explorer came to no answer within its limits. Ask a narrower question, or look yourself."
        ) from None
