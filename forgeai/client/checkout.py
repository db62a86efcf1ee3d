"""The person's own git checkout."""

import os
import re
import subprocess
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from forgeai.client.rollback import rolled_back_on_failure
from policy import UserError

# The person's settings must neither change the patch nor loosen where it fits.
APPLY = ("apply", "--whitespace=nowarn", "--no-ignore-whitespace")
MOVED = re.compile(rb"^Hunk #\d+ succeeded at \d+ \(offset", re.MULTILINE)


def run_git(folder: Path, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    # git may start the checkout's filters and hooks, which have no use for the token.
    environment = {name: value for name, value in os.environ.items() if name != "FORGEAI_TOKEN"}
    # Its messages are read here.
    environment["LANGUAGE"] = "en"
    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-C", str(folder), *arguments]
    try:
        return subprocess.run(command, input=stdin, env=environment, capture_output=True, check=False)
    except FileNotFoundError:
        return subprocess.CompletedProcess(command, 127, b"", b"git is not installed")


def misfit(done: subprocess.CompletedProcess[bytes]) -> UserError:
    return UserError(
        "The patch does not fit your checkout, so nothing was changed. Commit or stash your own changes "
        f"to these files, or check out the base branch.\n{os.fsdecode(done.stderr)}"
    )


@dataclass(frozen=True)
class Checkout:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Checkout | None":
        done = run_git(folder, "rev-parse", "--show-toplevel")
        if b"dubious ownership" in done.stderr:
            raise UserError(f"git refuses this folder: {os.fsdecode(done.stderr)}")
        root = os.fsdecode(done.stdout).removesuffix("\n")
        return cls(Path(root).resolve()) if done.returncode == 0 and root else None

    def read(self, *arguments: str) -> str:
        """Empty if git fails."""
        done = run_git(self.root, *arguments)
        return "" if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def folders(self) -> list[Path]:
        """Where this repository lies. For a linked worktree, also the one that it belongs to."""
        shared = (self.root / self.read("rev-parse", "--git-common-dir")).resolve()
        return [self.root, shared.parent if shared.name == ".git" else shared]

    def branch(self) -> str:
        return self.read("branch", "--show-current")

    def remotes(self) -> list[tuple[str, str]]:
        """Names and addresses: first the one that the branch follows, then `origin`."""
        followed = self.read("config", f"branch.{self.branch()}.remote")
        names = sorted(self.read("remote").split(), key=lambda name: (name != followed, name != "origin"))
        # As git uses it after `insteadOf`, and as it is written.
        spellings = (("remote", "get-url", "--all", "--", "{}"), ("config", "--get-all", "remote.{}.url"))
        return [
            (name, address)
            for name in names
            for command in spellings
            for address in self.read(*(word.format(name) for word in command)).splitlines()
        ]

    def commits_beyond(self, ref: str) -> int | None:
        count = self.read("rev-list", "--count", "--end-of-options", f"{ref}..HEAD", "--")
        return int(count) if count else None

    def changed_paths(self) -> int:
        return len(self.read("status", "--porcelain").splitlines())

    def path_of(self, file: Path) -> str | None:
        """As the repository names it, or None if it lies outside. A link is not followed to its target."""
        located = file.parent.resolve() / file.name
        return located.relative_to(self.root).as_posix() if located.is_relative_to(self.root) else None

    def apply(self, patch: bytes, *, check_only: bool = False) -> None:
        self.check(patch)
        if not check_only:
            with self.all_or_nothing(patch):
                self.write(patch)

    def check(self, patch: bytes) -> None:
        """At the root, since elsewhere git leaves out the files beyond the folder."""
        forth, back = self._try(patch), self._try(patch, "--reverse")
        # Applied twice, a patch can fit once more, on other lines that look the same.
        is_repeat = MOVED.search(forth.stderr) and not MOVED.search(back.stderr)
        if back.returncode == 0 and (forth.returncode or is_repeat):
            raise UserError("Your checkout has this change already. Nothing was changed.")
        if forth.returncode:
            raise misfit(run_git(self.root, *APPLY, "--check", stdin=patch))

    def all_or_nothing(self, *patches: bytes) -> AbstractContextManager[None]:
        """After a failure or Ctrl-C inside it, the patches' files are as before."""
        names = [
            os.fsdecode(line.split(b"\t", 2)[-1])
            for patch in filter(None, patches)
            # A renamed file is listed under one name each way.
            for way in ((), ("--reverse",))
            for line in run_git(self.root, *APPLY, *way, "--numstat", "-z", stdin=patch).stdout.split(b"\0")
        ]
        git_folder = self.root / self.read("rev-parse", "--git-dir")
        return rolled_back_on_failure(self.root, names, copies_in=git_folder)

    def write(self, patch: bytes, *options: str) -> None:
        if (done := run_git(self.root, *APPLY, *options, stdin=patch)).returncode:
            raise misfit(done)

    def take_back(self, patch: bytes) -> bool:
        """False if the checkout does not have it."""
        if self._try(patch, "--reverse").returncode:
            return False
        self.write(patch, "--reverse")
        return True

    def _try(self, patch: bytes, *options: str) -> subprocess.CompletedProcess[bytes]:
        return run_git(self.root, *APPLY, "--check", "--verbose", *options, stdin=patch)

    def summary_of(self, patch: bytes) -> str:
        return os.fsdecode(run_git(self.root, *APPLY, "--stat", "--summary", stdin=patch).stdout)
