from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from runs.forges import records
from runs.forges.marker import has_marker, key_of, marked
from tests.support.waiting import wait_until

FILES = {"app.py": "one\ntwo\nthree\n"}


def test_issues_comments_and_labels_are_read_past_the_first_page(hosted):
    ann, issues = hosted.create(FILES).person(), hosted.adapter().issues
    for number in range(1, 6):
        ann.open_issue(f"Issue {number}", "Text")
        ann.comment(1, f"Comment {number}")
        ann.label(1, f"label-{number}")
    ann.edit_issue(2, state="closed")

    assert sorted(issue.number for issue in issues.listed()) == [1, 3, 4, 5]
    assert [issue.is_open for issue in issues.listed("closed")] == [False]
    assert list(issues.listed(changed_since=datetime.now(UTC) + timedelta(hours=1))) == []
    assert [comment.body for comment in issues.comments(1)] == [f"Comment {n}" for n in range(1, 6)]
    assert [(each.label, each.by) for each in issues.labellings(1)] == [
        (f"label-{n}", "ann") for n in range(1, 6)
    ]
    first = issues.find(1)
    assert (first.title, first.body, first.author, first.is_pull) == ("Issue 1", "Text", "ann", False)
    assert issues.find(99) is None

    issues.add_labels(3, ["label-5", "forgeai/failed:budget"])
    issues.add_labels(3, ["label-5"])
    assert ann.labels(3) == ["forgeai/failed:budget", "label-5"]
    for _ in range(2):
        issues.remove_label(3, "forgeai/failed:budget")
    assert ann.labels(3) == ["label-5"]


def test_a_repeated_write_has_one_effect_and_a_copied_marker_is_not_ours(hosted):
    ann, issues = hosted.create(FILES).person(), hosted.adapter().issues
    number = ann.open_issue("Copied", marked("Mine", "part-1"))
    theirs = ann.comment(number, marked("Mine", "status"))

    for text in ("Working", "Done", "Done"):
        issues.put_comment(number, text, key="status")
        made = issues.create("Part one", "Text", key="part-1")
        assert issues.react(number, "eyes") and issues.react(number, "rocket", comment_id=theirs)

    assert [each["body"].split()[0] for each in ann.comments(number)] == ["Mine", "Done"]
    assert [each["title"] for each in ann.issues()] == ["Copied", "Part one"]
    assert has_marker(made.body)
    assert (ann.reactions(number), ann.reactions(number, theirs)) == (["eyes"], ["rocket"])


def test_a_pull_request_is_read_whole(hosted):
    ann, bob, pulls = hosted.create(FILES).person(), hosted.person("bob"), hosted.adapter().pulls
    number = ann.open_pull(
        "work", {"app.py": "one\n2\nthree\n", **{f"new{n}.txt": "new\n" for n in range(4)}}
    )
    head = pulls.find(number).head_commit
    assert pulls.checks(head) == []
    bob.review(number, "Look", event="REQUEST_CHANGES", lines=[("app.py", 2, "Spell it")])
    bob.review(number, "And", lines=[("new1.txt", 1, "Why?"), ("new2.txt", 1, "And this?")])
    bob.review(number, "Good", event="APPROVE")
    for name, state in [("a", "pending"), ("b", "failure"), ("c", "pending"), ("a", "success")]:
        ann.report_check(head, name, state)

    assert len(pulls.files(number)) == 5
    assert [review.body for review in pulls.reviews(number)][-2:] == ["And", "Good"]
    assert pulls.reviews(number)[-1].verdict == "approved"
    lines = [(each.path, each.line, each.author) for each in pulls.line_comments(number)]
    assert lines == [("app.py", 2, "bob"), ("new1.txt", 1, "bob"), ("new2.txt", 1, "bob")]
    assert {each.name: each.state for each in pulls.checks(head)} == {
        "a": "passed",
        "b": "failed",
        "c": "pending",
    }
    (pull,) = pulls.listed()
    assert (pull.branch, pull.base, pull.state, pull.from_fork, pull.author) == (
        "work",
        "main",
        "open",
        False,
        "ann",
    )
    ann.merge(number)
    wait_until(lambda: pulls.find(number).state == "merged")
    assert pulls.find(99) is None


def test_only_writers_can_write_and_a_token_that_may_not_ask_does_not_guess(hosted):
    hosted.create(FILES).person("ann"), hosted.person("bob", "read")
    directory = hosted.adapter().directory
    if hosted.server.kind == "github":
        hosted.server.repository(hosted.name).tells_permissions = False
    assert directory.can_write("ann") is None

    hosted.server.make_bot_admin(hosted.name)
    if hosted.server.kind == "github":
        hosted.server.repository(hosted.name).tells_permissions = True
    assert [directory.can_write(name) for name in ("ann", "bob", "nobody", "..")] == [
        True,
        False,
        False,
        False,
    ]
    assert sorted(directory.collaborators()) == ["ann", "bob", "forgeai-bot"]
    assert directory.branches() == {"main": False}
    assert directory.is_us("ForgeAI-Bot") and not directory.is_us("ann")
    assert directory.server_version()[-1].isdigit()


def test_only_the_closing_marker_gives_the_key():
    assert key_of(marked(f"Quoting {marked('x', 'status')}", "proposal-7")) == "proposal-7"
    assert key_of(marked("x", "status") + "and more") == ""


NAMES = st.sampled_from(
    ["id", "number", "body", "user", "login", "labels", "name", "head", "ref", "updated_at"]
)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text("a\0\ud800", max_size=3)
    | st.just("0001-01-01T00:00+10:00"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(JSON)
def test_any_json_gives_records_that_a_database_can_store(data):
    for kind in (records.Issue, records.Comment, records.Pull):
        record = kind.parse(data)
        assert b"\0" not in record.body.encode()
        assert 0 <= (record.id if kind is records.Comment else record.number) < 2**63
