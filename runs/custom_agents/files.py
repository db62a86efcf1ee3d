"""Reads an agent's Markdown file. Knows nothing of Django."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from hashlib import sha256

from policy import Role, UserError, printable_path, tools_for
from policy.evaluator import CLOSING_TOOL
from runs.custom_agents.front_matter import Value, split_front_matter
from runs.providers import split_model
from sandbox.workspace.text import decode, showable

MAX_FILE_BYTES = 32 * 1024
MAX_FILES = 50
MAX_DESCRIPTION = 1_000
NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,49}")
KEYS = ("name", "description", "model", "tools", "prompt")
# Those that the layers above add.
ADDED_TOOLS = (
    "sem_search",
    "get_open_file",
    "forge_issues",
    "forge_pulls",
    "forge_files",
    "forge_search_code",
    "forge_info",
    "forge_propose",
    "offer_file",
)
CLOSING_TOOLS = frozenset(CLOSING_TOOL.values())
TOOLS = frozenset(ADDED_TOOLS).union(*(tools_for(role, with_commands=True) for role in Role))
# What other programs call them. Only ever suggested: a file means what it says.
OTHER_NAMES = {
    "read": "read_file",
    "grep": "grep_search",
    "search": "grep_search",
    "glob": "list_directory",
    "ls": "list_directory",
    "edit": "apply_edit",
    "multiedit": "apply_edit",
    "write": "write_file",
    "bash": "run_command",
    "shell": "run_command",
    "task": "explore",
    "allowed-tools": "tools",
    "instructions": "prompt",
}
KEY_IN_BODY = re.compile(r"(?:---\s*+)?(?:(?:name|description):.*+\s*+)*+(tools|model):", re.IGNORECASE)


@dataclass(frozen=True)
class AgentFile:
    path: str
    digest: str
    # A broken file has one too, so that it never lets another agent of that name stand in for it.
    name: str
    description: str = ""
    model: str = ""
    # None: it takes no tool away.
    tools: tuple[str, ...] | None = None
    prompt: str = ""
    # Why it cannot be used, or empty.
    problem: str = ""


def is_agent_file(file_name: str) -> bool:
    lower = file_name.lower()
    return lower.endswith(".md") and lower != "readme.md" and not lower.startswith(".")


def plain_name(typed: str) -> str:
    return re.sub(r"[\s_-]+", "-", typed.strip().lower())


def broken_file(path: str, problem: str, digest: str = "") -> AgentFile:
    return AgentFile(path, digest, _name_from(path), problem=problem)


def read_agent(path: str, content: bytes) -> AgentFile:
    """Never raises: a fault is the file's `problem`."""
    digest, name = sha256(content).hexdigest(), _name_from(path)
    try:
        values, body = split_front_matter(_text_of(content))
        name = _checked_name(_one(values, "name") or name)
        for key in values:
            _require_known(key, KEYS, "key")
        description = " ".join(_one(values, "description").split())
        if len(description) > MAX_DESCRIPTION:
            raise UserError(f"Its description is over {MAX_DESCRIPTION:,} characters. Shorten it.")
        model = _one(values, "model")
        return AgentFile(
            path,
            digest,
            name,
            description,
            model="" if model.lower() in ("", "inherit") else ":".join(split_model(model)),
            tools=_tools(values["tools"]) if "tools" in values else None,
            prompt=_prompt(_one(values, "prompt"), body.strip()),
        )
    except UserError as error:
        return AgentFile(path, digest, name, problem=str(error))


def suggestion(typed: str, known: Collection[str]) -> str:
    nearest = [OTHER_NAMES.get(typed, ""), *get_close_matches(typed, known, n=1, cutoff=0.7)]
    guess = next((name for name in nearest if name in known), "")
    return f"Did you mean {guess}?" if guess else f"Use one of: {', '.join(sorted(known))}."


def _name_from(path: str) -> str:
    return plain_name(re.sub(r"(\.agent)?\.md$", "", path.rpartition("/")[2], flags=re.IGNORECASE))


def _text_of(content: bytes) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"It is over {MAX_FILE_BYTES // 1024} KB. Shorten its prompt.")
    file = decode(content)
    # Latin-1 is only the decoder's guess, and a prompt must be read as it was written.
    if file is None or file.encoding == "latin-1" or showable(file.raw) != file.raw:
        raise UserError("It is not text in UTF-8 or UTF-16. Save it as UTF-8.")
    return re.sub(r"\r{1,2}\n|\r", "\n", file.raw).lstrip("\ufeff")


def _one(values: Mapping[str, Value], key: str) -> str:
    if isinstance(value := values.get(key, ""), list):
        raise UserError(f"Its {key} is a list. Give one value, in quotes if it starts with a bracket.")
    return value


def _checked_name(typed: str) -> str:
    if not NAME.fullmatch(name := plain_name(typed)):
        raise UserError("Give it a `name` of at most 50 letters from a to z, digits and hyphens.")
    return name


def _require_known(word: str, known: Collection[str], what: str) -> None:
    if word not in known:
        raise UserError(f"There is no {what} '{printable_path(word[:60])}'. {suggestion(word, known)}")


def _tools(value: Value) -> tuple[str, ...]:
    names = re.findall(r"[^\s,;]+", value if isinstance(value, str) else ",".join(value))
    if not names and value != []:
        raise UserError("Its `tools` is empty. Write `tools: []` for none, or leave the key out for all.")
    for name in names:
        if name.lower() in ("*", "all"):
            raise UserError("To keep all tools, leave the key `tools` out.")
        if name.lower() not in CLOSING_TOOLS:
            _require_known(name.lower(), TOOLS - CLOSING_TOOLS, "tool")
    return tuple(sorted({name.lower() for name in names} - CLOSING_TOOLS))


def _prompt(in_front_matter: str, body: str) -> str:
    if in_front_matter and body:
        raise UserError("It has both a `prompt` key and text under the front matter. Keep one.")
    if not (in_front_matter or body):
        raise UserError("It has no prompt. Write one under the front matter.")
    if found := KEY_IN_BODY.match(body):
        raise UserError(
            f"Its `{found[1]}` stands below the closing `---`, where it limits nothing. Move it up."
        )
    return in_front_matter or body
