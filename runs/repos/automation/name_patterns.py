"""Patterns for branches and titles: plain text with a few named placeholders, and nothing else."""

import re
from collections.abc import Collection, Mapping

PLACEHOLDER = re.compile(r"\{([a-z]+)\}")


def filled(pattern: str, values: Mapping[str, str]) -> str:
    """In one pass, so that a value is never read as a placeholder."""
    return PLACEHOLDER.sub(lambda found: values[found[1]], pattern)


def check_placeholders(pattern: str, known: Collection[str], *, needed: str) -> None:
    names = PLACEHOLDER.findall(pattern)
    if not set(names) <= set(known) or re.search("[{}]", PLACEHOLDER.sub("", pattern)):
        raise ValueError("Use no braces but those of " + ", ".join(f"{{{name}}}" for name in known))
    if len(names) != len(set(names)):
        raise ValueError("Use each placeholder once at most")
    if needed not in names:
        raise ValueError(f"Put {{{needed}}} into the pattern")
