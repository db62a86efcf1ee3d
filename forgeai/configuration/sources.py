"""Lays the environment over the file, and reads the secret files that either names."""

import difflib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from forgeai.configuration.catalog import SERVER_KEY, Catalog
from forgeai.configuration.entries import Entry, read_entries
from forgeai.configuration.errors import ConfigError
from forgeai.configuration.keyless import read_entries_without_keys
from forgeai.configuration.secret_files import SUFFIX, read_secret
from forgeai.configuration.substitution import substitute

CONFIG = "FORGEAI_CONFIG"
# Set for a process that is to leave the workers' settings alone.
WITHOUT_KEYS = "FORGEAI_WITHOUT_KEYS"
# Lists the variables that came from the file, so that they do not overrule it here or in a child.
EXPORTED = "FORGEAI_EXPORTED"
# A leading zero is octal to some readers, and "3.000" is three thousand to some people.
NUMBERS = {
    "whole": (r"[-+]?(0|[1-9][0-9]*(_[0-9]{3})*)", "a whole number in digits, such as 40"),
    "number": (
        r"(?![1-9][0-9]{0,2}\.[0-9]{3}$)[-+]?(0|[1-9][0-9]*(_[0-9]{3})*)(\.[0-9]+)?",
        "a number in digits, such as 3 or 2.50",
    ),
}

Signature = tuple[int, ...]


def signature(path: Path) -> Signature:
    """Follows symlinks, so it changes when a file is written, renamed over or linked anew."""
    try:
        facts = path.stat()
    except (OSError, ValueError):
        return ()
    return (facts.st_size, facts.st_dev, facts.st_ino, facts.st_mtime_ns, facts.st_ctime_ns)


def is_keyless(environment: Mapping[str, str]) -> bool:
    return environment.get(WITHOUT_KEYS, "").strip().lower() not in ("", "0", "false", "no", "off")


def config_path(environment: Mapping[str, str]) -> Path | None:
    name = environment.get(CONFIG, "").strip()
    return Path(home_in(name)).absolute() if name else None


