"""What a job does inside, as a shell script that needs only a POSIX shell and the usual small tools.

Its input is one tar: the plan's own files, then the snapshot. Everything that commands print goes to
stderr. Stdout carries lines of `name value`, then a line `report`, then the report's bytes.
"""

import shlex
import tarfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

# Builtins alone read the counters, since a job that has hit its process limit cannot start a program.
FUNCTIONS = """\
exec 3>&1 1>&2
export HOME="$FORGEAI_WORK/home" FORGEAI_KIT="$FORGEAI_WORK/kit" FORGEAI_ROOT="$FORGEAI_WORK/project"
say() { printf '%s\\n' "$*" >&3; }
counter() {
  [ -r "/sys/fs/cgroup/$2" ] || return 0
  while read -r name count; do
    if [ "$name" = "$3" ] && [ "$count" != 0 ]; then say limit "$1"; fi
  done < "/sys/fs/cgroup/$2"
}
limits() {
  counter memory memory.events oom_kill
  counter memory memory/memory.oom_control oom_kill
  counter processes pids.events max
  counter processes pids/pids.events max
  case $(df -Pk "$FORGEAI_WORK" /tmp /var/tmp /dev/shm 2>/dev/null) in *" 0 "*"100%"*) say limit disk; esac
}
peak() {
  [ -r "/sys/fs/cgroup/$2" ] && read -r most < "/sys/fs/cgroup/$2" && say "$1" "$most"
}
finish() {
  if [ -n "$FORGEAI_CONFINED" ]; then
    peak peak_memory memory.peak || peak peak_memory memory/memory.max_usage_in_bytes
    peak peak_pids pids.peak || peak peak_pids pids/pids.peak
    [ "$1" = 0 ] || limits
  fi
  [ -s "$FORGEAI_KIT/facts" ] && cat "$FORGEAI_KIT/facts" >&3
  say report
  [ -f "$FORGEAI_KIT/report" ] && cat "$FORGEAI_KIT/report" >&3
  exit "$1"
}
step() { say step "$1"; sh -c "$2" </dev/null 3>&- || finish $?; }
"""
_FOLDERS = 'mkdir -p "$HOME" "$FORGEAI_ROOT" && cd "$FORGEAI_ROOT" || finish $?\n'
_RESTORE = """\
[ -f "$FORGEAI_ENV/kept.tar" ] || { say store missing; finish 1; }
[ ! -s "$FORGEAI_ENV/kept.tar" ] || tar -xf "$FORGEAI_ENV/kept.tar" -C "$FORGEAI_WORK" || finish $?
"""

BUILD = "build"
TEST = "test"


@dataclass(frozen=True)
class Step:
    name: str
    # Shell text, run in the project's folder. The first step that fails ends the job, with its exit code.
    command: str


@dataclass(frozen=True)
class Plan:
    """Steps may add lines of `name value` to `$FORGEAI_KIT/facts`, and write `$FORGEAI_KIT/report`."""

    steps: tuple[Step, ...]
    # Put in `$FORGEAI_KIT`, outside the project's folder.
    files: Mapping[str, bytes] = field(default_factory=dict)
    # Values are expanded by the shell, between double quotes. Never put outside text here.
    variables: Mapping[str, str] = field(default_factory=dict)
    # Taken as they are, and set after `variables`.
    values: Mapping[str, str] = field(default_factory=dict)
    # `$FORGEAI_PROJECT`, where the steps run, as a path from the repository's root, `$FORGEAI_ROOT`.
    folder: str = ""


def render(plan: Plan, *, kit: str, restore: bool) -> str:
    """`kit` is the tar's folder for the plan's files."""
    unpack = f'tar -xf - && mv {kit} "$FORGEAI_KIT" || finish $?'
    return "\n".join((FUNCTIONS, "say step unpack", lay_out(restore=restore), unpack, run_steps(plan)))


def lay_out(*, restore: bool) -> str:
    """`restore` unpacks what the install kept."""
    return _FOLDERS + (_RESTORE if restore else "")


def run_steps(plan: Plan) -> str:
    lines = [
        f'export FORGEAI_PROJECT="$FORGEAI_ROOT"{shlex.quote(f"/{plan.folder}") if plan.folder else ""}',
        '[ -d "$FORGEAI_PROJECT" ] || mkdir -p "$FORGEAI_PROJECT"; cd "$FORGEAI_PROJECT" || finish $?',
        *(f'export {name}="{value}"' for name, value in plan.variables.items()),
        *(f"export {name}={shlex.quote(value)}" for name, value in plan.values.items()),
        *(f"step {step.name} {shlex.quote(step.command)}" for step in plan.steps),
        "finish 0",
    ]
    return "\n".join(lines)


def members(files: Mapping[str, bytes], *, folder: str, mtime: int) -> Iterator[bytes]:
    """Tar members with no end marker, so that others can follow."""
    for name, content in files.items():
        member = tarfile.TarInfo(f"{folder}/{name}")
        member.size, member.mtime = len(content), mtime
        yield member.tobuf() + content + bytes(-len(content) % tarfile.BLOCKSIZE)
