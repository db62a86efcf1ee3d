"""Copies a chat's edits from the server's workspace onto the checkout."""

import hashlib
from contextlib import suppress

from forgeai.client.chat.conversation import Conversation
from forgeai.client.checkout import Checkout
from forgeai.client.revisions import state_folder
from policy import UserError


def copy_edits(conversation: Conversation, checkout: Checkout) -> str:
    """A chat's patch always starts at its base, so the one that was copied before is taken back first."""
    patch = conversation.patch()
    key = f"{conversation.server.url} {conversation.id} {checkout.root}"
    record = state_folder() / "copied" / hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]
    earlier = b""
    with suppress(OSError):
        earlier = record.read_bytes()
    with checkout.all_or_nothing(earlier, patch):
        is_taken_back = bool(earlier) and checkout.take_back(earlier)
        if patch:
            checkout.check(patch)
            checkout.write(patch)
        elif not is_taken_back:
            raise UserError(
                "The chat's edits are all undone, but your copy has changed since, so it is left."
                if earlier
                else "This chat has changed no file."
            )
    # Without the record, the next copy is refused as not fitting.
    with suppress(OSError):
        record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        record.write_bytes(patch)
    if not patch:
        return f"The chat's edits are all undone, so they were taken out of {checkout.root}."
    return f"{checkout.summary_of(patch)}Applied to {checkout.root}. Nothing is staged or committed."
