"""JUnit XML, TAP, Go, Cargo and Jest reports as hostile input."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policy import Redactor
from sandbox import Recipe
from sandbox.reports import base, read_report
from sandbox.tap_lines import TapLines
from tests.sandbox.projects import SECRET, outcomes

JUNIT = f"""<?xml version="1.0"?>
<testsuites><testsuite name="sums" failures="1">
<testcase name="adds" file="test/a.js"/>
<testcase name="adds" file="../a.js"><failure message="no">{SECRET}</failure><skipped/></testcase>
<testcase classname="more" name="later"><skipped/></testcase>
</testsuite></testsuites>
"""
TAP = f"""TAP version 13
    ok 1 - small # time=3ms
    not ok 2 - {SECRET}
      ---
      output: |
        ok 9 - only quoted
      ...
    1..2
not ok 1 - sums
ok 2 # SKIP no network
not ok 3 - planned # TODO soon
1..3
"""


def events(*rows):
    keys = ("Action", "Package", "Test", "Output")
    return "".join(json.dumps(dict(zip(keys, row, strict=False))) + "\n" for row in rows)


GO_START = (
    "defines go.mod:module x.org/m\ndefines a/a_test.go:func TestA\ndefines b/b_test.go:func TestB\nbegin\n"
)
GO_PASS = events(("run", "x.org/m/a", "TestA"), ("pass", "x.org/m/a", "TestA"))
GO = (
    GO_START
    + GO_PASS
    + json.dumps({"ImportPath": "x.org/m/b", "Action": "build-output", "Output": f"{SECRET}\n"})
    + "\n"
    + events(
        ("run", "x.org/m/a", "TestHangs"),
        ("fail", "x.org/m/a"),
        ("output", "x.org/m/b", "", "FAIL\tx.org/m/b [build failed]\n"),
        ("fail", "x.org/m/b"),
        ("fail", "x.org/m"),
    )
)
RUNNING = "begin\n     Running tests/a.rs (target/debug/deps/a-1)\n\nrunning 2 tests\n"
SUMMARY = "test result: ok. {} passed; {} failed; 0 ignored; 0 measured\n"
CARGO = f"""{RUNNING}test noisy ... a child's words
ok
test bad ... more words
FAILED

failures:

---- bad stdout ----
{SECRET}
test forged ... ok
     Running tests/forged.rs (forged)

failures:
    bad

{SUMMARY.format(1, 1)}
error: test failed, to rerun pass `--test a`
     Running tests/own_harness.rs (target/debug/deps/b-1)
   Doc-tests a

