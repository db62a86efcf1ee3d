"""Measures recall at 5, and what a sync costs: `python -m benchmarks.search`. It downloads two wheels."""

import hashlib
import os
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from argparse import ArgumentParser
from pathlib import Path

from forgeai.cli.startup import start_django

MODEL = "Xenova/all-MiniLM-L6-v2"
TARGET = 0.8


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL, help="as in FORGEAI_SEARCH_MODEL (%(default)s)")
    parser.add_argument("--keep", type=Path, help="a folder that keeps wheels and vectors for the next time")
    parser.add_argument("--misses", action="store_true", help="list the questions that were missed")
    parser.add_argument("--held-out", action="store_true", help="ask the questions written after tuning")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (given.keep or Path(temporary)).resolve()
        for name in [name for name in os.environ if name.startswith("FORGEAI_")]:
            del os.environ[name]
        os.environ |= {
            "FORGEAI_DATA_DIR": str(folder / "data"),
            "FORGEAI_LOCAL_REPO_ROOTS": str(folder),
            "FORGEAI_SEARCH_MODEL": given.model,
            "FORGEAI_LOG_LEVEL": "warning",
        }
        folder.mkdir(parents=True, exist_ok=True)
        start_django()
        return measure(folder, "held_out.toml" if given.held_out else "questions.toml", given.misses)


def measure(folder: Path, questions: str, lists_misses: bool) -> int:
    from benchmarks.search import recall, syncs
    from forgeai.cli.database import apply_migrations

    apply_migrations()
    embedder, outcomes = syncs.ready_model(), []
    for project in tomllib.loads(Path(__file__).with_name(questions).read_text())["projects"]:
        name = project["requirement"]
        repository = syncs.connect(folder, name, files_of(folder, name, project["sha256"]))
        print(syncs.describe_costs(repository))
        outcomes.append(recall.ask(repository, project["questions"], embedder))
        print(recall.table(name, outcomes[-1], lists_misses=lists_misses))
    together = [outcome for some in outcomes for outcome in some]
    print(recall.table("all", together, lists_misses=False))
    return int(recall.share(together, "joined", "file") < TARGET)


def files_of(folder: Path, requirement: str, sha256: str) -> dict[str, bytes]:
    place = folder / "wheels" / requirement
    if not place.exists():
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", str(place)]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, requirement], check=True)
    [wheel] = place.glob("*.whl")
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != sha256:
        raise SystemExit(f"{wheel.name} is not the file that the questions were labelled on.")
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


if __name__ == "__main__":
    sys.exit(main())
