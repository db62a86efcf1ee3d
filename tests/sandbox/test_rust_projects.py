"""Real cargo, with real crates from crates.io."""

import pytest

from sandbox import Ending, Watch
from tests.sandbox.projects import outcomes

pytestmark = pytest.mark.docker

MANIFEST = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n'
LIBRARY = """
    mod signs;
    /// ```
    /// assert_eq!(calc::add(1, 2), 3);
    /// ```
    pub fn add(a: i32, b: i32) -> i32 { a + b }
"""
CRATE = {
    "Cargo.toml": MANIFEST + 'cfg-if = "=1.0.0"\n',
    "Cargo.lock": """\
        version = 3

        [[package]]
        name = "calc"
        version = "0.1.0"
        dependencies = ["cfg-if"]

        [[package]]
        name = "cfg-if"
        version = "1.0.0"
        source = "registry+https://github.com/rust-lang/crates.io-index"
    """,
    "src/lib.rs": LIBRARY,
    "src/signs.rs": "#[test] #[should_panic] fn panics() { panic!() }\n#[test] #[ignore] fn later() {}\n",
    "tests/sums.rs": """
        #[test] fn adds() { assert_eq!(calc::add(2, 2), 4); }
        #[test] fn leaves_a_child() { std::process::Command::new("sleep").arg("600").spawn().unwrap(); }
    """,
}
ALL = {
    "src/lib.rs::add (doc)": "passed",
    "src/lib.rs::signs::later": "skipped",
    "src/lib.rs::signs::panics": "passed",
    "tests/sums.rs::adds": "passed",
    "tests/sums.rs::leaves_a_child": "passed",
}
BUG = {"src/lib.rs": LIBRARY.replace("a + b", "a - b")}


def test_v8_a_crate_is_built_from_the_tree_and_its_dependencies_are_not(project):
    result = project(CRATE).measure(BUG)
    assert outcomes(result) == ALL | {"src/lib.rs::add (doc)": "failed", "tests/sums.rs::adds": "failed"}
    assert not result.report_problem
    assert "left: 0" in result.cases["tests/sums.rs::adds"].message
    assert result.cases["src/lib.rs::signs::panics"].file == "src/signs.rs"
    assert "Compiling calc" in result.output and "Compiling cfg-if" not in result.output
    assert '{"reason"' not in result.output


def test_v9_a_warm_container_runs_each_edit_and_tells_the_failures_apart(project):
    crate = project(CRATE)

    def attempt(changes, *selectors):
        return crate.box.try_tests(crate.snapshot(changes), Watch(), selectors)

    with crate.box:
        assert outcomes(attempt({}, "tests/sums.rs::adds")) == {"tests/sums.rs::adds": "passed"}
        assert outcomes(attempt(BUG, "adds")) == {"tests/sums.rs::adds": "failed"}
        assert set(outcomes(attempt({}, "src/signs.rs", "src/lib.rs::add (doc)"))) == {
            test for test in ALL if test.startswith("src/")
        }
        early = attempt({"tests/new.rs": "#[test] fn subtracts() { calc::subtract(); }"})
        assert (outcomes(early), early.report_problem) == (ALL | {"tests/new.rs": "not_collected"}, "")
        assert "subtract" in early.cases["tests/new.rs"].message
        broken = attempt({"src/lib.rs": "pub fn add("})
        assert (broken.ending, broken.cases) == (Ending.BUILD_FAILED, {})
        assert "unclosed delimiter" in broken.output


def test_v7_a_new_crate_is_locked_and_installed(project):
    crate = project(CRATE)
    change = {
        "Cargo.toml": MANIFEST + 'cfg-if = "=1.0.1"\nitoa = "=1.0.11"\n',
        "tests/text.rs": '#[test] fn writes() { assert_eq!(itoa::Buffer::new().format(7), "7"); }',
    }
    update = crate.box.update_dependencies(crate.snapshot(change), Watch())
    assert {(one.name, one.before, one.after) for one in update.changes} == {
        ("cfg-if", "1.0.0", "1.0.1"),
        ("itoa", "", "1.0.11"),
    }
    [lock] = update.edits
    assert lock.path == "Cargo.lock" and b'name = "itoa"' in lock.content
    result = crate.measure(change | {"Cargo.lock": lock.content}, selectors=["tests/text.rs"])
    assert outcomes(result) == {"tests/text.rs::writes": "passed"}
    assert "Compiling itoa" not in result.output


def test_members_of_a_workspace_keep_their_tests_apart(project):
    files = {"Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n'}
    for name, body in (("a", ""), ("b", "std::process::abort()")):
        files[f"{name}/Cargo.toml"] = MANIFEST.replace("calc", name) + "[features]\nx = []\n"
        files[f"{name}/src/main.rs"] = (
            f'fn main() {{}}\n#[cfg(feature = "x")] #[test] fn works() {{ {body} }}'
        )
    found = outcomes(project(files, test="cargo test -q --all-features").measure())
    assert (found["a/src/main.rs::works"], found["b/src/main.rs"]) == ("passed", "failed")
