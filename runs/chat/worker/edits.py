"""Keeps the chat's patch in step with its tree, and takes a card's edits back."""

from collections.abc import Iterable
from dataclasses import dataclass

from runs.chat import feed
from runs.chat.models import Card, Chat
from runs.pipeline.context import RunContext
from runs.pipeline.stored_edits import save_edits
from sandbox.workspace import FileEdit


@dataclass(frozen=True)
class WholeChange:
    """From the base to a tree. Made before the transaction that saves it, since it needs git."""

    patch: bytes
    paths: list[str]

    @classmethod
    def up_to(cls, context: RunContext, tree: str) -> "WholeChange":
        store, base = context.store, context.base_tree
        return cls(store.diff(base, tree), [change.path for change in store.changes(base, tree)])

    def save(self, chat: Chat) -> None:
        chat.patch, chat.changed_paths = self.patch, self.paths
        chat.save(update_fields=["patch", "changed_paths"])


def undo(context: RunContext, chat: Chat) -> None:
    card = chat.cards.get(status=Card.Status.UNDOING)
    with context.writing():
        chat.enter(Chat.Phase.UNDOING)
    edits = deletions_first(
        FileEdit(file.path, file.mode, None if file.content is None else bytes(file.content))
        for file in card.earlier_files.all()
    )
    tree = context.store.apply(context.restored_tree(), edits)
    change = WholeChange.up_to(context, tree)
    with context.writing() as run:
        save_edits(run, edits, tree)
        change.save(chat)
        card.earlier_files.all().delete()
        feed.update_card(run, card, Card.Status.UNDONE)
        feed.come_to_rest(run, chat)


def deletions_first(edits: Iterable[FileEdit]) -> list[FileEdit]:
    """A file may have given way to a folder of the same name."""
    return sorted(edits, key=lambda edit: edit.content is not None)
