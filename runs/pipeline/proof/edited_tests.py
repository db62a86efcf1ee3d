"""Tells whether a change edits a test, and gives the test's old and new text."""

import ast
import difflib
import warnings
from dataclasses import dataclass

from runs.agent.suite_text import head_and_tail
from sandbox.workspace import Snapshot

MAX_PARSED_BYTES = 1_000_000
MAX_SHOWN = 1_500


@dataclass(frozen=True)
class EditedTests:
    base: Snapshot
    change: Snapshot
    # Tests and test data that the base has and the change alters or deletes. Configuration is not among
    # them: a test that passes only under new configuration was not edited.
    paths: tuple[str, ...]

    def before_and_after(self, test_id: str, file: str) -> str | None:
        """None where the change leaves the test alone."""
        if file in self.paths:
            old, new = (source_of(tree.read(file), test_id) for tree in (self.base, self.change))
            if old and old != new:
                after = head_and_tail(new, MAX_SHOWN) if new else "(removed)"
                return f"Before:\n{head_and_tail(old, MAX_SHOWN)}\n\nAfter:\n{after}"
            return self.file_diff(file)
        # Its expectation may stand in a data file, and a command that is one test stands for all test files.
        candidates = [path for path in self.paths if not file or not path.endswith(".py")]
        return "\n".join(self.file_diff(path) for path in candidates[:3]) or None

    def file_diff(self, path: str) -> str:
        old, new = (
            (tree.read(path) or b"")[:MAX_PARSED_BYTES].decode(errors="replace").splitlines()[:5_000]
            for tree in (self.base, self.change)
        )
        lines = difflib.unified_diff(old, new, f"{path} before", f"{path} after", n=2, lineterm="")
        return head_and_tail("\n".join(lines), MAX_SHOWN * 2)


def source_of(content: bytes | None, test_id: str) -> str:
    """The text of the Python function that a pytest id names, with its decorators. Parsed, never run."""
    if content is None or len(content) > MAX_PARSED_BYTES:
        return ""
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(content).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""
    found = None
    for name in test_id.partition("[")[0].split("::")[1:]:
        definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
        found = {node.name: node for node in body if isinstance(node, definitions)}.get(name)
        if found is None:
            return ""
        body = found.body
    if found is None:
        return ""
    first = min([found.lineno, *(decorator.lineno for decorator in found.decorator_list)])
    return b"\n".join(content.splitlines()[first - 1 : found.end_lineno]).decode(errors="replace")
