"""Real Go. Its module proxy is a folder in the repository."""

import io
import zipfile

import pytest

from sandbox import Ending, ProjectSettings, Watch, detect_recipe
from tests.sandbox.projects import outcomes

pytestmark = pytest.mark.docker

CODE = "package calc\nfunc Add(a, b int) int { return a + b }\n"
MODULE = {
    "go.mod": "module example.com/calc\n\ngo 1.19\n",
    "calc.go": CODE,
    "calc_test.go": """\
        package calc
        import "testing"
        func TestAdd(t *testing.T) {
            t.Run("two (2)", func(t *testing.T) { if n := Add(2, 2); n != 4 { t.Errorf("<%d>", n) } })
            t.Run("zero", func(t *testing.T) {})
        }
        func TestLater(t *testing.T) { t.Skip("not yet") }
    """,
    "text/text_test.go": 'package text\nimport "testing"\nfunc TestText(t *testing.T) {}\n',
}
ADD = ("calc_test.go::TestAdd", "calc_test.go::TestAdd/two_(2)")
ALL = {
    **dict.fromkeys((*ADD, "calc_test.go::TestAdd/zero", "text/text_test.go::TestText"), "passed"),
    "calc_test.go::TestLater": "skipped",
}


def test_v9_a_module_runs_each_edit_and_tells_the_failures_apart(project):
    module = project(MODULE, test="go test . ./text")

    def attempt(changes, *selectors):
        return module.box.try_tests(module.snapshot(changes), Watch(), selectors)

    with module.box:
        assert outcomes(attempt({})) == ALL
        bug = attempt({"calc.go": CODE.replace("+", "-")}, ADD[1], "text/text_test.go")
        assert outcomes(bug) == {**dict.fromkeys(ADD, "failed"), "text/text_test.go::TestText": "passed"}
        assert "<0>" in bug.cases[ADD[1]].message and not bug.report_problem
        assert "calc_test.go:4: <0>\n" in bug.output
        assert '"Action"' not in bug.output and "(cached)" not in bug.output
        new = 'package text\nimport "testing"\nfunc TestNew(t *testing.T) { Missing() }\n'
        early = attempt({"text/new_test.go": new}, "text", "TestLater")
        assert (outcomes(early), early.report_problem) == (
            {
                **dict.fromkeys(("text/new_test.go", "text/text_test.go"), "not_collected"),
                "calc_test.go::TestLater": "skipped",
            },
            "",
        )
        assert "undefined: Missing" in early.cases["text/new_test.go"].message
        assert attempt({"calc.go": "package calc\nfunc Add("}).ending is Ending.BUILD_FAILED


def published(version):
    manifest, archive = "module example.com/seven\n", io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(zipfile.ZipInfo(f"example.com/seven@{version}/go.mod"), manifest)
        files.writestr(zipfile.ZipInfo(f"example.com/seven@{version}/a.go"), "package seven\nconst N = 7\n")
    stem = f"proxy/example.com/seven/@v/{version}"
    return {
        f"{stem}.mod": manifest,
        f"{stem}.info": f'{{"Version": "{version}"}}',
        f"{stem}.zip": archive.getvalue(),
    }


def test_v7_a_new_module_is_locked_and_installed(project, shared_installation, open_sandbox):
    module = project({"go.mod": MODULE["go.mod"], "calc.go": CODE} | published("v1.2.0"))
    proxy = {"GOPROXY": "file:///forgeai/work/project/proxy", "GOSUMDB": "off"}
    recipe = detect_recipe(module.base, ProjectSettings(environment=proxy))
    box = open_sandbox(shared_installation).project(recipe, module.base, repository="one", run="1")
    change = {
        "go.mod": MODULE["go.mod"] + "\nrequire example.com/seven v1.2.0\n",
        "go.sum": "",
        "a_test.go": 'package calc\nimport (\n"testing"\n"example.com/seven"\n)\n'
        "func TestSeven(t *testing.T) { if seven.N != 7 { t.Fail() } }\n",
    }
    update = box.update_dependencies(module.snapshot(change), Watch())
    assert [(one.name, one.before, one.after) for one in update.changes] == [
        ("example.com/seven", "", "v1.2.0")
    ]
    assert [edit.path for edit in update.edits] == ["go.sum"]
    result = box.measure(module.snapshot(change | {"go.sum": update.edits[0].content}), Watch())
    assert outcomes(result) == {"a_test.go::TestSeven": "passed"}
