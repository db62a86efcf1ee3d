import pytest

from forgeai.cli.file_checks import check_plan
from policy import UserError
from runs.plans.files import MAX_FILE_BYTES, MAX_TASKS, Mark, read_plan

PLAN = """# Café

- [ ] First, with [ ] in it
  More of it.

  ```
  - [ ] An example
  ```
  <!-- - [ ] Dropped -->
  * [X] Inner
  + [~] Begun

<!--
- [ ] Commented out
-->
- [x](https://example.com) is a link
- A plain item
  1) [!] Failed

10.\u00a0[\u00a0] Last"""


def test_tasks_are_those_that_a_forge_would_show():
    plan = read_plan(PLAN.encode())

    assert [(task.line, task.parents, task.mark, task.title) for task in plan.tasks] == [
        (3, (), "open", "First, with [ ] in it"),
        (10, (3,), "done", "Inner"),
        (11, (3,), "doing", "Begun"),
        (18, (), "failed", "Failed"),
        (20, (), "open", "Last"),
    ]
    assert plan.tasks[0].details == "More of it.\n\n```\n- [ ] An example\n```"
    assert plan.notes == () and "Commented" not in plan.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_marking_changes_no_other_byte(encoding, ending):
    text = PLAN.replace("\n", ending).replace(f"it.{ending}", "it. \n")
    plan = read_plan(text.encode(encoding))
    expected = text.replace("[ ] First", "[~] First").replace("[!]", "[x]").replace("[\u00a0]", "[!]")

    marks = {3: Mark.DOING, 10: Mark.DONE, 18: Mark.DONE, 20: Mark.FAILED}
    assert plan.marked(marks) == expected.encode(encoding)


def test_a_stray_byte_is_kept_and_told():
    plan = read_plan("- [ ] é é ".encode() + b"\xff")
    assert plan.marked({1: Mark.DONE}) == "- [x] é é ".encode() + b"\xff"
    assert "not plain UTF-8" in plan.notes[0]


@pytest.mark.parametrize(
    "line",
    [
        "\x1b[32m- [ ] b",
        "\u200e- [ ] b",
        "-[ ] b",
        "- [] b",
        "- [ ]b",
        "- [-] b",
        "[ ] b",
        "• [ ] b",
        "- [x ] b",
        "- ☐ b",
        " " * 8 + "- [ ] b",
    ],
)
def test_a_line_that_was_meant_as_a_task_is_never_passed_over(line):
    with pytest.raises(UserError, match="Line 2 looks like a task"):
        read_plan(f"- [ ] a\n{line}\n".encode())


@pytest.mark.parametrize(
    ("rest", "note"),
    [
        ("> - [ ] b", "is quoted"),
        ("Text\n\n    - [ ] b", "indented as code"),
        ("<details>\n- [ ] b", "in an HTML block"),
        ("```\n- [ ] b", "fence on line 3 is not closed"),
        ("<!--\n- [ ] b", "comment from line 3 on is not closed"),
    ],
)
def test_a_task_that_is_not_run_is_told(rest, note):
    plan = read_plan(f"- [ ] a\n\n{rest}\n".encode())
    assert len(plan.tasks) == 1 and note in plan.notes[0]


def test_what_is_past_a_limit_or_no_plan_is_refused():
    for content, problem in [
        (b"- [ ] a\n" * (MAX_TASKS + 1), "201 tasks"),
        (b"- [ ] a" + b" " * MAX_FILE_BYTES, "over 128 KB"),
        (b"- [ ] a" + b"\n" * 5_001, "over 5,000 lines"),
        (b"- [ ] " + b"a" * 8_001, "over 8,000 characters"),
        (b"- [ ]\n", "a box and no task"),
        (b"# Ideas\n- one\n", "no task"),
        (b"\x89PNG\0\0\0\1", "not text"),
    ]:
        with pytest.raises(UserError, match=problem):
            read_plan(content)


def test_the_command_shows_the_tasks_and_lets_no_escape_through(tmp_path, capsys):
    (tmp_path / "a.md").write_text("- [X] a\x1b[2J\n  1. [ ] b\n")
    check_plan(str(tmp_path / "a.md"))
    assert capsys.readouterr().out == "[x] a\\x1b[2J\n    [ ] b\n1 of 2 to do.\n"
