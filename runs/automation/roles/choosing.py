"""Reads a role from labels and from a title, as people type them."""

import re
from collections.abc import Iterable

from policy import UserError
from runs.repos.automation.roles import Roles, TeamRole, plain_name

SCOPED_LABEL = re.compile(r"\s*(?P<scope>[^:/]+?)\s*(?:::?|/)\s*(?P<name>.+)")
SCOPES = ("forgeai", "role", "agent")
# `[PM]`, `[PM]:`, `Test:` and `test(parser):`.
PREFIX = re.compile(r"\s*(?:\[([^\]]{1,200})\]\s*:?|([^:(\[]{1,200})(?:\([^)]{0,100}\))?\s?:(?!:))\s*")


def role_named(roles: Roles, name: str) -> TeamRole | None:
    wanted = plain_name(name)
    return next((role for role in TeamRole if wanted in map(plain_name, roles.settings_of(role).names)), None)


def role_of_label(roles: Roles, label: str) -> TeamRole | None:
    """A bare `test` or `devops` is a topic in many repositories, so it counts only where it is listed."""
    for role in TeamRole:
        if plain_name(label) in map(plain_name, roles.settings_of(role).labels):
            return role
    scoped = SCOPED_LABEL.fullmatch(label)
    return role_named(roles, scoped["name"]) if scoped and scoped["scope"].lower() in SCOPES else None


def role_of_labels(roles: Roles, labels: Iterable[str]) -> TeamRole | None:
    chosen = sorted({role for label in labels if (role := role_of_label(roles, label))})
    if len(chosen) > 1:
        named = " and ".join(role.label.lower() for role in chosen)
        raise UserError(f"The labels choose several roles: {named}. Keep one, and ask again.")
    return chosen[0] if chosen else None


def role_of_title(roles: Roles, title: str) -> TeamRole | None:
    prefix = PREFIX.match(title)
    return role_named(roles, prefix[1] or prefix[2]) if prefix else None


def as_title_of_a_change(roles: Roles, title: str) -> str:
    """Without the prefixes by which a part would be split again, or taken for a review."""
    while (role := role_of_title(roles, title)) and role.only_answers:
        title = PREFIX.sub("", title, count=1)
    return title
