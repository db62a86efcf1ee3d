"""An editor's prompt as a chat's message and open file."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from acp import schema

from forgeai.client.connection import Json
from forgeai.client.project import Project
from policy import Access, Policy, UserError

# As in #L3:7, #L3-L7 and #L3.
LINES = re.compile(r"L?([0-9]{1,8})(?:[-:]L?([0-9]{1,8}))?")
LONGEST_SELECTION = 50_000


def message_of(blocks: Sequence[object], project: Project) -> tuple[str, Json | None, list[str]]:
    """The text, the open file, and the addresses that were left out."""
    words: list[str] = []
    files: list[Json] = []
    left_out: list[str] = []
    for block in blocks:
        if isinstance(block, schema.TextContentBlock):
            words.append(block.text)
            continue
        if isinstance(block, schema.ResourceContentBlock):
            uri, text = block.uri, None
        elif isinstance(block, schema.EmbeddedResourceContentBlock):
            uri, text = block.resource.uri, getattr(block.resource, "text", None)
        else:
            raise UserError("A chat takes text and files of the repository, but no images or sound.")
        if file := file_at(uri, text, project):
            if not (project.checkout and os.path.isdir(project.checkout.root / file["path"])):  # noqa: PTH112
                files.append(file)
            lines = f":{file['first_line']}-{file['last_line']}" if "first_line" in file else ""
            words.append(f" {file['path']}{lines} ")
        else:
            left_out.append(uri)
    # A chat has one open file. The others are named, and the agent reads them under the path policy.
    chosen = next((file for file in files if "first_line" in file), files[0] if files else None)
    return "".join(words).strip(), chosen, left_out


def file_at(uri: str, text: str | None, project: Project) -> Json | None:
    try:
        address = urlsplit(uri)
        if address.scheme != "file" or address.netloc not in ("", "localhost") or project.checkout is None:
            return None
        # Through its links, so that the policy judges the file whose text this is.
        path = project.checkout.path_of(Path(unquote(address.path)).resolve())
    except (ValueError, OSError, RuntimeError):
        return None
    if path is None:
        return None
    file: Json = {"path": path}
    if lines := LINES.fullmatch(address.fragment):
        file |= {"first_line": int(lines[1]), "last_line": int(lines[2] or lines[1])}
    # The server refuses a secret path, but its text must not even leave this machine.
    if text and (lines or len(text) <= LONGEST_SELECTION) and Policy().check_path(path, Access.READ).allowed:
        file["text"] = text
    return file
