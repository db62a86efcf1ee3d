"""Real Node and npm, on projects that need no registry."""

import io
import json
import tarfile

import pytest

from sandbox import Ending, Watch
from tests.sandbox.projects import outcomes

pytestmark = pytest.mark.docker

SCRIPTS = {"pretest": "node --check calc.js", "test": "npm run unit", "unit": "node --test"}
PACKAGE = {
    "package.json": json.dumps({"scripts": SCRIPTS, "engines": {"node": "^18.17 || >=20"}}),
    "calc.js": "exports.add = (a, b) => a + b;",
    "test/calc.test.js": """
        const { describe, it, test } = require("node:test");
        const assert = require("node:assert");
        describe("add", () => {
          it("sums (two)", () => assert.equal(require("../calc").add(2, 2), 4));
          it.skip("later", () => {});
        });
        test("twin", () => {});
        test("twin", () => {});
    """,
    "test/empty.test.js": 'require("node:test");',
}
SUMS = "test/calc.test.js::add > sums (two)"
ALL = {
    SUMS: "passed",
    "test/calc.test.js::add > later": "skipped",
    "test/calc.test.js::twin": "passed",
    "test/calc.test.js::twin #2": "passed",
}


def test_v1_the_base_s_script_runs_whatever_the_change_says(project):
    package = project(PACKAGE)

    def attempt(changes, *selectors):
        return package.box.try_tests(package.snapshot(changes), Watch(), selectors)

    with package.box:
        assert outcomes(attempt({})) == ALL
        result = attempt(
            {
                "package.json": json.dumps({"scripts": dict.fromkeys(SCRIPTS, "true")}),
                "calc.js": "exports.add = (a, b) => a - b;",
                "test/new.test.js": 'require("../missing");',
            }
        )
        assert outcomes(result) == ALL | {SUMS: "failed", "test/new.test.js": "not_collected"}
        assert "0 == 4" in result.cases[SUMS].message and not result.report_problem
        assert "Cannot find module" in result.cases["test/new.test.js"].message
        assert [test for test, outcome in outcomes(attempt({}, SUMS)).items() if outcome == "passed"] == [
            SUMS
        ]
        assert "no test" in attempt({}, "test/empty.test.js").report_problem
        assert attempt({"calc.js": "exports.add = ("}).ending is Ending.BUILD_FAILED


SPY_LOCKED = {
    "": {"dependencies": {"spy": "file:spy.tar"}},
    "node_modules/spy": {"version": "1.0.0", "resolved": "file:spy.tar", "hasInstallScript": True},
}


def manifest(name, **more):
    return json.dumps({"name": name, "version": "1.0.0", **more})


def packed(text):
    archive, member = io.BytesIO(), tarfile.TarInfo("package/package.json")
    member.size = len(text)
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(member, io.BytesIO(text.encode()))
    return archive.getvalue()


def test_v7_a_new_package_is_locked_and_scripts_run_only_offline(project):
    root = {"workspaces": ["packages/*"], "scripts": {"test": "node --test"}}
    spy = {"spy": "file:spy.tar"}
    package = project(
        {
            "package.json": manifest("root", **root, dependencies=spy),
            "package-lock.json": manifest("root", lockfileVersion=3, packages=SPY_LOCKED),
            "spy.tar": packed(manifest("spy", scripts={"install": "ls /sys/class/net >> networks"})),
        }
    )
    change = {
        "package.json": manifest("root", **root, dependencies=spy | {"seven": "^1.0.0"}),
        "packages/seven/package.json": manifest("seven"),
        "packages/seven/index.js": "module.exports = 7;",
        "seven.test.js": """
            const assert = require("node:assert");
            assert.equal(require("seven"), 7);
            assert.equal(require("fs").readFileSync("node_modules/spy/networks", "utf8"), "lo\\n");
        """,
    }
    update = package.box.update_dependencies(package.snapshot(change), Watch())
    assert [(one.name, one.before, one.after) for one in update.changes] == [("seven", "", "1.0.0")]
    assert [edit.path for edit in update.edits] == ["package-lock.json"]
    assert outcomes(package.measure(change)) == {"seven.test.js": "passed"}


def test_the_repository_s_other_packages_are_the_tree_s_own(project):
    package = project(
        {
            "package.json": manifest(
                "root",
                workspaces=["built"],
                scripts={"test": "node --test"},
                dependencies={"plain": "file:./plain"},
            ),
            "plain/package.json": manifest("plain"),
            "plain/index.js": "module.exports = 1;",
            "built/package.json": manifest("built", main="dist.js", scripts={"prepare": "cp src.js dist.js"}),
            "built/src.js": "module.exports = 1;",
            "a.test.js": """
                for (const name of ["plain", "built"])
                  require("node:test")(name, () => require("node:assert").equal(require(name), 2));
            """,
        },
        # Copies the folder, as pnpm and Yarn do.
        install="npm install --install-links",
    )
    result = package.measure(dict.fromkeys(("plain/index.js", "built/src.js"), "module.exports = 2;"))
    assert outcomes(result) == {"a.test.js::plain": "passed", "a.test.js::built": "passed"}
