"""The sample repository is the one remote that lives in the data folder, with the branches pushed to it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FOLDER = Path("sample", "split-bill.git")
# Data alone: a backup must not be able to plant a hook or a git setting, or to write elsewhere.
KEPT = re.compile(
    r"objects/[0-9a-f]{2}/[0-9a-f]+|objects/pack/pack-[0-9a-f]+\.(pack|idx)|packed-refs"
    r"|refs/heads(/\w[\w.-]*)+(?<!\.lock)"
)


def file_records(data_dir: Path) -> Iterator[dict[str, Any]]:
    root = data_dir / FOLDER
    # Branches first, so that a push meanwhile leaves none without its objects.
    for pattern in ("refs/**/*", "packed-refs", "objects/*/*"):
        for path in sorted(root.glob(pattern)):
            if KEPT.fullmatch(name := path.relative_to(root).as_posix()) and path.is_file():
                yield {"file": name, "content": path.read_bytes()}


def put_back(data_dir: Path, files: dict[str, bytes]) -> None:
    """Only adds: like any remote, it keeps what was pushed after the backup."""
    from runs.pipeline.sample.repository import ensure_sample_repository

    for name in sorted(filter(KEPT.fullmatch, files)):
        path = ensure_sample_repository(data_dir) / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files[name])
