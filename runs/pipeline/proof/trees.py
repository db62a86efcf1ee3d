"""The trees on which a change is measured."""

from collections.abc import Sequence
from dataclasses import dataclass

from runs.core.evidence import Purpose
from sandbox.toolchains.paths import changes_test_config, is_test_config_path, is_test_path
from sandbox.workspace import FileChange, FileEdit, GitStore, TreeEntry


@dataclass(frozen=True)
class Trees:
    by_purpose: dict[Purpose, str]
    # Changed files that can choose tests or rewrite their results.
    configuration: tuple[str, ...]
    # Tests and test data that the base has, and the change alters or deletes.
    edited_tests: tuple[str, ...]


def trees_to_measure(store: GitStore, base_tree: str, tree: str, changes: Sequence[FileChange]) -> Trees:
    def content(entry: TreeEntry | None) -> bytes | None:
        return store.read_blob(entry.blob) if entry else None

    configuration = [
        change
        for change in changes
        if is_test_config_path(change.path)
        and changes_test_config(change.path, content(change.old), content(change.new))
    ]
    tests = [change for change in changes if is_test_path(change.path) and change not in configuration]
    edited = [change for change in tests if change.old]
    both = [*tests, *configuration]

    by_purpose = {Purpose.BASE: base_tree, Purpose.CHANGE: tree}
    if both:
        by_purpose[Purpose.NEW_TESTS_ON_BASE] = overlay(store, base_tree, {c.path: c.new for c in both})
    if edited or configuration:
        by_purpose[Purpose.BASE_TESTS_ON_CHANGE] = overlay(store, tree, {c.path: c.old for c in both})
    return Trees(by_purpose, tuple(c.path for c in configuration), tuple(c.path for c in edited))


def overlay(store: GitStore, tree: str, entries: dict[str, TreeEntry | None]) -> str:
    deletions = [FileEdit(path, "", None) for path, entry in entries.items() if entry is None]
    writes = [FileEdit(path, e.mode, store.read_blob(e.blob)) for path, e in entries.items() if e]
    return store.apply(tree, [*deletions, *writes])
