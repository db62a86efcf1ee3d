"""Git for the forge stand-ins, untouched by the configuration of whoever runs the tests."""

import os
import subprocess
import tempfile
from pathlib import Path


def git_environment(**extra):
    names = {"NAME": "Test", "EMAIL": "test@example.com"}
    identity = {
        f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in names.items()
    }
    isolation = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_TERMINAL_PROMPT": "0"}
    # Otherwise each commit and each push starts another git, to see whether it should tidy up.
    untidy = {"GIT_CONFIG_PARAMETERS": "'maintenance.auto=false' 'receive.autogc=false'"}
    return {"PATH": os.environ["PATH"], **identity, **isolation, **untidy, **extra}


def git(*arguments, cwd=None, authorization=""):
    header = ["-c", f"http.extraHeader=Authorization: {authorization}"] if authorization else []
    command = ["git", *header, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=git_environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def push_commit(url, branch, files, *, parent=None, authorization=""):
    """Pushes one commit that writes these files (path to text or bytes), on top of the branch `parent`."""
    with tempfile.TemporaryDirectory() as folder:
        git("init", "--quiet", "--template=", cwd=folder)
        if parent:
            git("pull", "--quiet", url, parent, cwd=folder, authorization=authorization)
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        git("add", "--all", "--force", cwd=folder)
        git("commit", "--quiet", "--allow-empty", "--message", "Add files", cwd=folder)
        git("push", "--quiet", url, f"HEAD:refs/heads/{branch}", cwd=folder, authorization=authorization)


def list_refs(url, authorization=""):
    """Full ref names to commit ids."""
    if isinstance(url, Path):
        # One process, where ls-remote starts three.
        lines = git("for-each-ref", "--format=%(objectname) %(refname)", cwd=url).splitlines()
    else:
        lines = git("ls-remote", "--refs", url, authorization=authorization).splitlines()
    return {ref: commit for commit, ref in map(str.split, lines)}
