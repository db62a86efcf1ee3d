import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policy import REDACTED
from sandbox.workspace import WorkspaceError
from sandbox.workspace.matching import replace_once
from sandbox.workspace.placeholders import refuse_placeholders
from sandbox.workspace.text import decode
from tests.sandbox.workspace.helpers import content_of
from tests.support.repositories import Executable

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)
ENCODINGS = {
    "latin-1": lambda text: text.encode("latin-1"),
    "utf-8-bom": lambda text: text.encode("utf-8-sig"),
    "utf-8-with-a-stray-byte": lambda text: text.encode() + b"\xff",
    "utf-16-le": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-le"),
}


@pytest.mark.parametrize("before", ["a\r\nb\r\nc\r\nd\r\n", "a\nb\r\nc\nd\r\n", "a\r\nb\nc\r\nd"])
def test_f1_an_edit_with_lf_changes_one_line_and_no_ending(workspace_of, before):
    files = workspace_of({"edited": before, "written": before})
    files.apply_edit("edited", "a\nb\nc", "a\nB\nc")
    files.write_file("written", before.replace("\r", "").replace("b", "B"))
    assert content_of(files, "edited") == content_of(files, "written") == before.replace("b", "B").encode()


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_f2_an_edit_keeps_the_encoding_and_every_other_byte(workspace_of, encode):
    files = workspace_of({"a": encode("café\r\n\tone\r\nend")})
    assert files.read_file("a").startswith("     1\tcafé\n     2\t\tone\n")
    files.apply_edit("a", "one", "thé\n\ttwo")
    assert content_of(files, "a") == encode("café\r\n\tthé\r\n\ttwo\r\nend")


def test_f2_only_text_that_the_encoding_cannot_hold_is_refused(workspace_of):
    files = workspace_of({"a": "café\n".encode("latin-1")})
    with pytest.raises(WorkspaceError, match="latin-1, which cannot hold"):
        files.write_file("a", "☕\n")
    files.write_file("a", "thé\n")
    assert content_of(files, "a") == b"th\xe9\n"


@seeded
@given(
    st.lists(st.sampled_from([b"\r", b"\n", b"a", b"\0", b"\xe9", b"\xc3\xa9", b"\xff\xfe"])).map(b"".join)
)
def test_f2_decoding_loses_no_byte(data):
    file = decode(data)
    assert file is None or file.encode(file.text) == data


@seeded
@given(
    st.lists(st.tuples(st.sampled_from(["", "x", "\ty"]), st.sampled_from(["\n", "\r\n"]))), st.integers(0)
)
def test_f1_an_edit_changes_only_what_it_names(lines, place):
    lines.insert(place % (len(lines) + 1), ("target", "\r\n"))
    data = "".join(map("".join, lines)).encode()
    file = decode(data)
    assert file.encode(replace_once(file.text, "target", "x").text) == data.replace(b"target", b"x")


def test_f4_the_executable_mode_survives_every_edit(workspace_of):
    files = workspace_of({"run": Executable("one\n")})
    base = files.tree
    results = [
        files.apply_edit("run", "one", "two"),
        files.write_file("run", "3\n"),
        files.move_file("run", "b/c"),
    ]
    assert {path: entry.mode for path, entry in files.store.entries(files.tree).items()} == {"b/c": "100755"}
    assert files.store.apply(base, [edit for result in results for edit in result.edits]) == files.tree


@pytest.mark.parametrize(
    ("old", "answer"),
    [
        ("return total", "matches 2 places, at lines 3, 33"),
        ("return   total", "matches 2 places, at lines 3, 33"),
        ("def second(item):\n    total = 2", "    31\tdef second(items):"),
        ("§§§", "Read the file again"),
        ("  \t ", "Read the file again"),
        ("", "is empty"),
    ],
)
def test_f5_without_one_match_nothing_changes(workspace_of, old, answer):
    function = "def {}(items):\n    total = {}\n    return total\n"
    files = workspace_of({"a.py": function.format("first", 1) + "\n" * 27 + function.format("second", 2)})
    tree = files.tree
    with pytest.raises(WorkspaceError) as caught:
        files.apply_edit("a.py", old, "x")
    assert answer in str(caught.value)
    assert files.tree == tree


@pytest.mark.parametrize(
    ("text", "old", "new", "result"),
    [
        ("a:\n\tb\n", "    b", "    if c:\n        d", "a:\n\tif c:\n\t\td\n"),
        ("    a:\n        b\n", "a:\n  b\n", "a:\n  b:\n    c\n", "    a:\n        b:\n            c\n"),
        ("    a  \n    b\n", "a\nb", "a\nc\n\nb", "    a  \n    c\n\n    b\n"),
        ("    a\n    b\n    c\n", "\na\nb\n\n", "\nz\n\n", "    z\n    c\n"),
        ("  a\n  b\nc", "a\nb\n", "", "c"),
        ("        a\n", "    a", "    a\n    b", "        a\n        b\n"),
        ("    a:\n        b\n", "        a:\n            b", "    c", "c\n"),
    ],
)
def test_white_space_is_forgiven_and_the_files_indentation_kept(text, old, new, result):
    assert replace_once(text, old, new) == (result, False)


