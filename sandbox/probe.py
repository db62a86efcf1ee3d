"""Which limits are in force, as a container sees them. What the daemon says that it has set is not asked."""

import re
from dataclasses import dataclass

from policy import OutageError, Redactor, UserError
from sandbox.diagnosis import Finding, missing_image
from sandbox.drivers.base import Driver, Job, Streams
from sandbox.settings import Limits, SandboxSettings

# Unlike any default, so that a limit which a daemon or an outer container sets is not taken for ours.
LIMITS = Limits(memory_mb=96, cpus=0.75, pids=61, disk_mb=12, seconds=60)
_MB = 1024 * 1024
_MOST_BYTES = 256 * 1024

# Prints each line of each source behind the source's name. cgroup v2's files come first, then v1's.
_SCRIPT = """\
show() { while read -r line; do echo "$1 $line"; done; }
for file in self/status self/mounts net/route net/if_inet6 version; do show "$file" < "/proc/$file"; done
for file in memory.max memory.swap.max cpu.max pids.max \\
  memory/memory.limit_in_bytes memory/memory.memsw.limit_in_bytes \\
  cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us pids/pids.max
do
  show "$file" < "/sys/fs/cgroup/$file"
done
dmesg | head -n 1 | show dmesg
echo done
"""
_KERNEL_FILE_SYSTEMS = {"proc", "sysfs", "cgroup", "cgroup2", "devpts", "mqueue"}
# What Docker itself puts in every container.
_DOCKERS_OWN = re.compile(r"/etc/(hosts|hostname|resolv\.conf)|(/usr)?/sbin/docker-init")
_KERNEL_PLACES = re.compile(r"/(proc|sys)(/.*)?|/dev(/(null|zero|full|random|urandom|tty|console|init))?")
_CGROUPS = (
    "Read the warnings of `docker info`. A rootless daemon needs cgroup v2 with this controller delegated."
)
_DAEMON = "The daemon or its runtime drops this option. Check its configuration, or use another daemon."

Seen = dict[str, list[list[str]]]


@dataclass(frozen=True)
class _Mount:
    path: str
    kind: str
    options: list[str]

    @property
    def size(self) -> int | None:
        sizes = (re.fullmatch(r"size=(\d+)([km]?)", option) for option in self.options)
        return next((int(size[1]) * {"": 1, "k": 1024, "m": _MB}[size[2]] for size in sizes if size), None)


def probe(settings: SandboxSettings, driver: Driver, redactor: Redactor) -> list[Finding]:
    if settings.driver != "docker":
        return [Finding("sandbox", False, driver.describe(), "Unset FORGEAI_SANDBOX_DRIVER.")]
    said = bytearray()

    def keep(data: bytes) -> None:
        said.extend(data[: _MOST_BYTES - len(said)])

    try:
        if (image := driver.find_image()) is None:
            return [missing_image(settings)]
        driver.run(Job(_SCRIPT, image, LIMITS, run="probe"), Streams((), keep, lambda _: None, lambda: None))
    except (UserError, OutageError) as error:
        return [Finding("sandbox", False, redactor.redact(str(error)))]
    if not said.endswith(b"done\n"):
        remedy = "It needs sh and timeout. Correct FORGEAI_SANDBOX_IMAGE."
        return [Finding("sandbox", False, f"A container of {image.name} gave no answer.", remedy)]
    return judge(said.decode(errors="replace"), settings.runtime)


def judge(output: str, runtime: str) -> list[Finding]:
    """What cannot be seen counts as not in force."""
    seen: Seen = {}
    for source, *words in filter(None, map(str.split, output.splitlines())):
        seen.setdefault(source, []).append(words)
    return [
        _network(seen),
        *_privileges(seen),
        *_file_systems(seen),
        *_resources(seen),
        _runtime(seen, runtime),
    ]


def _finding(name: str, ok: bool, detail: str, remedy: str = _DAEMON) -> Finding:
    return Finding(name, ok, f"{'In force' if ok else 'Not in force'}: {detail}.", "" if ok else remedy)


def _network(seen: Seen) -> Finding:
    routed = [line[0] for line in seen.get("net/route", [])[1:]]
    addressed = [line[-1] for line in seen.get("net/if_inet6", [])]
    if others := sorted({*routed, *addressed} - {"lo"}):
        return _finding("network", False, f"there is a way out by {', '.join(others)}")
    return _finding("network", "net/route" in seen, "loopback alone" if "net/route" in seen else "not seen")


