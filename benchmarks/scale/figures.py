"""What the benchmarks read off a process, and how they report it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Figure:
    title: str
    value: float
    # None for a figure that only informs.
    most: float | None = None

    @property
    def met(self) -> bool:
        return self.most is None or self.value <= self.most

    def row(self) -> str:
        value = f"{self.value:.2f}" if isinstance(self.value, float) else f"{self.value:,}"
        if self.most is None:
            return f"| {self.title} | {value} | | |"
        return f"| {self.title} | {value} | at most {self.most:g} | {'met' if self.met else 'missed'} |"


def cpu_seconds(pid: int) -> tuple[float, float]:
    """The process's own, and that of the children it has waited for."""
    ticks = [int(field) for field in Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]]
    rate = os.sysconf("SC_CLK_TCK")
    return sum(ticks[:2]) / rate, sum(ticks[2:]) / rate


def resident_mb(pid: int) -> float:
    [kilobytes] = re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) / 1024
