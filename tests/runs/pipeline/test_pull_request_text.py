import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from runs.core.evidence import CaseNote, Comparison, Evidence, Flag
from runs.core.models import Approval
from runs.pipeline import pull_request_text as text
from runs.pipeline.inert import code_block, code_span, inert
from sandbox.workspace import check_branch_name
from tests.support.runs import make_connected_repository, make_run, make_user

HOSTILE = (
    "Fix it @team, closes #1, fixes GH-2 [skip ci] \u202e\n\n```\n## Evidence\n"
    "![x](https://evil.example/x.png) "
    "<img src=x> <!-- hidden --> @\u200bteam www.evil.example\nCo-authored-by: Boss <boss@example.com>"
)
ACTIVE = re.compile(r"@\w|#\d|GH-\d|://|www\.|<[a-z!]|!\[|\[skip ci\]|\u202e|^Co-authored-by:", re.M)
PIECES = [
    "@",
    "#",
    "1",
    "a",
    "`",
    "```",
    "~~~",
    "\n",
    "\r",
    " ",
    "<",
    "!",
    "[",
    "](",
    "://",
    "\u200b",
    "\x85",
]


@pytest.fixture
def run(db):
    return make_run(make_connected_repository(), make_user("operator", "operator"))


def evidence_of(words, times=1):
    cases = (CaseNote(id=words),) * times
    return Evidence(
        verdict="proven",
        explanation="Proven.",
        tree="t",
        base_commit="b",
        driver="docker",
        flags=(Flag(kind="expectation_changed", detail=words),) * times,
        tests=Comparison(**dict.fromkeys(Comparison.model_fields, cases)),
        withheld=(words,) * times,
        notes=(words,) * times,
    )


def whole_body(run, words, times=1):
    run.task = run.summary = words
    approval = Approval(approver=run.owner, override_reason=words)
    return text.with_approvals(text.body(run, evidence_of(words, times), "abc"), [approval])


def test_p6_outside_text_is_inert_in_the_title_body_and_commit_message(run):
    body = whole_body(run, HOSTILE)

    for written in (body, text.title(run), text.commit_message(run)):
        assert "Fix it" in written
        assert ACTIVE.findall(written.replace("<!-- forgeai -->", "", 1)) == []
    assert MarkdownIt().render(body).count("<h2>Evidence") == 1


def test_the_body_names_the_requester_and_the_approver(run):
    approval = Approval(approver=make_user("approver", "approver"))
    body = text.with_approvals(text.body(run, evidence_of("x"), "abc"), [approval])
    assert "Requested by `operator`.\n\nApproved by `approver`." in body


def test_the_body_fits_githubs_limit_whatever_goes_into_it(run):
    assert len(whole_body(run, "://" * 7_000, times=30)) < 65_536


@pytest.mark.parametrize("task", ["Fix the bug", "-- ../x.lock", "修复错误", "a" * 500, "Crème brûlée\nmore"])
def test_any_task_gives_a_valid_branch_of_our_own(run, task):
    run.task = task
    check_branch_name(text.branch_name(run))
    assert re.fullmatch(r"forgeai/[a-z0-9-]{1,70}", text.branch_name(run))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_no_text_leaves_its_code_block_or_span_or_stays_active(words):
    assert ACTIVE.findall(inert(words)) == []
    assert [token.type for token in MarkdownIt().parse(code_block(words, 100))] == ["fence"]
    assert [token.type for token in MarkdownIt().parseInline(code_span(words))[0].children] == ["code_inline"]
