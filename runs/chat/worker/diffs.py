"""A card's diff is for a person to read, where the chat's patch is for git to apply."""

import re

from runs.pipeline.stored_edits import edits_between
from sandbox.workspace import FileEdit, GitStore
from sandbox.workspace.text import decode

BINARY_PATCH = re.compile(r"^GIT binary patch\n(?:(?:literal|delta) \d+\n(?:.+\n)*+\n)+", re.MULTILINE)
# Git's own first line stays, since readers of diffs know a binary file by it.
LEFT_OUT = "GIT binary patch\n(not shown)\n"


def readable_diff(store: GitStore, old_tree: str, new_tree: str) -> str:
    """Git encodes what it takes for binary, UTF-16 too. Neither a person nor the redactor could read that."""
    diff = store.diff(old_tree, new_tree).decode(errors="replace")
    if BINARY_PATCH.search(diff):
        trees = in_utf8(store, old_tree, other=new_tree), in_utf8(store, new_tree, other=old_tree)
        diff = store.diff(*trees).decode(errors="replace")
    return BINARY_PATCH.sub(LEFT_OUT, diff)


def in_utf8(store: GitStore, tree: str, *, other: str) -> str:
    edits = [
        FileEdit(file.path, file.mode, text.raw.replace("\0", "\ufffd").encode(errors="replace"))
        for file in edits_between(store, other, tree)
        if file.content and b"\0" in file.content and (text := decode(file.content))
    ]
    return store.apply(tree, edits) if edits else tree
