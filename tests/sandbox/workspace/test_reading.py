import os
import shutil

import pytest

from policy import Policy
from sandbox.workspace import DeniedError, Workspace, WorkspaceError, search, workspace
from tests.support.repositories import Executable, Submodule, Symlink, store_of

FILES = {
    "src/app.py": "def main():\r\n    return 42\r\n",
    "src/run.sh": Executable("echo SECRET_NAME\n"),
    "src/.env.local": "SECRET=hunter2\n",
    ".env": "SECRET=hunter2\n" + "a" * 60 + "!\n",
    ".env.example": "SECRET=\n",
    ".github/workflows/ci.yml": "on: push\n",
    "link": Symlink(".env"),
    "folder-link": Symlink(".github/workflows"),
    "lib": Submodule(),
    "image.png": b"\x89PNG\0\0\1SECRET",
    "long.txt": "".join(f"line {number}\n" for number in range(1, 1201)),
    "odd/caf\udce9\n.txt": "stray bytes\n",
    "odd/re\u0301sume\u0301.txt": "decomposed\n",
}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return store_of(tmp_path_factory.mktemp("reading"), FILES)


@pytest.fixture
def files(base):
    return Workspace(*base, Policy())


def test_a_file_is_read_in_numbered_parts(files):
    assert files.read_file("./src//app.py") == "     1\tdef main():\n     2\t    return 42"
    assert files.read_file("long.txt").endswith(
        "[Lines 1-500 of 1200. For more, read again with offset=501.]"
    )
    assert files.read_file("long.txt", 1200, 5) == "  1200\tline 1200"
    with pytest.raises(WorkspaceError, match="only 1200 lines"):
        files.read_file("long.txt", 1201)


def test_a_listing_names_what_may_be_read_and_counts_the_rest(files):
    assert files.list_directory("src").split("\n") == [
        "app.py (28 bytes)",
        "run.sh (17 bytes, executable)",
        "[1 more withheld by the policy.]",
    ]
    assert {"src/ (2 files)", "link (symlink)"} < set(files.list_directory("").split("\n"))


def test_a_wrong_name_gets_near_ones_but_never_a_withheld_one(files):
    for wrong in ("app.py", "src/ap.py", "SRC/APP.PY"):
        with pytest.raises(WorkspaceError, match=r"Did you mean: src/app\.py"):
            files.read_file(wrong)
    with pytest.raises(WorkspaceError) as caught:
        files.read_file("src/env.local")
    assert ".env.local" not in str(caught.value)
    with pytest.raises(WorkspaceError, match="is a folder"):
        files.read_file("src")
    with pytest.raises(WorkspaceError, match="is a file"):
        files.list_directory("long.txt")


def test_the_overview_fits_its_size_and_names_no_secret(files):
    assert "src/: app.py, run.sh" in files.overview()
    assert ".env.local" not in files.overview()
    assert 100 < len(files.overview(200)) <= 200


@pytest.mark.parametrize("path", [".env", ".ENV", "src/../.env", "src/.env.local", ".env.absent"])
def test_f8_no_tool_reaches_a_secret(files, path):
    for call in (
        files.read_file,
        files.list_directory,
        files.delete_file,
        lambda path: files.grep("SECRET", path),
        lambda path: files.move_file(path, "public.txt"),
        lambda path: files.apply_edit(path, "SECRET", "x"),
    ):
        with pytest.raises(DeniedError) as caught:
            call(path)
        assert caught.value.decision.rule == "env-file"


def test_f8_a_symlink_shows_only_its_target(files):
    assert files.read_file("link") == "link is a symlink to .env. Symlinks are never followed."


def test_f8_a_search_gives_no_sign_of_a_secret(files):
    assert files.grep("SECRET") == ".env.example:1:SECRET=\nsrc/run.sh:1:echo SECRET_NAME"
    assert files.grep("hunter2") == files.grep("absent") == "No matches."
    # This pattern fails with an error on the long line of .env, so even an error would be a sign.
    assert files.grep(r"^(a|aa)+\1$") == "No matches."


