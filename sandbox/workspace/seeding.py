"""Makes a bare repository with one commit, whose id is the same on every machine."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from sandbox.workspace.runner import Git

AUTHOR = b"ForgeAI <noreply@forgeai.invalid> 1767225600 +0000"


def seed_repository(path: Path, files: Mapping[str, bytes], *, branch: str, message: str) -> None:
    """Does nothing if the repository is there. The names are ours, so they need no quoting."""
    if (path / "HEAD").is_file():
        return
    stream = b"commit refs/heads/%s\ncommitter %s\n%s" % (branch.encode(), AUTHOR, data(message.encode()))
    for name, content in files.items():
        stream += b"M 100644 inline %s\n%s" % (name.encode(), data(content))

    path.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".new-", dir=path.parent))
    try:
        Git(draft).run("init", "--quiet", "--bare", "--template=", f"--initial-branch={branch}")
        Git(draft).run("fast-import", "--quiet", stdin=stream)
        draft.rename(path)
    except OSError:
        if not (path / "HEAD").is_file():
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
