"""Make, and configured commands that report test by test."""

import pytest

from tests.sandbox.projects import outcomes

pytestmark = pytest.mark.docker


def test_a_make_project_runs_even_with_a_folder_named_like_its_target(project):
    files = {
        "Makefile": "test:\n\tcc -o sums test/sums.c && ./sums\n",
        "test/sums.c": '#include "../add.h"\nint main(void) { return ADD(2, 2) != 4; }\n',
        "add.h": "#define ADD(a, b) (a + b)\n",
        "web/a.test.js": "",
    }
    made = project(files)
    assert list(outcomes(made.measure()).values()) == ["passed"]
    result = made.measure({"add.h": "#define ADD(a, b) (a - b)\n"})
    assert (list(outcomes(result).values()), result.per_test) == (["failed"], False)
    assert any("web/a.test.js" in note and "sub-project" in note for note in result.notes)
    only_compiles = {
        "Makefile": "test: a.c\n\tcc -o test a.c\n",
        "a.c": "int main(void) { return 3; }\n",
    }
    assert project(only_compiles).measure().exit_code == 3


def test_a_command_is_read_from_its_tap_or_its_junit_xml(project):
    noise = "yes filler | head -n 5000"
    tap = f"{noise}; echo 1..2; echo ok 1 - adds; echo not ok 2 - subtracts; {noise}; exit 1"
    script = project({"check.sh": tap}, test="sh check.sh", output_bytes=1024)
    result = script.measure()
    assert "subtracts" not in result.output
    assert (outcomes(result), result.per_test) == ({"adds": "passed", "subtracts": "failed"}, True)
    xml = "<testsuite name='sums'><testcase name='adds'/></testsuite>"
    assert outcomes(script.measure({"check.sh": f'echo "{xml}" > "$FORGEAI_JUNIT"'})) == {
        "sums::adds": "passed"
    }