def _privileges(seen: Seen) -> list[Finding]:
    status = {line[0].rstrip(":"): line[1:] for line in seen.get("self/status", []) if len(line) > 1}

    def value(name: str) -> str:
        return status.get(name, ["not seen"])[0]

    powerless = all(set(value(name)) == {"0"} for name in ("CapBnd", "CapEff"))
    unfiltered = (
        "Remove `seccomp-profile: unconfined` from the daemon's configuration, or use another kernel."
    )
    return [
        _finding(
            "capabilities", powerless, "none" if powerless else f"the bounding set is {value('CapBnd')}"
        ),
        _finding("no-new-privileges", value("NoNewPrivs") == "1", f"the flag is {value('NoNewPrivs')}"),
        _finding("user", "0" not in status.get("Uid", ["0"]), f"the uid is {value('Uid')}"),
        _finding("seccomp", value("Seccomp") == "2", f"the mode is {value('Seccomp')}", unfiltered),
    ]


def _file_systems(seen: Seen) -> list[Finding]:
    mounts = {line[1]: _Mount(line[1], line[2], line[3].split(",")) for line in seen.get("self/mounts", [])}
    root = mounts.pop("/", None)
    read_only = root is not None and "ro" in root.options
    rest = [
        mount
        for mount in mounts.values()
        if mount.kind not in _KERNEL_FILE_SYSTEMS
        and not _KERNEL_PLACES.fullmatch(mount.path)
        and not (_DOCKERS_OWN.fullmatch(mount.path) and "ro" in mount.options)
    ]
    foreign = [mount.path for mount in rest if mount.kind != "tmpfs" or mount.size != LIMITS.disk_mb * _MB]
    uncapped = [path for path in foreign if "rw" in mounts[path].options] + ([] if read_only else ["/"])
    return [
        _finding("read-only root", read_only, "it is read-only" if read_only else "it can be written"),
        _finding(
            "disk",
            not uncapped,
            f"no cap on {', '.join(uncapped)}" if uncapped else "each writable folder has its cap",
        ),
        _finding("host mounts", root is not None and not foreign, f"{', '.join(foreign) or 'none'} mounted"),
    ]


def _resources(seen: Seen) -> list[Finding]:
    def words(*sources: str) -> list[str]:
        return [word for source in sources for line in seen.get(source, []) for word in line]

    def compared(name: str, found: list[str], wanted: int, unit: str) -> Finding:
        ok = found == [str(wanted)]
        detail = f"{wanted} {unit} asked for, and {' '.join(found) or 'no limit'} seen"
        return _finding(name, ok, detail, _CGROUPS)

    memory = words("memory.max", "memory/memory.limit_in_bytes")
    # Version 1 counts memory and swap together.
    no_swap = words("memory.swap.max") == ["0"] or words("memory/memory.memsw.limit_in_bytes") == [
        str(LIMITS.memory_mb * _MB)
    ]
    quota = words("cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    if len(quota) == 2 and all(word.isdigit() for word in quota):
        quota = [str(round(100 * int(quota[0]) / int(quota[1])))]
    swap_remedy = "Start the kernel with swapaccount=1, or turn the machine's swap off."
    return [
        compared("memory", memory, LIMITS.memory_mb * _MB, "bytes"),
        _finding("swap", no_swap, "none can be used" if no_swap else "it is not limited", swap_remedy),
        compared("cpu", quota, round(100 * LIMITS.cpus), "percent of a CPU"),
        compared("pids", words("pids.max", "pids/pids.max"), LIMITS.pids, "processes"),
    ]


def _runtime(seen: Seen, runtime: str) -> Finding:
    if any("gVisor" in word for line in seen.get("dmesg", []) for word in line):
        return _finding("runtime", True, "gVisor's kernel answers")
    kernel = " ".join(seen.get("version", [[]])[0][:3])
    if re.search("runsc|gvisor", runtime, re.IGNORECASE):
        remedy = f"Check what the daemon's configuration runs as {runtime}."
        return _finding("runtime", False, f"{kernel} answers, and not gVisor", remedy)
    return _finding("runtime", True, f"{runtime or 'the default runtime'}, on {kernel}")
