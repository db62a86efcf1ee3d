"""The hidden marker in all that ForgeAI writes on a forge. Anybody can copy it, so it names no author."""

import re

MARKER = re.compile(r"<!-- forgeai(?::([\w./:-]+))? -->")


def marked(text: str, key: str = "") -> str:
    """`key` tells this text from our others, so that a repeated write finds it."""
    marker = f"<!-- forgeai:{key} -->" if key else "<!-- forgeai -->"
    if not MARKER.fullmatch(marker):
        raise ValueError(f"{key!r} cannot stand in a marker.")
    return f"{text.rstrip()}\n\n{marker}\n"


def has_marker(text: str) -> bool:
    return MARKER.search(text) is not None


def key_of(text: str) -> str:
    """Only the closing marker counts: ours always comes last."""
    found = MARKER.fullmatch(text.rstrip().rpartition("\n")[2])
    return (found and found[1]) or ""
