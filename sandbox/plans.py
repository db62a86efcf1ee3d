"""A toolchain's plan, with what the admin has set added to it."""

from collections.abc import Sequence
from dataclasses import replace

from policy.errors import UserError
from sandbox.drivers.surroundings import Access
from sandbox.scripts import BUILD, TEST, Plan, Step
from sandbox.toolchains import Recipe, toolchain_for

MOST_SELECTORS = 1000
LONGEST_SELECTOR = 4096
LONGEST_COMMAND = 32_768
COMMAND = "command"


def selectors_within(folder: str, selectors: Sequence[str]) -> list[str]:
    """As the project's runner takes them, which knows nothing of the folder."""
    if len(selectors) > MOST_SELECTORS:
        raise UserError(f"Give at most {MOST_SELECTORS} selectors, or select whole files.")
    if any(not text.strip() or "\0" in text or len(text) > LONGEST_SELECTOR for text in selectors):
        raise UserError("A selector must be a path or a test id, such as tests/test_a.py::test_b.")
    if not folder:
        return list(selectors)
    if any(text.removeprefix("./").rstrip("/") == folder for text in selectors):
        return []
    return [text.removeprefix("./").removeprefix(f"{folder}/") for text in selectors]


def plan_tests(recipe: Recipe, selectors: Sequence[str]) -> Plan:
    plan = _toolchain_plan(recipe, selectors)
    if not recipe.build_command:
        return plan
    *before, test = plan.steps
    return replace(plan, steps=(*before, Step(BUILD, recipe.build_command), test))


def plan_setup(recipe: Recipe) -> Plan:
    """What the toolchain does before the tests, so that a command finds the project as they do."""
    plan = _toolchain_plan(recipe, ())
    return replace(plan, steps=tuple(step for step in plan.steps if step.name != TEST))


def plan_command(recipe: Recipe, command: str) -> Plan:
    if not command.strip() or "\0" in command or len(command.encode(errors="replace")) > LONGEST_COMMAND:
        raise UserError(f"Give a command of at most {LONGEST_COMMAND:,} bytes, with no NUL in it.")
    return replace(_toolchain_plan(recipe, ()), steps=(Step(COMMAND, command),))


def with_access(plan: Plan, access: Access) -> Plan:
    return replace(
        plan, files={**plan.files, **access.files}, variables={**plan.variables, **access.variables}
    )


def _toolchain_plan(recipe: Recipe, selectors: Sequence[str]) -> Plan:
    plan = toolchain_for(recipe).test_plan(recipe, selectors)
    if not recipe.takes_selectors:
        plan = replace(plan, variables={**plan.variables, "FORGEAI_JUNIT": "$FORGEAI_KIT/report"})
    return replace(plan, folder=recipe.folder, values={**plan.values, **recipe.environment})