@dataclass(repr=False)
class Sources:
    """What was given, as variables. It also serves after a failed `read`, to tell which files to watch."""

    catalog: Catalog
    values: dict[str, str] = field(default_factory=dict)
    # By variable: a secret file's variable, or an entry of the YAML file.
    secret_files: dict[str, str] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)
    overruled: dict[str, Entry] = field(default_factory=dict)
    # Each file as it was just before it was read.
    files: dict[Path, Signature] = field(default_factory=dict)
    keyless: bool = False
    warnings: list[str] = field(default_factory=list)

    def read(self, environment: Mapping[str, str]) -> None:
        self.keyless = is_keyless(environment)
        exported = environment.get(EXPORTED, "").split()
        for name, value in environment.items():
            setting = self.catalog.of_variable(name.removesuffix(SUFFIX))
            if (
                value.strip()
                and name not in exported
                and not (self.keyless and setting and setting.worker_only)
            ):
                self.values[name] = value.strip()
        for name in [name for name in self.values if name.endswith(SUFFIX)]:
            self.read_variables_file(name)
        if path := config_path(environment):
            self.files[path] = signature(path)
            reader = read_entries_without_keys if self.keyless else read_entries
            if not (entries := reader(path, self.catalog)):
                self.warnings.append(f"{path} sets nothing. Check that it is the right file.")
            self.add_entries(entries, path.parent)

    def read_variables_file(self, name: str) -> None:
        setting = self.catalog.of_variable(name.removesuffix(SUFFIX))
        if not setting or not setting.secret:
            return
        if setting.variable in self.values:
            raise ConfigError(f"{setting.variable} and {name} are both set. Unset one.")
        if secret := self.secret(setting.variable, Path(self.values.pop(name)), name):
            self.values[setting.variable], self.secret_files[setting.variable] = secret, name

    def secret(self, variable: str, path: Path, named_by: str) -> str:
        self.files[path] = signature(path)
        return read_secret(variable, path, named_by)

    def add_entries(self, entries: list[Entry], folder: Path) -> None:
        environment, problems = dict(self.values), []
        taken = {setting.key for name in environment if (setting := self.catalog.of_variable(name))}
        for entry in entries:
            variable = entry.setting.variable
            if entry.setting.key in taken:
                self.overruled[variable] = entry
            elif not (self.keyless and entry.setting.worker_only):
                try:
                    if value := self.value_of(entry, environment, folder):
                        self.values[variable], self.entries[variable] = value, entry
                except ConfigError as error:
                    problems.append(str(error))
                except ValueError as error:
                    problems.append(f"{entry.place}: {entry.key}: {error}.")
        if problems:
            raise ConfigError("\n".join(problems))

    def value_of(self, entry: Entry, environment: Mapping[str, str], folder: Path) -> str:
        """As the variable would spell it."""
        setting, parts = entry.setting, []
        # Keys and passwords may hold commas.
        separator = " " if setting.secret else ","
        for item in entry.items:
            if not (text := substitute(item.text, environment.get).strip()):
                continue
            if entry.names_a_file or setting.kind == "path":
                text = str(folder / home_in(text))
            if entry.names_a_file:
                return self.secret(setting.variable, Path(text), f"{entry.place}: {entry.key}")
            if entry.is_list and (separator in text + item.label or "=" in item.label):
                raise ValueError(f"no item may hold '{separator}'; give each its own line")
            if entry.is_list and ":" in text and setting.variable == "FORGEAI_LOCAL_REPO_ROOTS":
                raise ValueError("no item may hold ':'; give each its own line")
            kind = "whole" if setting.kind == "table" and entry.is_list else setting.kind
            if kind in NUMBERS:
                if not re.fullmatch(NUMBERS[kind][0], text):
                    raise ValueError(
                        f"must be {NUMBERS[kind][1]}, with no unit, leading zero or thousands mark"
                    )
                text = text.replace("_", "")
            parts.append(f"{item.label}={text}" if item.label not in ("", "default") else text)
        return separator.join(parts)

    @property
    def referenced(self) -> set[str]:
        return {name for entry in self.entries.values() for name in entry.references}

    def origin(self, variable: str) -> str:
        if entry := self.entries.get(variable):
            return entry.place + "".join(f", ${{{name}}}" for name in dict.fromkeys(entry.references))
        return self.secret_files.get(variable, variable)

    def located(self, message: str) -> str:
        """A message about variables, in the file's terms wherever it concerns the file."""
        return "\n".join(map(self.located_line, message.split("\n")))

    def located_line(self, line: str) -> str:
        def key_for(found: re.Match[str]) -> str:
            setting = self.catalog.of_variable(found[0])
            in_environment = found[0] in self.values and found[0] not in self.entries
            return setting.key if setting and not in_environment else found[0]

        variable = re.compile(r"\b[A-Z]+(?:_[A-Z0-9]*)+")
        named = [setting for name in variable.findall(line) if (setting := self.catalog.of_variable(name))]
        entries = [self.entries[setting.variable] for setting in named if setting.variable in self.entries]
        if not entries and named and named[0].variable not in self.values:
            # What is missing has no place, so point beside it.
            section = named[0].key.rpartition(".")[0]
            entries = [entry for entry in self.entries.values() if entry.key.rpartition(".")[0] == section]
        if not entries:
            return line
        hint = ""
        if server := SERVER_KEY.fullmatch(entries[0].key):
            near = difflib.get_close_matches(server[1], self.catalog.names_in("providers"), n=1, cutoff=0.7)
            hint = f" Did you mean `{near[0]}`?" if near and near[0] != server[1] else ""
        return f"{entries[0].place}: {variable.sub(key_for, line)}{hint}"

    def export(self) -> None:
        """Puts into the environment what libraries look for there."""
        for name in os.environ.pop(EXPORTED, "").split():
            os.environ.pop(name, None)
        if names := [name for name, entry in self.entries.items() if entry.setting.exported]:
            os.environ.update({name: self.values[name] for name in names} | {EXPORTED: " ".join(names)})

    def freeze(self) -> None:
        """Turns every setting into a variable, for a process that goes on to change some of them."""
        for name in list(os.environ):
            setting = self.catalog.of_variable(name.removesuffix(SUFFIX))
            if name in (CONFIG, EXPORTED) or (name.endswith(SUFFIX) and setting and setting.secret):
                del os.environ[name]
        os.environ.update({name: self.values[name] for name in (*self.entries, *self.secret_files)})


def home_in(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 (Path's raises for an unknown user)