def test_a_fixture_can_be_read_and_searched(base):
    files = Workspace(*base, Policy(frozenset({"src/.env.local"})))
    assert "hunter2" in files.read_file("src/.env.local")
    assert files.grep("hunter2") == "src/.env.local:1:SECRET=hunter2"


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        (".github/workflows/ci.yml", "ci-config"),
        (".GIT/config", "git-internals"),
        ("folder-link/new.yml", "symlink"),
        ("lib/a.c", "submodule"),
        ("../outside", "invalid-path"),
    ],
)
def test_f9_no_tool_writes_a_protected_path(files, base, path, rule):
    for call in (
        files.delete_file,
        files.create_directory,
        lambda path: files.write_file(path, "x"),
        lambda path: files.apply_edit(path, "on", "x"),
        lambda path: files.move_file("long.txt", path),
        lambda path: files.move_file(path, "moved"),
    ):
        with pytest.raises(DeniedError, match=rule) as caught:
            call(path)
        assert caught.value.decision.rule == rule
    assert files.tree == base[1]


def test_f9_links_and_submodules_are_not_written(files):
    with pytest.raises(DeniedError, match="symlink"):
        files.write_file("link", "elsewhere")
    for call in (files.read_file, files.delete_file, lambda path: files.move_file(path, "x")):
        with pytest.raises(DeniedError, match="submodule"):
            call("lib")


@pytest.mark.parametrize("pattern", [r"\breturn\s+\d+$", "absent|return 4", "(?i)RETURN", r"(?:ret)\w+"])
def test_a_search_takes_the_expressions_that_models_write(files, pattern):
    assert files.grep(pattern) == files.grep(pattern, "src") == "src/app.py:2:    return 42"


def test_a_search_works_where_git_lacks_perl_expressions(files, tmp_path, monkeypatch):
    refusal = "fatal: cannot use Perl-compatible regexes when not compiled with USE_LIBPCRE"
    script = f'case " $* " in *" -P "*) echo {refusal} >&2; exit 128;; esac\nexec {shutil.which("git")} "$@"'
    (tmp_path / "git").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert files.grep(r"(?i)(?:RETURN)\s\d+") == "src/app.py:2:    return 42"


def test_a_broken_expression_is_searched_as_text(files):
    assert files.grep("main(").endswith("searched as plain text.]\nsrc/app.py:1:def main():")
    assert files.grep("--version") == "No matches."
    for pattern in ("", "a\nb", "a\0", "\ud800"):
        with pytest.raises(WorkspaceError, match="one line"):
            files.grep(pattern)


def test_a_search_is_bounded_in_size_and_time(files, workspace_of, monkeypatch):
    *matches, note = files.grep("line").split("\n")
    assert (len(matches), note[:20]) == (100, "[Only the first 100 ")
    with pytest.raises(WorkspaceError, match="took too long"):
        workspace_of({"a": "a" * 60 + "!\n"}).grep(r"^(a|aa)+\1$")
    monkeypatch.setattr(search, "SEARCH_SECONDS", 0)
    with pytest.raises(WorkspaceError, match="took too long"):
        files.grep("line")


def test_f3_large_and_binary_files_give_short_answers(files, workspace_of, monkeypatch):
    assert files.read_file("image.png") == "image.png is a binary file of 13 bytes."
    large = workspace_of({"bundle.js": "x" * 5_000_000 + "needle;", "late": ("y" * 900 + "\0\n").rjust(9000)})
    assert len(large.read_file("bundle.js")) < 1100
    assert "needle" in large.grep("needle") and len(large.grep("needle")) < 400
    assert "\0" not in large.grep("y.$")
    with pytest.raises(WorkspaceError, match="4 MB"):
        large.apply_edit("bundle.js", "needle", "pin")
    monkeypatch.setattr(workspace, "MAX_READ_BYTES", 100)
    assert "too many to show" in large.read_file("bundle.js")


def test_f7_a_name_that_cannot_be_typed_is_reached_as_it_was_shown(files):
    assert files.grep("stray") == "odd/caf\\xe9\\x0a.txt:1:stray bytes"
    assert "stray bytes" in files.read_file("odd/caf\\xe9\\x0a.txt")
    assert (files.list_directory("odd") + files.overview()).replace("\n", "").isprintable()
    with pytest.raises(DeniedError, match="invalid-path"):
        files.delete_file("odd/caf\\xe9\\x0a.txt")
    assert files.write_file("odd/résumé.txt", "x").edits[0].path == "odd/re\u0301sume\u0301.txt"


def test_p3_a_key_inside_an_ordinary_file_cannot_be_read_in_parts(workspace_of):
    begin, end = (f"-----{word} PRIVATE " + "KEY-----\n" for word in ("BEGIN", "END"))
    files = workspace_of({"settings.yml": begin + ("aB3" * 21 + "\n") * 3 + end + "last\n"})
    assert files.read_file("settings.yml", 4) == "     4\t\n     5\t\n     6\tlast"
