"""Our own parsers, each as a function of bytes that fails on a broken promise, with a sample input."""

import html
import json
import re
import time
from contextlib import suppress
from types import SimpleNamespace

from pygments.lexers import PythonLexer

from forgeai.console.review import hunks
from policy import Redactor
from runs.providers.text_calls import split_calls
from runs.providers.wire import CallIds
from runs.reviews.line_diff import lines_of, unified
from runs.reviews.patches import FilePatch, decoded, encoded, parse_patch
from sandbox.reports import read_report
from sandbox.results import Outcome
from sandbox.tap_lines import TapLines
from sandbox.workspace import WorkspaceError, patches

REDACTOR = Redactor([])
SCHEMAS = {"read_file": {"properties": {"path": {"type": "string"}, "limit": {"type": "integer"}}}}


def report_reader(kind):
    def read(data):
        report = read_report(SimpleNamespace(report=kind, test_command="test"), data, 1, REDACTOR, data)
        for name, case in report.cases.items():
            # PostgreSQL stores neither a NUL nor half of a surrogate pair.
            assert b"\0" not in f"{name}{case.message}{case.file}".encode()
            assert len(name) < 2_000 and len(case.message) < 4_000
        failures = {Outcome.FAILED, Outcome.NOT_COLLECTED} & {case.outcome for case in report.cases.values()}
        assert report.problem or failures, "a command that failed looks as if it passed"

    return read


