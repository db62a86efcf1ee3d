"""Picks what could be TAP out of a command's output, most of which is not kept."""

import re

_MOST_BYTES = 8 * 1024 * 1024
_LONGEST_LINE = 4096
_LINE = re.compile(
    rb"\n( *+(?:(?:not )?ok(?![^ \r\n])|1\.\.\d|TAP version |Bail out!|(?:---|\.\.\.)(?=\r?\n))[^\n]*)"
)


class TapLines:
    """Lines past the limit are lost, and the plan then shows that tests are missing."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._unfinished = b"\n"

    def feed(self, data: bytes) -> None:
        if len(self._kept) < _MOST_BYTES:
            whole, _, rest = (self._unfinished + data).rpartition(b"\n")
            self._unfinished = b"\n" + rest[:_LONGEST_LINE]
            self._kept += b"".join(line[:_LONGEST_LINE] + b"\n" for line in _LINE.findall(whole + b"\n"))

    def finish(self) -> bytes:
        self.feed(b"\n")
        return bytes(self._kept)
