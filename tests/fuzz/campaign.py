"""Fuzzes our parsers for longer than the tests do. It needs atheris: `.venv/bin/uv pip install atheris`.

python -m tests.fuzz.campaign FOLDER [--seconds N] [TARGET ...]

Each target is fuzzed under coverage for N seconds, and then searched as long for time that grows faster
than its input. FOLDER keeps the corpus, and the input of each finding.
"""

import argparse
import os
import random
import sys
import time
from pathlib import Path

import atheris
import django

SMALL, LARGE = 10_000, 80_000
# Eight times the input may take three times eight as long.
WORST_GROWTH = 3 * LARGE / SMALL
OURS = ["sandbox.reports", "sandbox.tap_lines", "sandbox.output", "sandbox.workspace.patches"]
OURS += [
    "runs.providers.text_calls",
    "runs.reviews.patches",
    "runs.reviews.line_diff",
    "forgeai.console.review",
]


def seconds_for(target, data):
    started = time.process_time()
    target(data)
    return time.process_time() - started


def pumped(data, pieces, size):
    for start, stop in sorted(pieces, reverse=True):
        data = data[:start] + data[start:stop] * (size // len(pieces) // (stop - start)) + data[stop:]
    return data


def search_for_slow_input(target, corpus, seconds):
    """Coverage does not lead to these: a pattern that backtracks takes no new branch."""
    samples = sorted(filter(None, map(Path.read_bytes, corpus.iterdir())), key=len)
    deadline, tried = time.monotonic() + seconds, 0
    while time.monotonic() < deadline:
        data, tried = random.choice([(corpus / "sample").read_bytes(), random.choice(samples)]), tried + 1
        starts = random.choices(range(len(data)), k=random.choice([1, 1, 2]))
        pieces = [(start, min(len(data), start + random.choice([1, 1, 2, 4, 9, 20, 60]))) for start in starts]
        small, large = (pumped(data, pieces, size) for size in (SMALL, LARGE))
        if (taken := seconds_for(target, large)) > 0.1 and taken > WORST_GROWTH * seconds_for(target, small):
            (found := corpus.with_name(f"{corpus.name}-slow-{tried}")).write_bytes(large)
            print(f"{found}: {taken:.1f} s, by repeating {[data[start:stop] for start, stop in pieces]}")
            return 1
    print(f"{corpus.name}: {tried} pumped inputs, none slow")
    return 0


def fuzz(target, corpus, seconds):
    instrument()
    options = [f"-max_total_time={seconds}", "-timeout=20", "-max_len=2048", "-verbosity=0"]
    options += [f"-dict={corpus.parent}/tokens", f"-artifact_prefix={corpus}-", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], *options, str(corpus)], target)
    atheris.Fuzz()


def instrument():
    for name, module in list(sys.modules.items()):
        if name.startswith(tuple(OURS)):
            owners = [module, *(each for each in vars(module).values() if isinstance(each, type))]
            for function in (each for owner in owners for each in vars(owner).values()):
                if hasattr(function, "__code__") and function.__module__ == name:
                    atheris.instrument_func(function)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("targets", nargs="*")
    given = parser.parse_intermixed_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.fuzz.targets import TARGETS, TOKENS

    os.nice(5)
    given.folder.mkdir(parents=True, exist_ok=True)
    spelled = ("".join(f"\\x{byte:02x}" for byte in token) for token in TOKENS)
    (given.folder / "tokens").write_text("".join(f'"{token}"\n' for token in spelled))
    failed = set()
    for name in given.targets or TARGETS:
        (target, sample), corpus = TARGETS[name], given.folder / name
        corpus.mkdir(exist_ok=True)
        (corpus / "sample").write_bytes(sample)
        for search in (fuzz, search_for_slow_input):
            print(f"== {name}: {search.__name__}", flush=True)
            # libFuzzer ends its process.
            if not (child := os.fork()):
                status = search(target, corpus, given.seconds)
                sys.stdout.flush()
                os._exit(status)
            if os.waitpid(child, 0)[1]:
                failed.add(name)
    return f"Findings in: {', '.join(sorted(failed))}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