def tap_lines(data):
    whole, in_pieces = TapLines(), TapLines()
    whole.feed(data)
    for start in range(0, len(data), size := 7 + len(data) // 50):
        in_pieces.feed(data[start : start + size])
    assert whole.finish() == in_pieces.finish()


def text_calls(data):
    text = data.decode(errors="replace")
    prose, written = split_calls(text, SCHEMAS, [text[: len(text) // 3]])
    assert prose in text
    ids = CallIds(())
    for name, arguments in written:
        ids.call(None, name, arguments).model_dump_json()


def review_patch(data):
    for file in parse_patch(data):
        assert sum(1 for _ in file.lines()) == file.line_count
        encoded(file.path)


def line_diff(data):
    old, _, new = (lines_of(part) for part in decoded(data).partition("\f"))
    patched, taken = [], 0
    for line in FilePatch("", "", (), encoded(unified(old, new))).lines():
        if line.old is not None and line.kind != "hunk":
            patched += old[taken : line.old - 1]
            taken = line.old
        if line.kind in ("added", "context"):
            patched.append(line.text)
    assert [line.removesuffix("\n") for line in patched + old[taken:]] == [
        line.removesuffix("\n") for line in new
    ]


def binary_patch(data):
    """All else in an uploaded patch is read by git."""
    with suppress(WorkspaceError):
        patches._check_binary_sizes(data + b"\n")


def hunk_markup(data):
    lines = [line for line in FilePatch("", "", (), data).lines() if line.kind not in ("hunk", "remark")]
    texts, kinds = [line.text[:5_000] for line in lines], [line.kind for line in lines]
    codes = hunks.hunk_markup(texts, kinds, PythonLexer(), time.thread_time() + 4)
    for text, code in zip(texts, codes, strict=False):
        bare = re.sub(r'</?(?:span|ins|del|mark)(?: [a-z-]+="[^"<>]*")*>', "", code)
        assert "<" not in bare and "\n" not in code
        if text.isascii() and text.isprintable():
            assert html.unescape(bare) == text
    assert len(codes) >= len(texts)


def json_lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()


PYTEST = json_lines(
    {"event": "started", "id": "t.py::a"},
    {"event": "result", "id": "t.py::a", "outcome": "failed", "message": "é\0"},
    {"event": "finished", "collected": 1, "ran": 1},
)
JUNIT = b"""<?xml version="1.0" encoding="UTF-8"?><testsuites><testsuite name="s" failures="1" file="a/b.rb">
<testcase name="a"><failure message="m">&lt;&#10;</failure></testcase>
<testcase classname="c" status="notrun"/>
</testsuite></testsuites>"""
TAP = b"""TAP version 13\n    ok 1 - inner # time=2ms\n    1..1\nnot ok 1 - outer in 3ms\n  ---\n  why: x
  ...
ok 2 # SKIP later\n1..2\nBail out!\n"""
JEST_TEST = {"title": "a", "status": "failed", "ancestorTitles": ["s"], "failureMessages": ["\x1b[31mno"]}
JEST = b"/w\n" + json_lines(
    {
        "testResults": [
            {"name": "/w/a.js", "status": "failed", "message": "m", "assertionResults": [JEST_TEST]}
        ]
    }
)
GO = (
    b"defines go.mod:module m\ndefines p/a_test.go:func TestA\nbegin\nFAIL m/q [build failed]\n"
    + json_lines(
        {"Action": "run", "Package": "m/p", "Test": "TestA/x"},
        {"Action": "output", "Package": "m/p", "Test": "TestA/x", "Output": "--- no\n"},
        {"Action": "fail", "Package": "m/p", "Test": "TestA/x"},
        {"Action": "fail", "Package": "m/p"},
    )
)
CARGO_BUILT = json_lines(
    {"target": {"src_path": "/w/src/lib.rs"}, "executable": "/t/c-1"},
    {
        "target": {"src_path": "/w/src/a.rs"},
        "message": {"rendered": "e", "spans": [{"file_name": "src/a.rs"}]},
    },
)
CARGO = b"""root /w\nworkspace /w\nfile src/a.rs\n%sbegin\n     Running unittests src/lib.rs (/t/c-1)
running 2 tests\ntest a::b ... FAILED\ntest c - should panic ... ok\nfailures:\n---- a::b stdout ----\nno
failures:\n    a::b\ntest result: FAILED. 1 passed; 1 failed; 0 ignored;\nerror: test failed\n   Doc-tests c
running 1 test\ntest src/lib.rs - f (line 3) ... ok\ntest result: ok. 1 passed; 0 failed; 0 ignored;
""" % (CARGO_BUILT,)
CALLS = rb"""<think>a</think>So:
```json
{"name": "read_file", "arguments": {"path": "\ud83d\ude00", "limit": 1e9}}
```
<tool_call><function=read_file><parameter=limit>
4</parameter></function></tool_call>[TOOL_CALLS]read_file[ARGS]{"path": "b"}"""
HUNK = (
    b"@@ -1,2 +1,2 @@ f\n def f(a='<b>'):\n-    return a - 1\n+    return a + \xe2\x80\xae1\n\\ No newline\n"
)
BINARY = b"GIT binary patch\ndelta 9\nQcmZQzWMXDvWn<?600eLVcmMzZ\n\nliteral 1\nIcmZPo000310RR91\n\n"
PATCH = (
    b'diff --git "a/\\303\\251 x" "b/\\303\\251 x"\nold mode 100644\nnew mode 100755\nindex 1..2 100644\n'
    b"--- a/x\n+++ b/x\n%sdiff --git a/b b/b\nnew file mode 120000\n%s" % (HUNK, BINARY)
)

TARGETS = {
    "pytest": (report_reader("pytest"), PYTEST),
    "junit": (report_reader("junit"), JUNIT),
    "tap": (report_reader("tap"), TAP),
    "jest": (report_reader("jest"), JEST),
    "go": (report_reader("go"), GO),
    "cargo": (report_reader("cargo"), CARGO),
    "tap_lines": (tap_lines, TAP),
    "text_calls": (text_calls, CALLS),
    "review_patch": (review_patch, PATCH),
    "line_diff": (line_diff, b"a\nb\nb\nc\nd\ne\nf\ng\nh\ni\nj\fb\na\nb\nc\nd\ne\nf\ng\nh\ni\nk\n"),
    "binary_patch": (binary_patch, BINARY),
    "hunk_markup": (hunk_markup, HUNK),
}
# What a fuzzer would take long to spell.
TOKENS = (b"\0", b"\\u0000", b"\\ud800", b"\xff", b"\r", b"\n", b"NaN", b"9" * 30, b"../", b"\x1b[", b"[[[[")
