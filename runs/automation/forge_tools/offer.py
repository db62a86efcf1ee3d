"""Gives agents the forge tools. No tool here writes to the forge: the one that would only proposes."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from policy import Decision, Role, UserError
from policy.decisions import deny
from policy.tool_rules import AddedTool
from runs.agent.arguments import BadCallError
from runs.agent.extra_tools import ExtraTool
from runs.automation.forge_tools import arguments as schemas
from runs.automation.forge_tools.reading import ForgeReader
from runs.automation.models.proposals import Proposal
from runs.automation.proposals.proposing import propose
from runs.automation.proposals.texts import label_refusal
from runs.core.models import Run
from runs.pipeline.context import RunContext
from runs.pipeline.inert import code_block
from sandbox.workspace import DeniedError

PROPOSERS = (Role.PLANNER, Role.CODER)


def forge_tools(context: RunContext, role: Role) -> list[ExtraTool]:
    if not context.repository.has_pull_requests or context.run.kind not in (Run.Kind.CHANGE, Run.Kind.ANSWER):
        return []
    # An explorer gets only the question, and reads only files.
    if role == Role.EXPLORER:
        return []
    reader = ForgeReader(context)
    tools = [
        tool(AddedTool("forge_issues"), schemas.ForgeIssues, reader.issues),
        tool(AddedTool("forge_pulls", ("path",)), schemas.ForgePulls, reader.pulls),
        tool(AddedTool("forge_files", ("path",)), schemas.ForgeFiles, lambda call: reader.code.files(call)),
        tool(
            AddedTool("forge_search_code", ("path",)),
            schemas.ForgeSearchCode,
            lambda call: reader.code.search(call),
        ),
        tool(AddedTool("forge_info"), schemas.ForgeInfo, reader.info),
    ]
    if role in PROPOSERS:
        rule = AddedTool("forge_propose", refusal=partial(refuse_our_labels, context))
        tools.append(tool(rule, schemas.ForgePropose, partial(propose_for_agent, reader)))
    return tools


def tool(rule: AddedTool, schema: type[Any], answer: Callable[[Any], str]) -> ExtraTool:
    def act(arguments: Any, key: str) -> str:
        try:
            return answer(arguments)
        except DeniedError:
            raise
        except UserError as refusal:
            # Such as a branch that is not there, or a list that the token may not read. The run goes on.
            raise BadCallError(str(refusal)) from None

    return ExtraTool(rule, schema, act)


def refuse_our_labels(context: RunContext, arguments: Mapping[str, object]) -> Decision | None:
    if arguments.get("kind") != Proposal.Kind.LABEL:
        return None
    refusal = label_refusal(context.repository, str(arguments.get("text")).strip())
    return deny("label-not-for-agents", refusal) if refusal else None


def propose_for_agent(reader: ForgeReader, call: schemas.ForgePropose) -> str:
    context, text = reader.context, call.text.strip()
    if not text:
        raise BadCallError("`text` is empty.")
    if call.number and call.kind != "issue":
        reader.issue(call.number)
    # By its content, which covers a turn that runs again as well as a model that says it twice.
    key = repr((context.run.key, call.kind, call.number, call.title, text))
    if call.kind == "comment":
        block = code_block(context.redactor.redact(text), 2 * schemas.MAX_TEXT)
        text = f"An agent wrote this in ForgeAI's run {context.run.pk}:\n\n{block}"
    with context.writing() as run:
        proposal = propose(run, call.kind, key=key, number=call.number, title=call.title, body=text)
    if proposal.status == Proposal.Status.OPEN:
        return "Proposed. A person will decide on it. Do not wait for that, and do not call it done."
    return f"Proposed. It is {proposal.status}."
