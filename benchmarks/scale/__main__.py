"""Measures ForgeAI under load, on Linux: `python -m benchmarks.scale [NAME ...]`. See docs/scaling.md."""

import argparse
import os
import signal
import sys
import tempfile
from pathlib import Path

from benchmarks.scale.killed_workers import kills
from benchmarks.scale.one_worker import crowd, embedded

BENCHMARKS = {"crowd": crowd, "kills": kills, "embedded": embedded}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}")
    parser.add_argument("--runs", type=int, help="in place of 50, 500 and 10")
    parser.add_argument("--sqlite", action="store_true", help="crowd: use `forgeai up`, not PostgreSQL")
    parser.add_argument("--seed", type=int, default=1, help="kills: of whom to kill and when")
    parser.add_argument("--minutes", type=float, default=30, help="kills: when to give up")
    flags = parser.parse_args()
    if unknown := set(flags.names) - BENCHMARKS.keys():
        parser.error(f"no benchmark is named {', '.join(unknown)}")
    # So that it clears up when it is told to end, too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    met = True
    for name in flags.names or BENCHMARKS:
        print(f"\n{name}: {os.cpu_count()} cores, load {os.getloadavg()[0]:.2f}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            figures = list(BENCHMARKS[name](Path(folder).resolve(), flags))
        print("| measure | figure | target | |\n|---|--:|--:|---|")
        print("\n".join(figure.row() for figure in figures), flush=True)
        met &= all(figure.met for figure in figures)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
