"""What a container says of the files in its copy of the repository. Its code could have written all of it."""

import re
import stat
from typing import NamedTuple

SURVEY_BYTES = 32 * 1024 * 1024
# No path holds two slashes in a row. The change time is the one that no program can set.
STAT = "stat -c '//%f %s %i %y %z %n'"

_ENTRY = re.compile(r"([0-9a-f]{1,8}) ([0-9]{1,18}) ([^/]{1,200}) \./(.{1,4096})\n", re.DOTALL)


class Seen(NamedTuple):
    mode: int
    size: int
    identity: str

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


Survey = dict[str, Seen]


def read_survey(data: bytes | bytearray) -> Survey | None:
    """None unless it is whole and in order."""
    start, *records = data.decode(errors="surrogateescape").split("//")
    if start or len(data) > SURVEY_BYTES:
        return None
    survey = {}
    for record in records:
        if not (entry := _ENTRY.fullmatch(record)):
            return None
        survey[entry[4]] = Seen(int(entry[1], 16), int(entry[2]), entry[3])
    return survey
