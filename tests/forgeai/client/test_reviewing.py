import pytest

from forgeai.client.connection import Connection
from runs.core.models import Approval
from tests.support import calculator
from tests.support.repositories import git, make_repository
from tests.support.runs import make_reviewable_run, make_revision

FIX = (
    b"diff --git a/calc.py b/calc.py\n--- a/calc.py\n+++ b/calc.py\n@@ -1,3 +1,3 @@\n"
    b" def add(a, b):\n-    return a - b\n+    return a + b\n \n"
)
ODD_LINE = b"\x1b[2Jcaf\xe9 \xe2\x80\xae \r\n"
PATCH = (
    FIX
    + b"diff --git a/new b/new\nnew file mode 100644\n--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+"
    + ODD_LINE
)


@pytest.fixture
def run(desk, monkeypatch):
    monkeypatch.setattr("runs.core.queue.send", lambda *_: None)
    return make_reviewable_run(desk.repository, desk.person, diff=PATCH)


def approved():
    return list(Approval.objects.values_list("revision__number", flat=True))


def test_a_pipe_gets_the_exact_patch_and_a_terminal_a_harmless_one(run, forgeai, terminal):
    done = forgeai("diff", run.pk)
    assert done.out.encode(errors="surrogateescape") == PATCH
    assert run.revision.commit in done.err

    person = terminal("diff", run.pk)
    assert person.status() == 0
    assert "+<U+001B>[2Jcaf<0xE9> <U+202E> <U+000D>\n" in person.text


def test_approve_takes_only_the_revision_last_shown(run, forgeai):
    assert "Nothing says which commit" in forgeai("approve", run.pk).err
    forgeai("diff", run.pk)
    first = run.revision.commit
    make_revision(run)
    assert "has changed since you saw revision 1" in forgeai("approve", run.pk).err
    assert "is not at what you named" in forgeai("approve", run.pk, "--commit", first).err
    forgeai("watch", run.pk)
    assert forgeai("approve", run.pk, "--yes").status == 1
    assert approved() == []

    forgeai("diff", run.pk)
    assert run.revision.commit in forgeai("approve", run.pk).out
    assert approved() == [2]


def test_a_named_commit_does_not_cover_a_new_text(run, forgeai):
    forgeai("diff", run.pk)
    commit = make_revision(run, commit=run.revision.commit, body="Other words").commit[:12]
    assert forgeai("approve", run.pk, "--commit", commit).status == 1
    assert forgeai("approve", run.pk, "--commit", commit, "--revision", 1).status == 1
    assert forgeai("approve", run.pk, "--commit", commit, "--revision", 2).status == 0


def test_a_revision_that_comes_while_the_patch_is_read_is_shown_with_its_own_patch(run, forgeai, monkeypatch):
    get_bytes = Connection.get_bytes

    def overtaken(server, route):
        patch = get_bytes(server, route)
        if run.revision.number == 1:
            make_revision(run, diff=FIX)
        return patch

    monkeypatch.setattr(Connection, "get_bytes", overtaken)
    done = forgeai("diff", run.pk)
    assert (done.out, "(revision 2)" in done.err) == (FIX.decode(), True)


def test_a_failing_change_needs_a_reason(run, forgeai):
    commit = make_revision(run, "failing").commit
    assert "pass --override-reason" in forgeai("approve", run.pk, "--commit", commit).err
    assert forgeai("approve", run.pk, "--commit", commit, "--override-reason", "Known").status == 0
    assert Approval.objects.get().override_reason == "Known"


@pytest.mark.parametrize(
    ("answer", "overtaken", "expected"), [("y", False, [1]), ("n", False, []), ("y", True, [])]
)
def test_a_terminal_approves_what_it_showed(run, terminal, answer, overtaken, expected):
    person = terminal("approve", run.pk)
    person.expect("+    return a + b")
    person.expect(f"Publish commit {run.revision.commit[:12]}?")
    if overtaken:
        make_revision(run)
    person.type(f"{answer}\n")
    assert (person.status(), approved()) == (0 if expected else 1, expected)


def test_apply_is_all_or_nothing_and_exact_from_a_subfolder(run, desk, forgeai, monkeypatch):
    calc, new = desk.remote / "calc.py", desk.remote / "new"
    git(desk.remote, "config", "apply.whitespace", "fix")
    monkeypatch.chdir("docs")
    new.write_text("mine")
    assert "does not fit" in forgeai("apply", run.pk).err
    new.unlink()
    assert forgeai("apply", run.pk, "--check").status == 0
    assert calc.read_text() == calculator.CODE

    assert "2 files changed" in forgeai("apply", run.pk).out
    assert ("a + b" in calc.read_text(), new.read_bytes()) == (True, ODD_LINE)
    assert "has this change already" in forgeai("apply", run.pk).err


def test_apply_keeps_to_its_repository_and_inside_the_checkout(run, desk, forgeai, monkeypatch, tmp_path):
    monkeypatch.chdir(make_repository(tmp_path / "other", {"calc.py": calculator.CODE}))
    assert "not a checkout of it" in forgeai("apply", run.pk).err
    for path in (b".git/hooks/post-commit", b"../outside"):
        make_revision(run, diff=PATCH.replace(b"/new", b"/" + path))
        assert forgeai("apply", run.pk, "--force").status == 1
        assert not (tmp_path / "other" / path.decode()).exists()
    make_revision(run, diff=PATCH)
    assert forgeai("apply", run.pk, "--force").status == 0
