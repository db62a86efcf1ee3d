import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policy import Access, InvalidPathError, Policy, normalize_path, printable_path
from policy.rules import RULES, Level

POLICY = Policy()
seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)
PIECES = [*"/\\.: a~1\n\0\u200c\udce9é", "..", ".env", ".git", ".pem", ".github", "workflows", ".example"]
odd_paths = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@pytest.mark.parametrize(
    ("raw", "path"),
    [("", ""), (".", ""), ("./a//b/", "a/b"), ("a/../b", "b"), ("a/..", ""), ("É *:-x", "É *:-x")],
)
def test_a_path_has_one_spelling(raw, path):
    assert normalize_path(raw) == path


@pytest.mark.parametrize(
    "raw",
    [
        *("/etc/passwd", "\\\\host\\x", "C:\\x", "./C:/x", "..", "a/../../b", "a\\..\\..\\b"),
        *("a\0b", "a\nb", "a\udce9", "a/" * 600, "é" * 200, None, 3),
    ],
    ids=lambda raw: ascii(raw)[:20],
)
def test_an_invalid_path_is_an_error_and_a_denial(raw):
    with pytest.raises(InvalidPathError):
        normalize_path(raw)
    for access in Access:
        decision = POLICY.check_path(raw, access)
        assert (decision.allowed, decision.rule) == (False, "invalid-path")
        assert decision.reason.isprintable()


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_rule_agrees_with_its_examples(rule):
    assert rule.matches and rule.not_matches
    for path in rule.matches:
        assert POLICY.check_path(path, Access.WRITE).rule == rule.name, path
        assert not POLICY.check_path(path, Access.WRITE).allowed, path
        assert POLICY.check_path(path, Access.READ).allowed == (rule.level is Level.READ_ONLY), path
        assert POLICY.can_read(path) == (rule.level is Level.READ_ONLY), path
    for path in rule.not_matches:
        assert POLICY.check_path(path, Access.WRITE).allowed, path


@pytest.mark.parametrize(
    "path",
    [
        *(".ENV", "a/../.env", "sub/.env.local", ".env.", ".env ", ".env::$DATA", "a\\.env", ".e\u200cnv"),
        *("\ufeff.env", ".ｅｎｖ", ".env/notes.txt", ".env.example.local", ".env.local:a.example"),
        *("a.pem:x", "a:b.pem", "a.\u212aey", "ıd_rsa", ".env.example/.env"),
    ],
)
def test_f8_a_secret_is_unreadable_in_any_spelling(path):
    assert not POLICY.check_path(path, Access.READ).allowed
    assert not POLICY.can_read(path)


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        (".GIT/config", "git-internals"),
        (".git./x", "git-internals"),
        (".g\u200dit/config", "git-internals"),
        (".git::$INDEX_ALLOCATION/config", "git-internals"),
        (".github./workflows /ci.yml", "ci-config"),
        (".github/x/../workflows/ci.yml", "ci-config"),
        (".github", "ci-config"),
        (".Forgejo", "ci-config"),
        (".gitea", "ci-config"),
        ("CODEOWNERS/x", "code-owners"),
        (".gitmodules", "git-config"),
        (".claude", "agent-config"),
        (".forge/x", "agent-config"),
        ("a/b.pem", "private-key"),
        ("", "invalid-path"),
    ],
)
def test_f9_a_protected_write_is_denied_with_the_rules_name(path, rule):
    decision = POLICY.check_path(path, Access.WRITE)
    assert (decision.allowed, decision.rule) == (False, rule)


def test_a_fixture_is_readable_by_its_exact_path_and_never_writable():
    policy = Policy(frozenset({"tests/a.pem", ".git/config"}))
    assert policy.can_read("tests/a.pem")
    assert policy.check_path("./tests/a.pem", Access.READ).rule == "test-fixture"
    assert not policy.check_path("tests/a.pem", Access.WRITE).allowed
    for path in ("tests/A.pem", "tests/a.pem/x", ".git/config"):
        assert not policy.can_read(path)
        assert not policy.check_path(path, Access.READ).allowed
    assert not POLICY.can_read("tests/a.pem")


@pytest.mark.parametrize("path", ["../x", "a/./b", "a//b", "/a", "a\\..\\b", "a" * 2000])
def test_a_hostile_tree_path_is_unreadable(path):
    assert not POLICY.can_read(path)


def test_an_unprintable_tree_path_is_readable_and_shown_with_escapes():
    assert POLICY.can_read("caf\udce9\n.txt")
    assert printable_path("caf\udce9\n.txt") == "caf\\xe9\\x0a.txt"


@seeded
@given(odd_paths)
def test_the_ways_of_asking_agree(raw):
    read, write = POLICY.check_path(raw, Access.READ), POLICY.check_path(raw, Access.WRITE)
    assert read.allowed or not write.allowed
    if read.rule != "invalid-path" and (path := normalize_path(raw)):
        assert normalize_path(path) == path
        assert POLICY.can_read(path) == read.allowed


@seeded
@given(st.sampled_from([path for rule in RULES for path in rule.matches]), st.randoms(use_true_random=False))
def test_no_disguise_makes_a_protected_path_writable(path, random):
    def disguise(name):
        letters = (random.choice([c.upper(), c.lower()]) + random.choice(["", "", "\u200d"]) for c in name)
        return "".join(letters) + random.choice(["", ".", " .", ":stream"])

    disguised = random.choice(["/", "\\", "//", "/./"]).join(map(disguise, path.split("/")))
    assert not POLICY.check_path(random.choice(["", "x/../", "sub/"]) + disguised, Access.WRITE).allowed
