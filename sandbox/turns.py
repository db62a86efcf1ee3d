"""The shell side of a container that waits for work and takes it in turns.

A turn is a line `turn SIZE` and a tar with the kit and the turn's own script. The script marks off the
parts of its answer. Nothing is sent before the mark that asks for it, since `head` may read ahead.

    stdout: MARK facts MARK before MARK facts and report MARK exit code MARK limits MARK after MARK
    stderr: output MARK

`before` and `after` are surveys of the files. A container's last turn ends with the report, as a plain job.
"""

import shlex
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from sandbox import scripts
from sandbox.hardening import EXPIRY_GRACE_SECONDS
from sandbox.scripts import Plan
from sandbox.surveys import STAT

FOLDER = "turn"

# Builtins alone end the leftovers, since they may have used up the limit of processes.
LOOP = f"""\
{scripts.FUNCTIONS}
mark() {{ printf '\\000%s\\n' "$marker"; }}
take() {{ head -c "$1" | TAR_OPTIONS=--warning=no-timestamp tar -xf - -C "$2"; }}
each() {{ list=$FORGEAI_WORK/{FOLDER}/$1; shift; [ ! -s "$list" ] || xargs -0 "$@" < "$list"; }}
end_leftovers() {{
  known=$ours rounds=0 found=1
  while [ -n "$found" ]; do
    found=
    for process in /proc/[0-9]*; do
      case $known in *" $process "*) continue; esac
      kill -9 "${{process#/proc/}}"
      known="$known$process " found=1
    done
    [ $((rounds += 1)) -lt 50 ] || exit 1
  done
  wait
}} 2>/dev/null
set -- /proc/[0-9]*
ours=" $* "
while read -r word size && [ "$word" = turn ]; do
  take "$size" "$FORGEAI_WORK" || finish $?
  . "$FORGEAI_WORK/{FOLDER}/script"
  rm -rf "$FORGEAI_KIT" "$FORGEAI_WORK/{FOLDER}" || exit
done
exit 1
"""


@dataclass(frozen=True)
class Turn:
    marker: str
    # Whether the folders are still to be made, and what an install kept to be laid out.
    first: bool
    restore: bool
    tar_bytes: int
    # None only brings the files up to date.
    plan: Plan | None
    seconds: int
    last: bool = False
    before: Literal["all", "sent", "none"] = "none"
    # Names of folders that surveys do not look into.
    skipped: Collection[str] = ()
    # For the files in the turn's list `newer`, if there are any.
    newer_mtime: int = 0


def render(turn: Turn) -> str:
    """One block, so that the shell has read it all before any step could rewrite the file."""
    return f"{{\n{_body(turn)}\n}}\n"


def _body(turn: Turn) -> str:
    prune = " -o ".join(f"-name {shlex.quote(name)}" for name in sorted(turn.skipped)) or "-name ''"
    everything = f"find . -mindepth 1 -exec {STAT} {{}} + \\( {prune} \\) -prune"
    surveys = {"all": everything, "sent": f"each sent {STAT}", "none": ":"}
    stamp = time.strftime("%Y%m%d%H%M.%S", time.gmtime(turn.newer_mtime))
    lines = [
        f"marker={turn.marker}; mark >&3",
        "say step unpack",
        scripts.lay_out(restore=turn.restore) if turn.first else "",
        "each removed rm -rf -- || finish $?",
        "each emptied rmdir -- 2>/dev/null",
        f"take {turn.tar_bytes} . || finish $?" if turn.tar_bytes else "",
        f"each newer env TZ=UTC0 touch -c -t {stamp} -- || finish $?" if turn.newer_mtime else "",
        "mark >&3",
        _survey(surveys[turn.before]),
    ]
    if turn.plan is None:
        return "\n".join([*lines, "mark"])
    # The container's own expiry allows for waiting. This is for a worker that dies while the steps run.
    timer = (
        f"{{ sleep {turn.seconds + EXPIRY_GRACE_SECONDS} && kill -9 $$; }} </dev/null >/dev/null 2>&1 3>&- &"
    )
    # Nothing is sent while the steps run, so the input ends only with the worker's connection.
    orphaned = "{ { read -r _ <&4; kill -9 $$; } >/dev/null 2>&1 3>&- & } 4<&0"
    lines += [f'if [ -n "$FORGEAI_CONFINED" ]; then {timer}\n{orphaned}\nfi']
    if turn.last:
        return "\n".join([*lines, scripts.run_steps(turn.plan)])
    return "\n".join(
        [
            *lines,
            f"({scripts.run_steps(turn.plan)})",
            "code=$?; end_leftovers",
            'mark; { mark; echo "$code"; mark; } >&3',
            "limits; date +%s >&3; mark >&3",
            _survey(everything),
        ]
    )


def _survey(command: str) -> str:
    # Without these settings, `stat` looks up the time zone and decodes the name for each file.
    return f"(export TZ=UTC0 LC_ALL=C; {command} || echo //failed; mark) >&3 2>/dev/null"


def path_list(paths: Iterable[str], prefix: str = "./") -> bytes:
    return "".join(f"{prefix}{path}\0" for path in paths).encode(errors="surrogateescape")


class Parts:
    """Splits a stream at its marks, and gives each part to the next reader. `endless` keeps the last."""

    def __init__(
        self, marker: str, readers: Sequence[Callable[[bytes], object]], *, endless: bool = False
    ) -> None:
        self._endless = endless
        self._mark = f"\0{marker}\n".encode()
        self._readers = readers
        self._held = b""
        self.ended = 0
        self.surplus = False

    def feed(self, data: bytes) -> None:
        *whole, rest = (self._held + data).split(self._mark)
        for part in whole:
            self._give(part)
            self.ended += 1
        # Only what may be the start of a mark waits for more, so output shows as it comes.
        start = rest.rfind(b"\0", -len(self._mark))
        cut = start if start >= 0 and self._mark.startswith(rest[start:]) else len(rest)
        self._held = rest[cut:]
        self._give(rest[:cut])

    def flush(self) -> None:
        held, self._held = self._held, b""
        self._give(held)

    def _give(self, data: bytes) -> None:
        if data and self.ended >= len(self._readers) and not self._endless:
            self.surplus = True
        elif data:
            self._readers[min(self.ended, len(self._readers) - 1)](data)
