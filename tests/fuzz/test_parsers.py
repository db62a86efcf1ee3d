"""A quick, seeded form of the campaign, and inputs that once did harm."""

from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sandbox.reports import base, read_report
from tests.fuzz.targets import REDACTOR, TARGETS, TOKENS, json_lines


@st.composite
def damaged(draw, sample):
    for _ in range(draw(st.integers(1, 3))):
        start, length = draw(st.integers(0, len(sample))), draw(st.sampled_from([0, 0, 1, 5, 40]))
        piece = sample[start : start + length]
        sample = sample[:start] + draw(st.sampled_from([b"", piece * 3, *TOKENS])) + sample[start + length :]
    return sample


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_keeps_its_promises_on_damaged_input(name):
    target, sample = TARGETS[name]

    @settings(
        max_examples=60,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(damaged(sample))
    def check(data):
        target(data)

    target(sample)
    check()


LONG, FILES = "n" * 4_000, [f"{number}.rs" for number in range(100)]
JEST_FILE = {"name": LONG, "assertionResults": [{"title": "t", "status": "passed"}] * 100}
CARGO_ERROR = {"rendered": LONG, "spans": [{"file_name": file} for file in FILES]}
REPEATING = {
    "junit": f'<testsuite name="{LONG}">{"<testcase/>" * 100}</testsuite>'.encode(),
    "jest": b"/w\n" + json_lines({"testResults": [JEST_FILE]}),
    "cargo": "".join(f"file {file}\n" for file in FILES).encode()
    + json_lines({"target": {"src_path": "a.rs"}, "message": CARGO_ERROR}),
}


@pytest.mark.parametrize("kind", REPEATING)
def test_a_small_report_cannot_stand_for_endless_text(kind, monkeypatch):
    monkeypatch.setattr(base, "MOST_CHARACTERS", 5 * len(REPEATING[kind]))
    report = read_report(SimpleNamespace(report=kind), REPEATING[kind], 0, REDACTOR)
    assert (report.problem, report.cases) == ("The test report is too large to read.", {})
