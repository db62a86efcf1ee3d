"""Decides whether a path may be read or written."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from policy.commands import CommandRules
from policy.decisions import Access, Decision, allow, deny
from policy.own_rules import OwnRules
from policy.paths import MAX_PATH_CHARS, InvalidPathError, folded_forms, normalize_path
from policy.rules import RULES, Level, Rule
from policy.tool_rules import ToolRules

_EXPRESSIONS = tuple((rule, re.compile(rule.expression())) for rule in RULES)
_UNREADABLE = tuple(pair for pair in _EXPRESSIONS if pair[0].level is not Level.READ_ONLY)
_PARENTS = {parent: rule for rule in reversed(RULES) for parent in rule.parents()}
_NOT_NAMES = frozenset(("", ".", ".."))


@dataclass(frozen=True, slots=True)
class Policy:
    """The rules, and the exact paths that an admin marked as test fixtures: readable, never writable."""

    fixtures: frozenset[str] = frozenset()
    commands: CommandRules = field(default_factory=CommandRules)
    own: OwnRules = field(default_factory=OwnRules)
    tools: ToolRules = field(default_factory=ToolRules)
    # In a tester's run: tells the test files, which alone may be written.
    only_tests: Callable[[str], bool] | None = None
    # For the agents of a run that works through a plan: its path. ForgeAI alone moves the marks.
    plan_file: str = ""

    def check_path(self, path: str, access: Access) -> Decision:
        """Never raises: what is not a valid path is denied."""
        try:
            path = normalize_path(path)
        except InvalidPathError as error:
            return deny("invalid-path", str(error))
        if access == Access.READ:
            built_in, own = self._check_read(path), self.own.refusal_to_read(path)
        else:
            built_in = _check_write(path)
            own = self.own.refusal_to_write(path) or self.own.refusal_to_stand_in(path)
            if own is None and self.only_tests and not self.only_tests(path):
                reason = f"{path} is not a test file. Leave it, and say in your summary what should change."
                own = deny("tests-only", reason)
            if self.plan_file and f"{self.plan_file}/".casefold().startswith(f"{path}/".casefold()):
                reason = (
                    f"{self.plan_file} is this run's plan, and ForgeAI moves its marks. Leave it as it is."
                )
                own = own or deny("plan-file", reason)
        return own if own and built_in.allowed else built_in

    def check_new_folder(self, path: str) -> Decision:
        """Like a write, except that a folder may stand where a file may not: at `.github`, for one."""
        decision = self.check_path(path, Access.WRITE)
        if decision.rule == "invalid-path" or _first_match(normalize_path(path), _EXPRESSIONS):
            return decision
        own = self.own.refusal_to_write(normalize_path(path))
        return own or allow("ordinary-path", "No rule protects this path.")

    def can_read(self, path: str) -> bool:
        """The read decision for a path exactly as a git tree spells it, which need not be printable."""
        if len(path) > MAX_PATH_CHARS or (self.own.hidden and self.own.refusal_to_read(path)):
            return False
        level = _read_barrier(path)
        return level is None or (level is Level.SECRET and path in self.fixtures)

    def _check_read(self, path: str) -> Decision:
        rule = _first_match(path, _UNREADABLE)
        if rule is None:
            return allow("ordinary-path", "No rule keeps this path from being read.")
        if rule.level is Level.SECRET and path in self.fixtures:
            return allow("test-fixture", f"An admin marked {path} as a test fixture.")
        return deny(rule.name, f"{path} {rule.reason}")


def _check_write(path: str) -> Decision:
    if not path:
        return deny("invalid-path", "The repository's root is not a file. Give a path such as src/app.py.")
    if rule := _first_match(path, _EXPRESSIONS):
        return deny(rule.name, f"{path} {rule.reason}")
    for form in folded_forms(path):
        if rule := _PARENTS.get(form[:-1].rpartition("/")[2]):
            return deny(rule.name, f"{path} is a folder for protected files. Name a file inside it instead.")
    return allow("ordinary-path", "No rule protects this path.")


def _first_match(path: str, expressions: tuple[tuple[Rule, re.Pattern[str]], ...]) -> Rule | None:
    forms = folded_forms(path)
    for rule, expression in expressions:
        if any(map(expression.search, forms)):
            return rule
    return None


@lru_cache(maxsize=65_536)
def _read_barrier(path: str) -> Level | None:
    if not _NOT_NAMES.isdisjoint(path.split("/")) or ".." in path.replace("\\", "/").split("/"):
        return Level.FORBIDDEN
    rule = _first_match(path, _UNREADABLE)
    return rule.level if rule else None
