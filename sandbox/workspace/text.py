"""A file as text for a model, and back to bytes with its encoding and line endings as they were."""

import codecs
import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from sandbox.workspace.errors import WorkspaceError

MAX_LINE_CHARS = 1000

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SNIFFED_BYTES = 8000  # as far as git looks for a NUL
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_WELL_FORMED_NON_ASCII = re.compile(r"[^\x00-\x7f\udc80-\udcff]")
_STRAY_BYTE = re.compile(r"[\udc80-\udcff]")
_UNSHOWABLE = re.compile(r"[\x00\ud800-\udfff]")
_MAX_ALIGNED_LINES = 1000  # aligning lines takes quadratic time


@dataclass(frozen=True, slots=True)
class TextFile:
    raw: str = ""
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def text(self) -> str:
        return with_lf(self.raw)

    def encode(self, text: str) -> bytes:
        """The file's bytes once its `text` is this one. Lines that stay keep their own endings."""
        raw = _restore_endings(self.raw, text)
        try:
            return self.mark + raw.encode(self.encoding, _error_handler(self.encoding))
        except UnicodeEncodeError as error:
            raise WorkspaceError(
                f"The file is in {self.encoding}, which cannot hold {raw[error.start]!a}. "
                "Nothing was changed. Use an escape sequence or another character."
            ) from None


def decode(data: bytes) -> TextFile | None:
    """None for a binary file. Whatever is returned encodes back to the very same bytes."""
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", ""))
    head = data[:_SNIFFED_BYTES]
    if not encoding and b"\0" in head:
        encoding = _unmarked_utf16(head)
        if not encoding:
            return None
    try:
        raw = data[len(mark) :].decode(encoding or "utf-8", _error_handler(encoding or "utf-8"))
    except UnicodeDecodeError:
        return None
    if not encoding and (stray := _STRAY_BYTE.subn("", raw)[1]):
        if len(_CONTROL_BYTES.findall(head)) * 20 > len(head):
            return None
        if _WELL_FORMED_NON_ASCII.subn("", raw)[1] < stray:
            return TextFile(data.decode("latin-1"), "latin-1")
    return TextFile(raw, encoding or "utf-8", mark)


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def split_lines(text: str) -> list[str]:
    """As git and compilers count them: a form feed or U+2028 ends no line."""
    return text.removesuffix("\n").split("\n") if text else []


def showable(text: str) -> str:
    return _UNSHOWABLE.sub("\ufffd", text)


def numbered(number: int, line: str) -> str:
    if len(line) > MAX_LINE_CHARS:
        line = f"{line[:MAX_LINE_CHARS]} [line cut: {len(line) - MAX_LINE_CHARS:,} more characters]"
    return f"{number:>6}\t{showable(line)}"


def excerpt(lines: list[str], start: int, end: int, *, context: int = 3, most: int = 24) -> str:
    """Numbered lines from `start` up to `end`, counted from 0, with the middle of a long run left out."""
    indexes = range(max(start - context, 0), min(end + context, len(lines)))
    if len(indexes) <= most:
        return "\n".join(numbered(index + 1, lines[index]) for index in indexes)
    head = excerpt(lines, indexes[0], indexes[most // 2], context=0)
    tail = excerpt(lines, indexes[-most // 2], indexes.stop, context=0)
    return f"{head}\n[{len(indexes) - most:,} lines not shown]\n{tail}"


def common_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many lines the two share at the start, and then how many at the end."""
    most = min(len(old), len(new))
    head = next((index for index in range(most) if old[index] != new[index]), most)
    tail = next((index for index in range(most - head) if old[-1 - index] != new[-1 - index]), most - head)
    return head, tail


def align(old: list[str], new: list[str]) -> dict[int, int]:
    """For each new line that is an old line kept, its index among the old."""
    head, tail = common_ends(old, new)
    kept = {index: index for index in range(head)}
    kept |= {len(new) - back: len(old) - back for back in range(1, tail + 1)}
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old_middle), len(new_middle)) <= _MAX_ALIGNED_LINES:
        for old_at, new_at, size in SequenceMatcher(None, old_middle, new_middle).get_matching_blocks():
            kept |= {head + new_at + step: head + old_at + step for step in range(size)}
    else:
        places = {line: head + index for index, line in enumerate(old_middle)}
        kept |= {head + index: places[line] for index, line in enumerate(new_middle) if line in places}
    return kept


def _restore_endings(raw: str, text: str) -> str:
    crlf = raw.count("\r\n")
    if crlf == 0:
        return text
    if crlf == raw.count("\n"):
        return text.replace("\n", "\r\n")
    endings = ["\r\n" if line.endswith("\r") else "\n" for line in raw.split("\n")[:-1]]
    *lines, last = text.split("\n")
    kept = align(with_lf(raw).split("\n")[:-1], lines)
    parts: list[str] = []
    source = -1
    for index, line in enumerate(lines):
        source = kept.get(index, source + 1)  # a new line ends as the one whose place it takes
        parts += (line, endings[min(source, len(endings) - 1)])
    return "".join(parts) + last


def _error_handler(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "strict"


def _unmarked_utf16(head: bytes) -> str:
    for encoding, high, low in (("utf-16-le", head[1::2], head[::2]), ("utf-16-be", head[::2], head[1::2])):
        if len(low) >= 4 and high.count(0) > 0.9 * len(high) and not _CONTROL_BYTES.search(low):
            return encoding
    return ""
