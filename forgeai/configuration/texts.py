"""Reads the small text files that configure ForgeAI."""

import codecs
import os
import stat
from pathlib import Path


class UnreadableError(Exception):
    """Says why, with neither the path nor the content: a key may have been pasted in place of its path."""


def read_text(path: Path, most_kb: int) -> str:
    try:
        # Opening a pipe would otherwise wait for a writer.
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            # Compose files name /dev/null for a secret that is not used.
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode) and not path.samefile(os.devnull):
                raise UnreadableError("is a pipe or a device; name an ordinary file")
            data = file.read(most_kb * 1024 + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "not a path"
        raise UnreadableError(f"cannot be read ({reason}); check its path and its permissions") from None
    if len(data) > most_kb * 1024:
        raise UnreadableError(f"is larger than {most_kb} KB; check that it is the right file")
    try:
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError(f"is not UTF-8 text, in line {line}; save it as UTF-8") from None
    if "\0" in text:
        raise UnreadableError("is not UTF-8 text; save it as UTF-8")
    return text