def test_indentation_is_never_guessed_from_a_contradiction():
    with pytest.raises(WorkspaceError, match="indented unlike the file"):
        replace_once("if a:\n    b\n", "if a:\nb", "if a:\nc")


@pytest.mark.parametrize(
    "line",
    [
        "... rest unchanged ...",
        "    # ... existing code ...",
        "// rest of the file remains the same",
        "/* … other methods … */",
        "<!-- ... unchanged ... -->",
        "# existing code here",
        "[remaining functions omitted for brevity]",
        "# Rest of the code",
    ],
)
def test_f6_a_placeholder_is_not_written(line):
    with pytest.raises(WorkspaceError, match=r"line 2 .* is a placeholder"):
        refuse_placeholders("a\nb\n", f"a\n{line}\n")
    refuse_placeholders(f"a\n{line}\n", f"b\n{line}\n")


@pytest.mark.parametrize(
    "line",
    [
        "...",
        "...rest,",
        "...other",
        "[...existing]",
        "...rest }: Config",
        "# ...",
        "# Remove the existing file",
        "# The rest of the line is a comment",
    ],
)
def test_f6_ordinary_lines_are_no_placeholders(workspace_of, line):
    assert workspace_of({"a": "old\n"}).write_file("a", f"{line}\n").edits


def test_f6_neither_tool_writes_a_placeholder_or_a_redaction(workspace_of):
    files = workspace_of({"a": "one\nkey = gh" + "p_" + "a1" * 18 + "\n"})
    with pytest.raises(WorkspaceError, match="placeholder"):
        files.write_file("a", "one\n# ... rest unchanged ...\n")
    with pytest.raises(WorkspaceError, match="placeholder"):
        files.apply_edit("a", "one", "# ... existing code ...")
    with pytest.raises(WorkspaceError, match="hidden from you"):
        files.write_file("a", f"two\nkey = {REDACTED}\n")


@pytest.mark.parametrize("name", ["a b.txt", "é/ü.txt", "-rf", "*", ":(top)x", "a:b", "readme", 'q"\\z'])
def test_f7_odd_names_work_in_every_tool(workspace_of, name):
    files = workspace_of({"README": "one\n"})
    base = files.tree
    files.write_file(name, "one\n")
    assert files.grep("one", name) == f"{name}:1:one"
    files.apply_edit(name, "one", "two")
    assert files.read_file(name) == "     1\ttwo"
    assert name.split("/")[0] in files.list_directory("")
    files.move_file(name, f"moved/{name}")
    files.delete_file(f"moved/{name}")
    assert files.tree == base


@pytest.mark.parametrize(
    ("path", "good", "bad"),
    [("a.py", "x = 1\n", "x = (\n"), ("a.json", "[1]\n", "[1,]\n"), ("a.toml", "a = 1\n", "a = = 1\n")],
)
def test_a_syntax_error_is_reported_at_once(workspace_of, path, good, bad):
    files = workspace_of({path: good})
    message = files.apply_edit(path, good, bad).message
    assert f"     1\t{bad}Warning: the file now has" in message and "line 1" in message
    assert "did not parse before" in files.write_file(path, f"\n{bad}").message
    assert files.write_file(path, good).message == f"Rewrote {path} (1 line)."


def test_checking_syntax_runs_nothing_and_survives_deep_nesting(workspace_of, tmp_path):
    files = workspace_of({"a": ""})
    files.write_file("a.py", f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    assert not (tmp_path / "ran").exists()
    assert files.write_file("deep.py", "-" * 200_000 + "1").edits
    assert files.write_file("deep.json", "[" * 200_000).edits


def test_what_cannot_be_done_is_explained_and_changes_nothing(workspace_of):
    pointer = "version https://git-lfs.github.com/spec/v1\n"
    files = workspace_of({"dir/a": "a", "file": "b", "image": b"\0", "big": pointer})
    tree = files.tree
    for words, call, *arguments in [
        ("is a folder", files.write_file, "dir", "x"),
        ("is a folder", files.delete_file, "dir"),
        ("is a folder", files.move_file, "file", "dir"),
        ("is a file", files.write_file, "file/x", "x"),
        ("is a file", files.create_directory, "file"),
        ("already exists", files.move_file, "file", "dir/a"),
        ("no file or folder", files.delete_file, "absent"),
        ("binary", files.apply_edit, "image", "a", "b"),
        ("Git LFS", files.write_file, "big", "x"),
        ("already reads", files.apply_edit, "file", "b", "b"),
        ("NUL", files.write_file, "new", "a\0"),
        ("4 MB", files.write_file, "new", "é" * 2_200_000),
    ]:
        with pytest.raises(WorkspaceError, match=words):
            call(*arguments)
    assert "no empty folders" in files.create_directory("new").message
    assert files.write_file("file", "b").edits == ()
    assert files.tree == tree
