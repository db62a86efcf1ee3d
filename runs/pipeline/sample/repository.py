"""The sample run's repository: a small project with a real bug."""

from importlib.resources import files
from pathlib import Path

from sandbox.workspace.seeding import seed_repository

SAMPLE_BRANCH = "main"


def ensure_sample_repository(data_dir: Path) -> Path:
    path = data_dir.resolve() / "sample" / "split-bill.git"
    # Stored as .txt, so that no tool takes them for ForgeAI's own code.
    bundled = (files("runs.pipeline.sample") / "project").iterdir()
    contents = {file.name.removesuffix(".txt"): file.read_bytes() for file in bundled}
    seed_repository(path, contents, branch=SAMPLE_BRANCH, message="Split a bill between friends\n")
    return path
