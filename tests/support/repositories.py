"""Real git repositories for tests, made without the settings of the machine that runs them."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from policy import Policy
from sandbox.workspace import GitStore, Remote


@dataclass(frozen=True)
class Executable:
    text: str | bytes


@dataclass(frozen=True)
class Symlink:
    target: str


@dataclass(frozen=True)
class Submodule:
    commit: str = "1" * 40


def git(repo, *args, stdin=b""):
    """git's output without the final newline. It works in another user's repository too."""
    environment = {
        "PATH": os.environ["PATH"],
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CONFIG_GLOBAL": str(Path(__file__).with_name("gitconfig")),
    }
    done = subprocess.run(
        ["git", "-C", str(repo), *map(str, args)], input=stdin, env=environment, capture_output=True
    )
    assert done.returncode == 0, f"git {args} failed: {done.stderr.decode(errors='replace')}"
    return done.stdout.decode(errors="surrogateescape").rstrip("\n")


def make_repository(path, files, *, branch="main", bare=False):
    """A repository with one commit. A value is text, bytes, an Executable, a Symlink or a Submodule."""
    path = Path(path)
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "--quiet", f"--initial-branch={branch}", *(["--bare"] if bare else []))
    commit_files(path, files, branch=branch, message="First commit")
    return path


def commit_files(repo, files, *, branch="main", message="Change files"):
    """Add a commit, with the bytes exactly as given; None deletes. Returns its id."""
    ref = f"refs/heads/{branch}"
    script = b"commit %s\ncommitter Test <test@example.com> 1700000000 +0000\n" % ref.encode()
    script += _data(message)
    if parent := git(repo, "for-each-ref", "--format=%(objectname)", ref):
        script += f"from {parent}\n".encode()
    script += b"".join(_file_command(name, value) for name, value in files.items())
    git(repo, "fast-import", "--quiet", stdin=script)
    if (Path(repo) / ".git").exists() and git(repo, "branch", "--show-current") == branch:
        git(repo, "reset", "--quiet", "--hard")
    return git(repo, "rev-parse", ref)


def store_of(tmp_path, files):
    """A new store that holds these files, and the id of their tree."""
    folder = Path(tempfile.mkdtemp(prefix="repository-", dir=tmp_path))
    source = make_repository(folder / "source.git", files, bare=True)
    store = GitStore(folder / "store.git")
    return store, store.tree_of(store.fetch(Remote(str(source)), "main"))


def snapshot_of(tmp_path, files, policy=None):
    store, tree = store_of(tmp_path, files)
    return store.snapshot(tree, policy or Policy())


def _file_command(name, value):
    quoted = b'"%s"' % b"".join(b"\\%03o" % byte for byte in name.encode(errors="surrogateescape"))
    match value:
        case None:
            return b"D %s\n" % quoted
        case Submodule(commit):
            return b"M 160000 %s %s\n" % (commit.encode(), quoted)
        case Symlink(target):
            return b"M 120000 inline %s\n" % quoted + _data(target)
        case Executable(text):
            return b"M 100755 inline %s\n" % quoted + _data(text)
    return b"M 100644 inline %s\n" % quoted + _data(value)


def _data(content):
    content = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s\n" % (len(content), content)
