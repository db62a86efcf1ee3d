"""Measures how fast the command starts: `python -m benchmarks.startup`. See docs/terminal.md."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROUNDS = 40
TARGET = 5
PROGRAM = str(Path(sys.executable).with_name("forgeai"))
BASELINE = "python -c pass"
COMMANDS = {
    BASELINE: [sys.executable, "-c", "pass"],
    "forgeai --help": [PROGRAM, "--help"],
    "forgeai run --help": [PROGRAM, "run", "--help"],
}


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], environment: dict[str, str]) -> tuple[float, float]:
    began, used = time.perf_counter(), processor_seconds()
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began, processor_seconds() - used


def main() -> int:
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in COMMANDS}
    with tempfile.TemporaryDirectory() as cache:
        # With compiled modules, as an installed program has them.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        # In turns, so that other load falls on all alike. The first round only compiles.
        for _ in range(ROUNDS + 1):
            for name, command in COMMANDS.items():
                samples[name].append(measure(command, environment))
    medians = {
        name: [median(each) for each in zip(*taken[1:], strict=True)] for name, taken in samples.items()
    }
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.2f}. Medians of {ROUNDS} rounds.\n")
    print("| command | ms | ratio | processor ms | ratio |\n|---|--:|--:|--:|--:|")
    for name, times in medians.items():
        pairs = zip(times, medians[BASELINE], strict=True)
        print(f"| `{name}` |", *(f"{own * 1000:.0f} | {own / baseline:.1f} |" for own, baseline in pairs))
    return 0 if medians["forgeai --help"][0] <= TARGET * medians[BASELINE][0] else 1


if __name__ == "__main__":
    sys.exit(main())
