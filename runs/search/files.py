"""Which files of a tree are searched, and their text with no secret in it."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass

from policy import REDACTED, Policy, Redactor
from runs.agent.toolbox import KEY_LINE
from runs.search.passages import MAX_LINE_CHARS, Style, style_of
from sandbox.workspace import EXECUTABLE_MODE, FILE_MODE, GitStore
from sandbox.workspace.objects import stream_objects
from sandbox.workspace.snapshot import LFS_POINTER_START

MAX_FILE_BYTES = 512 * 1024
MAX_TREE_BYTES = 100 * 1024 * 1024
MAX_FILES = 30_000
# Part of each key. Raise it when passages, words or vectors are made differently, and all are made anew.
FORMAT = 1
NOT_WORTH_READING = (
    *(".lock", "-lock.json", "-lock.yaml", "go.sum", ".min.js", ".min.css", ".map", ".svg", ".po", ".mo"),
    *(".csv", ".tsv", ".png", ".jpg", ".jpeg", ".gif", ".ico", ".woff", ".woff2", ".ttf", ".pdf", ".zip"),
)


@dataclass(frozen=True, slots=True)
class File:
    path: str
    blob: str
    style: Style

    @property
    def key(self) -> str:
        return f"{self.blob}-{self.style}-{FORMAT}"


def searchable_files(store: GitStore, tree: str, *policies: Policy) -> tuple[list[File], int]:
    """Those that every policy lets be read, and how many more there are past the limits."""
    entries = [
        entry
        for path, entry in store.entries(tree).items()
        if entry.mode in (FILE_MODE, EXECUTABLE_MODE)
        and 0 < entry.size <= MAX_FILE_BYTES
        and not path.lower().endswith(NOT_WORTH_READING)
        and all(policy.can_read(path) for policy in policies)
    ]
    # What lies deepest, as vendored code does, is the first to be left out.
    entries.sort(key=lambda entry: (entry.path.count("/"), entry.path))
    files, room = [], MAX_TREE_BYTES
    for entry in entries[:MAX_FILES]:
        if (room := room - entry.size) < 0:
            break
        files.append(File(entry.path, entry.blob, style_of(entry.path)))
    return files, len(entries) - len(files)


def one_of_each(files: Iterable[File]) -> list[File]:
    return list({file.key: file for file in files}.values())


def read_lines(
    store: GitStore, files: Sequence[File], redactor: Redactor
) -> Generator[tuple[File, list[str]], None, None]:
    if not files:
        return
    with closing(stream_objects(store.git, [file.blob for file in files])) as contents:
        for file, pieces in zip(files, contents, strict=True):
            yield file, lines_of(b"".join(pieces), file.style, redactor)


def lines_of(content: bytes, style: Style, redactor: Redactor) -> list[str]:
    """None of a binary or minified file. It is redacted whole, since a cut could hide a secret's shape."""
    is_minified = style == Style.CODE and len(content) > MAX_LINE_CHARS * (content.count(b"\n") + 5)
    if is_minified or b"\0" in content or content.startswith(LFS_POINTER_START):
        return []
    text = KEY_LINE.sub(REDACTED, redactor.redact(content.decode("utf-8-sig", errors="replace")))
    return [line.removesuffix("\r") for line in text.split("\n")]
