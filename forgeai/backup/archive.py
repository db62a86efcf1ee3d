"""A backup's file: gzip over lines of JSON. Every later release reads what this one writes.

The first line is the header. An object with `table` is followed by that table's rows, each a list. An object
with `file` holds a file. The last line is the SHA-256 of all before it.
"""

import gzip
import hashlib
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any, Literal

from pydantic import BaseModel, Field

from policy import UserError

FORMAT = "forgeai-backup"
VERSION = 1
START = b'{"format":"%s","version":' % FORMAT.encode()
MAX_LINE_BYTES = 1 << 30
NEWER = "The backup was made by a newer release of ForgeAI ({}). Upgrade ForgeAI, then restore it."


class Header(BaseModel):
    format: Literal["forgeai-backup"] = "forgeai-backup"
    version: int = VERSION
    made_at: datetime
    migrations: list[tuple[str, str]]
    # Only a key that ForgeAI made itself, never one that somebody configured.
    secret_key: str | None = Field(default=None, repr=False)


def write_archive(output: IO[bytes], header: Header, records: Iterable[Any]) -> None:
    digest = hashlib.sha256()
    with gzip.GzipFile(filename="", mode="wb", fileobj=output, compresslevel=3) as packed:

        def put(record: Any) -> None:
            line = json.dumps(record, separators=(",", ":"), default=tagged).encode() + b"\n"
            digest.update(line)
            packed.write(line)

        put(header.model_dump(mode="json"))
        for record in records:
            put(record)
        put({"sha256": digest.hexdigest()})


def tagged(content: bytes) -> dict[str, str]:
    return {"base64": b64encode(content).decode()}


def untagged(found: dict[str, Any]) -> Any:
    return b64decode(found["base64"]) if "base64" in found else found


def checked_header(file: IO[bytes]) -> Header:
    """Reads the whole file."""
    lines = checked_lines(file)
    first = next(lines)
    for _ in lines:
        pass
    try:
        return Header.model_validate_json(first)
    except ValueError:
        raise damaged("its header cannot be read") from None


def read_records(file: IO[bytes]) -> Iterator[Any]:
    lines = checked_lines(file)
    next(lines)
    decoder = json.JSONDecoder(object_hook=untagged)
    return (decoder.decode(line.decode()) for line in lines)


def checked_lines(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    digest = hashlib.sha256()
    with gzip.GzipFile(mode="rb", fileobj=file) as packed:
        try:
            line = first_line(packed)
            while following := packed.readline(MAX_LINE_BYTES):
                digest.update(line)
                yield line
                line = following
        except EOFError:
            raise damaged("it is cut short") from None
        except (gzip.BadGzipFile, zlib.error):
            raise damaged("it cannot be unpacked") from None
    if line != b'{"sha256":"%s"}\n' % digest.hexdigest().encode():
        raise damaged("its checksum does not match")


def first_line(packed: gzip.GzipFile) -> bytes:
    try:
        start = packed.read(len(START))
    except gzip.BadGzipFile:
        start = b""
    if start != START:
        raise UserError("That is not a ForgeAI backup. Give a file that `forgeai backup` wrote.")
    rest = packed.readline(MAX_LINE_BYTES)
    version = rest.partition(b",")[0][:9]
    if version.isdigit() and int(version) > VERSION:
        raise UserError(NEWER.format(f"format {int(version)}"))
    return start + rest


def damaged(how: str) -> UserError:
    return UserError(f"The backup is damaged: {how}. Nothing was changed. Use another copy.")