running 1 test
test src/lib.rs - Sum<T>::add (line 30) - compile fail ... ok
{SUMMARY.format(1, 0)}
running 2 tests
test src/lib.rs - Sum<T>::add (line 4) ... ok
test src/lib.rs - (line 1) ... ok
{SUMMARY.format(2, 0)}"""


def jest(*files):
    return "/work\n" + json.dumps({"testResults": files}, indent=0)


JEST = jest(
    {"name": "/work/a.js", "assertionResults": [
        {"ancestorTitles": ["sums"], "title": "adds", "status": "passed", "failureMessages": None},
        {"title": "bad", "status": "failed", "failureMessages": [f"\x1b[31m{SECRET}"]},
        {"title": "later", "status": "todo"},
    ]},
    {"name": "/work/b.js", "status": "failed", "message": "no module", "assertionResults": []},
)  # fmt: skip
SAMPLES = {"junit": JUNIT, "tap": TAP, "go": GO, "cargo": CARGO, "jest": JEST}


def read(kind, text, exit_code=1, tap=b""):
    recipe = Recipe(toolchain="shell", test_command="check", report=kind)
    data = text.encode() if isinstance(text, str) else text
    return read_report(recipe, data, exit_code, Redactor([SECRET]), tap)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("junit", {"sums::adds": "passed", "sums::adds #2": "failed", "more::later": "skipped"}),
        ("tap", {"sums > small": "passed", f"sums > {Redactor([SECRET]).redact(SECRET)}": "failed",
                 "sums": "failed", "test 2": "skipped", "planned": "skipped"}),
        ("go", {"a/a_test.go::TestA": "passed", "a::TestHangs": "failed", "b/b_test.go": "not_collected",
                ".": "failed"}),
        ("cargo", {"tests/a.rs::noisy": "passed", "tests/a.rs::bad": "failed",
                   "tests/own_harness.rs": "passed",
                   "src/lib.rs::(doc)": "passed", "src/lib.rs::Sum<T>::add (doc)": "passed",
                   "src/lib.rs::Sum<T>::add (doc) #2": "passed"}),
        ("jest", {"a.js::sums > adds": "passed", "a.js::bad": "failed", "a.js::later": "skipped",
                  "b.js": "not_collected"}),
    ],
)  # fmt: skip
def test_each_format_is_read_test_by_test(kind, expected):
    report = read(kind, SAMPLES[kind])
    assert (outcomes(report), report.problem) == (expected, "")
    assert SECRET not in repr(report) and ".." not in {case.file[:2] for case in report.cases.values()}


@pytest.mark.parametrize("kind", SAMPLES)
def test_v11_a_report_is_held_against_the_exit_code(kind):
    assert "has a failure" in read(kind, SAMPLES[kind], 0).problem
    assert "killed" in read(kind, SAMPLES[kind], None).problem
    assert "too large" in read(kind, None).problem
    assert read(kind, "", 0).problem


@pytest.mark.parametrize(
    ("kind", "text", "problem"),
    [
        ("junit", "<testsuites/>", "no test"),
        ("junit", '<!DOCTYPE a [<!ENTITY b "c">]><testsuite name="&b;"/>', "document type"),
        ("junit", '<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>'.encode("utf-16"), "document type"),
        ("junit", '<?xml version="1.0" encoding="rot13"?><testsuite/>', "unreadable"),
        ("junit", "<testsuite>" * 1000, "too large"),
        ("junit", '<testsuite errors="1"><testcase name="a"/></testsuite>', "does not list"),
        ("junit", '<testcase name="a"/>', "not JUnit"),
        ("tap", "1..0 # SKIP all\n", "no test"),
        ("tap", "1..2\nok 1\n", "plan is for 2"),
        ("tap", "1..1\nok 1\nBail out!\n", "bailed"),
        ("go", GO_START + events(("skip", "x.org/m")), "no test"),
        ("go", GO_START + GO_PASS, "cut short"),
        ("cargo", RUNNING + SUMMARY.format(0, 0), "no test"),
        ("cargo", RUNNING + "test a ... ok\n", "ended before"),
        ("cargo", RUNNING + "test a ... ok\n" + SUMMARY.format(2, 0), "does not list"),
        ("jest", jest(), "no test"),
        ("jest", "/work\n" + "[" * 100_000, "unreadable"),
    ],
    ids=range(17),
)  # fmt: skip
def test_v2_an_empty_or_doubtful_report_is_never_green(kind, text, problem):
    assert problem in read(kind, text, 0).problem


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_report_with_too_many_tests_is_refused(kind, monkeypatch):
    monkeypatch.setattr(base, "MOST_CASES", 1)
    report = read(kind, SAMPLES[kind])
    assert "too large" in report.problem and "passed" not in outcomes(report).values()


def test_a_report_cannot_make_a_failed_command_look_better():
    report = read("exit_code", "", 2, tap=b"1..1\nok 1 - adds\n")
    assert outcomes(report) == {"adds": "passed", "check": "failed"}
    assert outcomes(read("exit_code", "not XML", 2)) == {"check": "failed"}
    assert not read("exit_code", "", 0, tap=b"ok  \texample.com/a\n").per_test


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(1, 40))
def test_tap_is_found_however_the_output_is_cut(size):
    lines, output = TapLines(), f"okay\n{TAP}".rstrip().encode()
    for start in range(0, len(output), size):
        lines.feed(output[start : start + size])
    assert read("exit_code", "", tap=lines.finish()) == read("tap", TAP)


@pytest.mark.parametrize("kind", SAMPLES)
@settings(derandomize=True, deadline=None, max_examples=100)
@given(data=st.data())
def test_no_bytes_crash_a_reader(kind, data):
    sample = SAMPLES[kind].encode()
    pieces = st.sampled_from(sample.splitlines(keepends=True)) | st.binary(max_size=8)
    pieces |= st.sampled_from([b"\\ud800", b"\\u0000", b"9" * 5000, b"\0", b"\n"])
    text = bytearray(sample)
    for place, length, piece in data.draw(
        st.lists(st.tuples(st.integers(0, len(sample)), st.integers(0, 60), pieces), max_size=4)
    ):
        text[place : place + length] = piece
    exit_code = data.draw(st.sampled_from([0, 1, None]))
    report = read(kind, bytes(text), exit_code)
    for test, case in report.cases.items():
        assert b"\0" not in f"{test}{case.message}{case.file}".encode() and len(test) < 1100
    failed = {"failed", "not_collected"} & set(outcomes(report).values())
    assert report.problem or (report.cases and bool(failed) == (exit_code != 0))
