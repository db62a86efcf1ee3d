"""Every setting, by its variable and by its key in the file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

Kind = Literal["text", "path", "whole", "number", "list", "table"]
# Stands for the name of a server of one's own.
ANY_NAME = "*"
SERVER_KEY = re.compile(r"providers\.([a-z][a-z0-9_]{0,39})\.(\w+)")
SERVER_VARIABLE = re.compile(r"FORGEAI_PROVIDER_(.*)_(URL|KEY)")


@dataclass(frozen=True)
class Setting:
    variable: str
    key: str
    kind: Kind = "text"
    secret: bool = False
    worker_only: bool = False
    reloads: bool = False
    # A library looks for it in the environment, so a value from the file is put there.
    exported: bool = False

    def named(self, name: str) -> "Setting":
        variable, key = (
            self.variable.replace(ANY_NAME, name.upper()),
            self.key.replace(ANY_NAME, name.lower()),
        )
        return replace(self, variable=variable, key=key)


class Catalog:
    def __init__(self, settings: Iterable[Setting]) -> None:
        self.settings = tuple(settings)
        self._by_key = {setting.key: setting for setting in self.settings}
        self._by_variable = {setting.variable: setting for setting in self.settings}

    def of_variable(self, variable: str) -> Setting | None:
        if server := SERVER_VARIABLE.fullmatch(variable):
            return self._by_variable[f"FORGEAI_PROVIDER_{ANY_NAME}_{server[2]}"].named(server[1])
        return self._by_variable.get(variable)

    def of_key(self, key: str) -> Setting | None:
        if (server := SERVER_KEY.fullmatch(key)) and server[1] not in self.names_in("providers"):
            pattern = self._by_key.get(f"providers.{ANY_NAME}.{server[2]}")
            return pattern.named(server[1]) if pattern else None
        return None if ANY_NAME in key else self._by_key.get(key)

    def names_in(self, section: str) -> list[str]:
        """The keys directly under a section; none if it is no section. The top is ""."""
        prefix = f"{section}." if section else ""
        keys = list(self._by_key)
        if (server := SERVER_KEY.fullmatch(f"{prefix}url")) and server[1] not in self.names_in("providers"):
            keys = [key.replace(ANY_NAME, server[1]) for key in keys]
        names = {key.removeprefix(prefix).partition(".")[0] for key in keys if key.startswith(prefix)}
        return sorted(names - {ANY_NAME})
