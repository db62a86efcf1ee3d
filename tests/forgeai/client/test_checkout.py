"""What `apply` and `/apply` do to a person's files."""

import os
import stat

import pytest

from forgeai.client.checkout import Checkout, run_git
from policy import UserError
from tests.support.repositories import git, make_repository

BLOCK = "a\nb\nc\nold\nd\ne\nf\n"
TEXT = f"top\n{BLOCK}middle\n{BLOCK}"
EDIT = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -2,7 +2,7 @@\n a\n b\n c\n-old\n+new\n d\n e\n f\n"
RENAME = "diff --git a/src/b b/lib/c\nsimilarity index 100%\nrename from src/b\nrename to lib/c\n"


def adding(path, mode=100644, line="x\n"):
    header = f"diff --git a/{path} b/{path}\nnew file mode {mode}\n"
    return f"{header}--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}"


def contents(root):
    return {
        path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in root.rglob("*")
        if path.name != "index"
    }


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    root = make_repository(tmp_path / "checkout", {"a": TEXT, "src/b": "b\n"})
    (root / "a").write_text(f"{TEXT}my own line\n")
    (root / "a").chmod(0o600)
    (root / "notes").write_text("mine")
    (root / "folder").mkdir()
    (root / "folder/draft").write_text("mine")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").write_text("mine")
    (root / "link").symlink_to(tmp_path / "outside")
    return Checkout(root)


@pytest.mark.parametrize("in_the_way", ["folder", "notes/new", "link/new", "link/file", "link", "../new"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_patch_that_cannot_be_written_leaves_every_file_as_it_was(checkout, tmp_path, in_the_way, is_first):
    parts = [adding(in_the_way), EDIT, RENAME, adding("deep/er/new")]
    before = contents(tmp_path)
    with pytest.raises(UserError, match="nothing was changed"):
        checkout.apply("".join(parts if is_first else reversed(parts)).encode())
    assert contents(tmp_path) == before


def test_ctrl_c_puts_files_back_and_follows_no_link_that_the_patch_made(checkout, tmp_path):
    link = adding("src", 120000, "../outside\n\\ No newline at end of file\n")
    patch = (EDIT + RENAME + link).encode()
    (tmp_path / "outside/b").write_text("mine")
    before = contents(tmp_path)

    def interrupted():
        with checkout.all_or_nothing(patch):
            checkout.write(patch)
            assert (checkout.root / "src").is_symlink()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert contents(tmp_path) == before


def test_a_patch_keeps_own_lines_and_permissions_and_does_not_fit_twice(checkout):
    file = checkout.root / "a"
    checkout.apply(EDIT.encode())
    with pytest.raises(UserError, match="has this change already"):
        checkout.apply(EDIT.encode())
    assert file.read_text() == TEXT.replace("old", "new", 1) + "my own line\n"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    checkout.apply(b"diff --git a/a b/a\nold mode 100644\nnew mode 100755\n")
    assert stat.S_IMODE(file.stat().st_mode) == 0o700
    assert list(checkout.root.glob(".git/forgeai-*")) == []


def test_binary_files_and_a_checkout_with_crlf_are_patched(checkout):
    root, data = checkout.root, bytes(range(256))
    (root / "image").write_bytes(data)
    git(root, "add", "image")
    binary = run_git(root, "diff", "--cached", "--binary").stdout
    git(root, "rm", "-f", "image")
    git(root, "config", "core.autocrlf", "true")
    (root / "a").write_text(TEXT, newline="\r\n")
    checkout.apply(EDIT.encode() + binary)
    assert (root / "image").read_bytes() == data
    assert (root / "a").read_bytes() == TEXT.replace("old", "new", 1).replace("\n", "\r\n").encode()


def test_what_git_starts_gets_no_token(checkout, monkeypatch):
    monkeypatch.setenv("FORGEAI_TOKEN", "hunter2")
    variables = checkout.read("-c", "alias.variables=!env", "variables")
    assert ("GIT_CONFIG_GLOBAL" in variables, "hunter2" in variables) == (True, False)
