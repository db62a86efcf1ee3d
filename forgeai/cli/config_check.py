"""`forgeai config check`: the settings that a start would use, and where each comes from."""

import os
import sys
from collections.abc import Iterator

from forgeai.cli.startup import checked_config
from forgeai.config import CATALOG, PREFIX, Config, is_secret
from forgeai.configuration.catalog import Setting
from forgeai.configuration.sources import config_path
from policy import Redactor
from runs.providers.extras import require_extras

HIDDEN = "(hidden)"


def check(with_defaults: bool) -> None:
    config = checked_config()
    if not config.sources.keyless:
        config.variables.model_options.require_providers(config.endpoints)
        require_extras(config.endpoints)
    # A secret may have been put into a setting that is none.
    hidden = [value for name, value in config.sources.values.items() if is_secret(name)]
    redactor = Redactor([*config.secrets, *hidden])
    rows = sorted(rows_of(config, with_defaults), key=lambda row: ("." in row[0], row[0]))
    width = max((len(row[0]) for row in rows), default=0)
    for key, value, origin in rows:
        show(f"{key:{width}}  {' '.join(redactor.redact(value).split())}  [{origin}]")
    scope = " The workers' own settings were not read." if config.sources.keyless else ""
    file = config_path(os.environ)
    show(f"The configuration is valid{f': {file} and the environment' if file else ''}.{scope}")


def show(line: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding))


def rows_of(config: Config, with_defaults: bool) -> Iterator[tuple[str, str, str]]:
    sources = config.sources
    for variable, value in sources.values.items():
        if setting := CATALOG.of_variable(variable):
            origin = sources.origin(variable)
            if entry := sources.overruled.get(variable):
                origin += f", overruling {entry.place}"
            yield setting.key, HIDDEN if setting.secret else value, origin
    for name in type(config.variables).model_fields if with_defaults else ():
        variable = PREFIX + name.upper()
        if variable not in sources.values and (setting := CATALOG.of_variable(variable)):
            yield setting.key, default_of(setting, name, config), "default"


def default_of(setting: Setting, name: str, config: Config) -> str:
    value = config.model if name == "model" else getattr(config.variables, name)
    if isinstance(value, bool):
        return str(value).lower()
    return "(unset)" if setting.secret or value in (None, "", (), {}) else str(value)
