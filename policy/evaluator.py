"""Decides a tool call. What matches nothing is denied."""

from collections.abc import Iterator, Mapping
from enum import StrEnum

from policy.access import Policy
from policy.commands import check_command
from policy.decisions import Access, Decision, allow, deny
from policy.paths import MAX_PATH_CHARS, printable_path
from policy.tool_rules import AddedTool, ToolRules

MAX_SELECTORS = 100
MAX_PATHS = 10


class Role(StrEnum):
    PLANNER = "planner"
    CODER = "coder"
    REVIEWER = "reviewer"
    EXPLORER = "explorer"
    MANAGER = "manager"
    CHAT = "chat"


_READING = ("list_directory", "read_file", "grep_search")
_EDITING = ("apply_edit", "write_file", "delete_file", "move_file", "create_directory")
_ASKING = ("explore", "ask_user")
_TOOLS: dict[Role, tuple[str, ...]] = {
    Role.PLANNER: (*_READING, *_ASKING, "submit_plan"),
    Role.CODER: (*_READING, *_EDITING, "run_tests", *_ASKING, "finish"),
    Role.REVIEWER: (*_READING, "submit_review"),
    Role.EXPLORER: (*_READING, "submit_answer"),
    Role.MANAGER: (*_READING, *_ASKING, "submit_issues"),
    Role.CHAT: (*_READING, *_EDITING, "run_tests", "explore"),
}
# A turn in a chat ends with a reply that calls nothing.
CLOSING_TOOL: dict[Role, str] = {role: tools[-1] for role, tools in _TOOLS.items() if role != Role.CHAT}

# An edit shows the lines around it and a move carries content along, so both are reads too.
_PATH_ARGUMENTS: dict[str, tuple[tuple[str, Access], ...]] = {
    "list_directory": (("path", Access.READ),),
    "read_file": (("path", Access.READ),),
    "grep_search": (("path", Access.READ),),
    "apply_edit": (("path", Access.READ), ("path", Access.WRITE)),
    "write_file": (("path", Access.WRITE),),
    "delete_file": (("path", Access.WRITE),),
    "move_file": (("path", Access.READ), ("path", Access.WRITE), ("to", Access.WRITE)),
    "create_directory": (("path", Access.WRITE),),
}
_ROOT_BY_DEFAULT = ("list_directory", "grep_search")


def tools_for(role: Role, *, with_commands: bool = False, rules: ToolRules | None = None) -> tuple[str, ...]:
    tools = _TOOLS.get(role, ())
    if with_commands and role in (Role.CODER, Role.CHAT):
        tools = (*tools, "run_command")
    if rules is None or not tools:
        return tools
    # Nothing can be added under the name of a tool that the role lacks.
    tools = (*tools, *(tool.name for tool in rules.added if not _is_built_in(tool.name)))
    return tuple(name for name in tools if not rules.withholds(name) or name == CLOSING_TOOL.get(role))


def _is_built_in(tool: str) -> bool:
    return any(tool in tools_for(role, with_commands=True) for role in Role)


def evaluate(policy: Policy, role: Role, tool: str, arguments: Mapping[str, object]) -> Decision:
    """The first refusal among the tool's own and those of its arguments, or else an allowance."""
    if tool not in tools_for(role, with_commands=True, rules=policy.tools):
        remedy = f"Use one of: {', '.join(tools_for(role, rules=policy.tools))}."
        if tool in tools_for(role, with_commands=True, rules=ToolRules(policy.tools.added)):
            who = (
                "This repository's settings keep"
                if tool in policy.tools.withheld
                else "The agent's file keeps"
            )
            return deny("tool-withheld", f"{who} {tool} from the {role}. {remedy}")
        if _is_built_in(tool):
            return deny("tool-not-for-role", f"The {role} may not use {tool}. {remedy}")
        return deny("unknown-tool", f"There is no tool named {printable_path(str(tool)[:80])}. {remedy}")
    if not isinstance(arguments, Mapping):
        return deny("invalid-argument", f"Give the arguments of {tool} as a JSON object.")
    if tool == "run_command":
        return check_command(policy.commands, arguments.get("command"))
    for decision in _check_arguments(policy, tool, arguments):
        if not decision.allowed:
            return decision
    return allow("tool-for-role", f"The {role} may use {tool}.")


def _check_arguments(policy: Policy, tool: str, arguments: Mapping[str, object]) -> Iterator[Decision]:
    if added := policy.tools.added_tool(tool):
        yield from _check_added(policy, added, arguments)
    if tool == "run_tests":
        yield from _check_selectors(policy, arguments.get("selectors"))
    if tool == "read_file" and (paths := arguments.get("paths")):
        yield from _check_paths(policy, paths)
        if arguments.get("path") is None:
            return
    for name, access in _PATH_ARGUMENTS.get(tool, ()):
        path = arguments.get(name)
        if path is None and tool in _ROOT_BY_DEFAULT:
            continue
        if not isinstance(path, str):
            yield deny("invalid-argument", f"{tool} needs `{name}` as a string, such as src/app.py.")
        elif tool == "create_directory":
            yield policy.check_new_folder(path)
        else:
            yield policy.check_path(path, access)


def _check_added(policy: Policy, tool: AddedTool, arguments: Mapping[str, object]) -> Iterator[Decision]:
    for name in tool.paths:
        if isinstance(path := arguments.get(name), str):
            yield policy.check_path(path, Access.READ)
        elif path is not None:
            yield deny("invalid-argument", f"{tool.name} needs `{name}` as a string, such as src/app.py.")
    if tool.refusal and (refusal := tool.refusal(arguments)):
        yield deny(refusal.rule, refusal.reason)


def _check_paths(policy: Policy, paths: object) -> Iterator[Decision]:
    if isinstance(paths, list | tuple) and len(paths) <= MAX_PATHS and all(isinstance(p, str) for p in paths):
        yield from (policy.check_path(path, Access.READ) for path in paths)
    else:
        yield deny("invalid-argument", f"Give `paths` as a list of at most {MAX_PATHS} strings.")


def _check_selectors(policy: Policy, selectors: object) -> Iterator[Decision]:
    if selectors is None:
        return
    if isinstance(selectors, str):
        selectors = [selectors]
    if not isinstance(selectors, list | tuple) or len(selectors) > MAX_SELECTORS:
        yield deny("invalid-argument", f"Give `selectors` as a list of at most {MAX_SELECTORS} strings.")
        return
    for selector in selectors:
        if not isinstance(selector, str) or len(selector) > MAX_PATH_CHARS or not selector.isprintable():
            yield deny("invalid-argument", "Give each selector as one short line, such as tests/test_app.py.")
        elif selector.lstrip().startswith(("-", "@")):
            yield deny(
                "test-selector",
                f"{selector} would be read as an option or a file of options. "
                "Name a test file or a test, such as tests/test_app.py::test_login.",
            )
        else:
            yield policy.check_path(selector.partition("::")[0], Access.READ)
