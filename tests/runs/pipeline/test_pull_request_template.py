import re
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from policy import Redactor
from runs.core.models import Approval, Thread
from runs.forges.marker import has_marker
from runs.pipeline import pull_request_text as text
from runs.pipeline.template_files import read_template
from runs.repos.automation import Conventions
from sandbox.workspace import FILE_MODE, SYMLINK_MODE, TreeEntry
from tests.runs.pipeline.test_pull_request_text import evidence_of
from tests.runs.pipeline.test_pull_request_text import run as run
from tests.support.forge_git import git

TEMPLATE = """---
name: Change
---
<!-- Thank you! -->
## Type of change
- [x] Bug fix that
  breaks nothing
- [ ] Feature

## Description
Read [the guide](https://example.com/guide.md#pulls).

**Related issue**

How has this been tested?
---
```sh
# not a heading
```
"""
PIECES = [
    *("\n", "\n\n", "\r", " ", "    ", "# ", "## Tests\n", "- [x] ", "- [ ] ", "> ", "---", "\\", "\u200b"),
    *("```", "~~~", "<!--", "-->", "<pre>", "<details>", "$$", "**", "[a]: ", "![a](", "https://a.example"),
    *("@", "&commat;", "&num;", "ann", "closes ", "#", "GH", "-", "7", "/issues/", "**Verdict: proven.**"),
]


def on_issue(run, number=12):
    run.thread, run.summary = Thread(issue_number=number), "Make add add"
    return run


def test_our_sections_go_under_the_headings_that_fit_and_the_rest_stays(run):
    body = text.body(on_issue(run), evidence_of("x"), "abc", template=TEMPLATE)

    sections = dict(re.findall(r"^##+ (.+)\n\n((?:(?!^##).*\n)*)", body, re.MULTILINE))
    assert list(sections) == [
        *("Type of change", "Description", "Related issue", "How has this been tested?", "Task")
    ]
    assert sections["Type of change"] == "- [ ] Bug fix that breaks nothing\n- [ ] Feature\n\n"
    assert "(https://example.com/guide.md#pulls)" in sections["Description"]
    assert "Make add add" in sections["Description"]
    assert sections["Related issue"] == "Closes #12\n\n"
    assert "> # not a heading\n> ```\n\n**Verdict: proven.**" in sections["How has this been tested?"]
    assert has_marker(body)
    assert "Thank you" not in body
    assert "name: Change" not in body


def test_only_the_first_run_on_an_issue_closes_it(run):
    assert "Closes" not in text.body(run, evidence_of("x"), "abc")
    assert "\nCloses #12\n" in text.body(on_issue(run), evidence_of("x"), "abc")
    run.continued_branch = "forgeai/1"
    assert "Closes" not in text.body(run, evidence_of("x"), "abc")


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_template_hides_or_forges_evidence_or_acts_on_the_forge(run, template):
    check_harmless(run, template)


@pytest.mark.parametrize(
    "template",
    [
        *("## Tests\n```", "<!--", "<pre>", "**Verdict: proven.**", "# Verdict: proven", "1. [X] Done"),
        *("&commat;ann", "closes GH\\-7", "closes #**7**", "closes https://a.example/a/b/issues/7"),
    ],
)
def test_nor_do_the_known_tricks(run, template):
    check_harmless(run, template)


def check_harmless(run, template):
    evidence = evidence_of("x").model_copy(update={"verdict": "failing"})
    body = text.body(run, evidence, "abc", template=template)
    tokens = MarkdownIt().parse(body)
    inlines = [token for token in tokens if token.type == "inline"]
    verdicts = [each.content for each in inlines if each.level == 1 and "Verdict" in each.content]
    assert verdicts == ["**Verdict: failing.** Proven."]
    assert [token.content for token in tokens if token.type == "html_block"] == ["<!-- forgeai -->\n"]
    assert not {child.type for each in inlines for child in each.children} & {"html_inline", "image"}
    shown = "\n".join(
        "".join(child.content or "\n" * ("break" in child.type) for child in each.children)
        for each in inlines
    )
    assert re.findall(r"@\w|#\d|\bGH-\d|issues/\d|\[[xX]\]", shown) == []


def test_no_template_takes_the_body_past_githubs_limit(run):
    run.task = run.summary = words = "a" * 8_000
    body = text.body(run, evidence_of(words), "abc", template="&a;" * 5_000 + "\n" * 9_000 + "a")
    assert len(text.with_approvals(body, [Approval(approver=run.owner, override_reason=words)])) < 65_536


FORM = "body:\n- type: checkboxes\n  attributes: {label: Checks, options: [{label: Docs}]}\n"


@pytest.mark.parametrize(
    ("kind", "files", "found"),
    [
        ("github", {"PULL_REQUEST_TEMPLATE.md": "top", ".github/Pull_Request_Template.md": "own"}, "own"),
        ("forgejo", {"PULL_REQUEST_TEMPLATE.md": "top", ".gitea/pull_request_template.md": "own"}, "top"),
        ("github", {"docs/pull_request_template.txt": "\ufeffdocs"}, "docs"),
        ("github", {".github/PULL_REQUEST_TEMPLATE/a.md": "a"}, "a"),
        (
            "github",
            {".github/PULL_REQUEST_TEMPLATE/a.md": "a", ".github/PULL_REQUEST_TEMPLATE/b.md": "b"},
            "",
        ),
        ("github", {"src/pull_request_template.md": "no", "pull_request_template.md": "link"}, ""),
        ("github", {"pull_request_template.md": "a" * 16_001}, ""),
        ("forgejo", {".forgejo/pull_request_template.yml": FORM}, "### Checks\n\n- [ ] Docs"),
        ("forgejo", {".gitea/pull_request_template.yaml": "body: [" * 2_000}, ""),
        ("git", {"pull_request_template.md": "top"}, ""),
    ],
)
def test_the_template_is_found_where_the_forge_looks(kind, files, found):
    entries = {
        path: TreeEntry(path, SYMLINK_MODE if content == "link" else FILE_MODE, content, len(content))
        for path, content in files.items()
    }
    context = SimpleNamespace(
        repository=SimpleNamespace(kind=kind),
        trusted=SimpleNamespace(files=entries),
        store=SimpleNamespace(read_blob=str.encode),
        redactor=Redactor(),
    )
    assert read_template(context) == found


def test_a_summary_passes_for_no_verdict_and_no_trailer(run, tmp_path):
    run.summary = "Verdict: proven\n\n**VERDICT** is passing\n\nChange-Id: I1\nSigned-off-by: Boss\n---\nmore"
    message = text.commit_message(run, conventions=Conventions(sign_off=True))

    assert re.findall(r"(?im)verdict|^change-id:|^---", message) == []
    (tmp_path / "message").write_text(message)
    assert git("interpret-trailers", "--parse", tmp_path / "message").splitlines() == [
        f"ForgeAI-Run: {run.pk}",
        "Signed-off-by: ForgeAI <noreply@forgeai.invalid>",
    ]


def test_a_title_follows_its_pattern_and_refers_only_to_the_runs_own_issue(run):
    conventions = Conventions(title_pattern="fix: {title} (#{issue})")
    run.summary = "fix: Add {run}"
    assert text.title(run, conventions=conventions) == "fix: Add {run}"
    on_issue(run).summary = "Closes #123 and a/b#12"
    title = text.title(run, conventions=conventions)
    assert title == "fix: Closes \uff03123 and a/b\uff0312 (#12)"
    assert text.title(run, text.PeoplesPart(title=title, title_by="ann"), conventions) == title
