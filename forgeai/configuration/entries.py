"""Finds the settings in the YAML file, each with its place. No variable or secret file is read here."""

import difflib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from forgeai.configuration.catalog import Catalog, Setting
from forgeai.configuration.errors import ConfigError
from forgeai.configuration.substitution import references
from forgeai.configuration.yaml_nodes import name_of, parse, place_of

FILE_SUFFIX = "_file"
NULLS = ("", "~", "null", "Null", "NULL")
CURLY_QUOTES = tuple("\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb")
MOST_PROBLEMS = 10
MOST_ITEMS = 200
# Anything else may be a secret in a key's place.
QUOTABLE_KEY = re.compile(r"[A-Za-z_. -]{1,30}[0-9]{0,2}")


class Item(NamedTuple):
    text: str
    # Its name in a table.
    label: str = ""


@dataclass(frozen=True)
class Entry:
    setting: Setting
    place: str
    items: tuple[Item, ...]
    references: tuple[str, ...]
    names_a_file: bool = False
    is_list: bool = False

    @property
    def key(self) -> str:
        return self.setting.key + (FILE_SUFFIX if self.names_a_file else "")


def read_entries(path: Path, catalog: Catalog) -> list[Entry]:
    reader = Reader(catalog)
    if (root := parse(path)) and not is_null(root):
        reader.section(root, "")
    if reader.problems:
        raise ConfigError("\n".join(reader.problems))
    return list(reader.entries.values())


def is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and node.value in NULLS


class Reader:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.entries: dict[str, Entry] = {}
        self.problems: list[str] = []

    def refuse(self, node: Node, key: str, problem: str) -> None:
        self.problems.append(": ".join(filter(None, (place_of(node.start_mark), key, problem))))
        if len(self.problems) == MOST_PROBLEMS:
            raise ConfigError("\n".join(self.problems))

    def pairs(self, node: MappingNode, section: str) -> Iterator[tuple[ScalarNode, Node]]:
        lines: dict[str, int] = {}
        for name, value in node.value:
            if not isinstance(name, ScalarNode) or name.value == "<<":
                self.refuse(name, section, "a key must be a plain name; write merged keys out.")
            elif name.value in lines:
                self.refuse(name, section, f"this key is in line {lines[name.value]} already. Keep one.")
            else:
                lines[name.value] = name.start_mark.line + 1
                yield name, value

    def section(self, node: Node, section: str) -> None:
        if not isinstance(node, MappingNode):
            known = ", ".join(self.catalog.names_in(section))
            self.refuse(node, section, f"write `key: value` lines here. The keys are: {known}.")
            return
        for name, value in self.pairs(node, section):
            key = f"{section}.{name.value}" if section else name.value
            of_secret = self.catalog.of_key(key.removesuffix(FILE_SUFFIX))
            if not re.fullmatch(r"\w+", name.value):
                self.refuse(name, section, self.unknown(name.value, section))
            elif setting := self.catalog.of_key(key):
                self.entry(setting, value, names_a_file=False)
            elif of_secret and of_secret.secret:
                self.entry(of_secret, value, names_a_file=True)
            elif not self.catalog.names_in(key):
                self.refuse(name, section, self.unknown(name.value, section))
            elif not is_null(value):
                self.section(value, key)

    def unknown(self, name: str, section: str) -> str:
        problem = f"`{name}` is not a setting." if QUOTABLE_KEY.fullmatch(name) else "this is not a setting."
        if section == "providers":
            return f"{problem} Name a provider with up to 40 small letters, digits and underscores."
        word, names = re.sub(r"[ -]", "_", name.lower()[:60]), self.catalog.names_in(section)
        secrets = [s.key + FILE_SUFFIX for s in self.catalog.settings if s.secret]
        files = [key.rpartition(".")[2] for key in secrets if key.rpartition(".")[0] == section]
        # A key in the wrong section, or a variable's name.
        elsewhere = {
            spelling: setting.key
            for setting in self.catalog.settings
            for spelling in (setting.key, setting.key.rpartition(".")[2], setting.variable.lower())
            if not setting.key.startswith("providers.") or spelling == setting.variable.lower()
        }
        near = difflib.get_close_matches(word, [*names, *files], n=1, cutoff=0.7)
        near = near or [known for known in names if word.endswith(f"_{known}")]
        far = elsewhere.get(word) or elsewhere.get(f"forgeai_{word}")
        if not near and not far and word in self.catalog.names_in(""):
            return f"{problem} It belongs at the start of a line."
        if near and (not far or far.rpartition(".")[0] == section or section.count(".")):
            return f"{problem} Did you mean `{near[0]}`?"
        if far and not section.count("."):
            return f"{problem} Did you mean {nested(far)}?"
        return f"{problem} The keys here are: {', '.join(names)}."

    def entry(self, setting: Setting, node: Node, *, names_a_file: bool) -> None:
        key = setting.key + (FILE_SUFFIX if names_a_file else "")
        kind = "path" if names_a_file else setting.kind
        if is_null(node):
            return
        if setting.variable in self.entries:
            self.refuse(node, key, f"{self.entries[setting.variable].key} is set too. Keep one.")
            return
        if isinstance(node, ScalarNode):
            scalars: list[tuple[Node, str]] = [(node, "")]
        elif len(node.value) > MOST_ITEMS:
            self.refuse(node, key, f"has more than {MOST_ITEMS} items.")
            return
        elif isinstance(node, SequenceNode) and kind == "list":
            scalars = [(item, "") for item in node.value]
        elif isinstance(node, MappingNode) and kind == "table":
            scalars = [(item, name.value) for name, item in self.pairs(node, key)]
        else:
            wanted = {"list": "a list", "table": "a number or `name: number` lines"}.get(kind, "one value")
            self.refuse(node, key, f"takes {wanted}. Put quotes around text that starts with a bracket.")
            return
        items, names = [], []
        for scalar, label in scalars:
            try:
                items.append(Item(text_of(scalar), label))
                names += references(items[-1].text)
            except ValueError as error:
                self.refuse(scalar, key, f"{error}.")
        is_list = not isinstance(node, ScalarNode)
        place = place_of(node.start_mark)
        self.entries[setting.variable] = Entry(
            setting, place, tuple(items), tuple(names), names_a_file, is_list
        )


def nested(key: str) -> str:
    section, _, name = key.rpartition(".")
    return f"`{name}` under `{section}`" if section else f"`{name}` at the start of a line"


def text_of(node: Node) -> str:
    if not isinstance(node, ScalarNode):
        raise ValueError("each item must be one value; put quotes around text with a colon and a space")
    text: str = "" if is_null(node) else node.value.strip()
    if not node.style and node.start_mark.line != node.end_mark.line:
        raise ValueError("the value runs on into the next line. Check that line's indentation and colon")
    if not node.style and text.startswith(CURLY_QUOTES):
        raise ValueError('these are curly quotes, which would be part of the value. Use straight ones (")')
    for character in text:
        if unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zs") and character not in " \n":
            raise ValueError(f"the value holds {name_of(character)}; remove it")
    return text
