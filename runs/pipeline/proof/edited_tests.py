"""Tells whether a change edits a test, and gives the test's old and new text."""

import ast
import difflib
import warnings
from dataclasses import dataclass, field

from runs.agent.suite_text import head_and_tail
from sandbox.workspace import Snapshot

MAX_PARSED_BYTES = 1_000_000
MAX_SHOWN = 1_500


@dataclass(frozen=True)
class EditedTests:
    base: Snapshot
    change: Snapshot
    # Tests and test data that the base has and the change alters or deletes.
    paths: tuple[str, ...]
    parsed: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)
    diffs: dict[str, str] = field(default_factory=dict)

    def before_and_after(self, test_id: str, file: str) -> str | None:
        """None unless the change edits or removes the very function that the id names."""
        if file not in self.paths:
            return None
        name = test_id.partition("[")[0].partition("::")[2]
        old, new = (self.definitions(tree, file).get(name, "") for tree in (self.base, self.change))
        if not old or old == new:
            return None
        before, after = head_and_tail(old, MAX_SHOWN), head_and_tail(new or "(removed)", MAX_SHOWN)
        return f"Before:\n{before}\n\nAfter:\n{after}"

    def definitions(self, tree: Snapshot, file: str) -> dict[str, str]:
        if (tree.tree, file) not in self.parsed:
            self.parsed[tree.tree, file] = definitions_in(tree.read(file))
        return self.parsed[tree.tree, file]

    def diff_of(self, path: str) -> str:
        if path not in self.diffs:
            old, new = (
                (tree.read(path) or b"")[:MAX_PARSED_BYTES].decode(errors="replace").splitlines()[:5_000]
                for tree in (self.base, self.change)
            )
            lines = difflib.unified_diff(old, new, f"{path} before", f"{path} after", n=2, lineterm="")
            self.diffs[path] = head_and_tail("\n".join(lines), MAX_SHOWN * 2)
        return self.diffs[path]


def definitions_in(content: bytes | None) -> dict[str, str]:
    """Each Python function's text, with its decorators, by its name in a pytest id. Parsed, never run."""
    if content is None or len(content) > MAX_PARSED_BYTES:
        return {}
    try:
        with warnings.catch_warnings(action="ignore"):
            pending = [("", ast.parse(content).body)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    lines, found = content.splitlines(), {}
    for prefix, body in pending:
        for node in body:
            if isinstance(node, ast.ClassDef):
                pending.append((f"{prefix}{node.name}::", node.body))
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
                text = b"\n".join(lines[first - 1 : node.end_lineno])
                found[prefix + node.name] = text.decode(errors="replace")
    return found
