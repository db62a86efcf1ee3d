"""Repository paths: their one spelling, and the names that other file systems would take them for."""

import re
import unicodedata

from policy.errors import UserError

MAX_PATH_CHARS = 1024
MAX_NAME_BYTES = 255

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")


class InvalidPathError(UserError):
    """The text does not name a place inside a repository."""


def normalize_path(raw: str) -> str:
    """Resolve `.`, `..` and repeated slashes; "" is the root. Case and accents stay as they are."""
    if not isinstance(raw, str):
        raise InvalidPathError("A path must be a string, such as src/app.py.")
    if len(raw) > MAX_PATH_CHARS:
        raise InvalidPathError(f"The path is over {MAX_PATH_CHARS} characters long. Use a shorter one.")
    if _UNPRINTABLE.search(raw):
        raise InvalidPathError(
            f"{printable_path(raw)} holds a control character or is not valid Unicode. Use a printable name."
        )
    if _ABSOLUTE.match(raw):
        raise InvalidPathError(f"{raw} is absolute. Give a path from the repository's root, like src/app.py.")
    names: list[str] = []
    for name in raw.split("/"):
        if name == ".." and names:
            names.pop()
        elif ".." in name.split("\\"):
            raise InvalidPathError(f"{raw} leads out of the repository. Give a path inside it, without '..'.")
        elif len(name.encode()) > MAX_NAME_BYTES:
            raise InvalidPathError(f"A name in {raw} is over {MAX_NAME_BYTES} bytes. Use a shorter one.")
        elif name not in ("", "."):
            names.append(name)
    path = "/".join(names)
    if _ABSOLUTE.match(path):
        raise InvalidPathError(f"{raw} is absolute on Windows. Give a path like src/app.py.")
    return path


def printable_path(path: str) -> str:
    """The path on one line of valid Unicode: control characters and stray bytes become escapes."""
    return _UNPRINTABLE.sub(_escape, path)


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code < 0x80 or 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code & 0xFF:02x}"
    return f"\\u{code:04x}"


def folded_forms(path: str) -> tuple[str, ...]:
    """What macOS or Windows could take the path for, each as `/lower/case/names/`. Only for matching."""
    if not path.isascii():
        visible = "".join(char for char in path if unicodedata.category(char) != "Cf")
        # Upper case first, as NTFS compares: it takes the dotless i for an i.
        path = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).upper().casefold())
    names = path.lower().replace("\\", "/").split("/")
    if ":" not in path:
        return (_join(names),)
    return _join(names), _join([name.partition(":")[0] for name in names])


def _join(names: list[str]) -> str:
    # A name of only dots and spaces is kept, so that a rule can refuse it.
    return "/" + "/".join([name.rstrip(". ") or name for name in names if name]) + "/"
