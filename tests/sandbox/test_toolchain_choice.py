"""What is detected for Node, Go, Rust and Make, and what a change may ask them to download."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox import InstallError, ProjectSettings, detect_recipe
from sandbox.toolchains import is_test_config_path, toolchain_for
from sandbox.toolchains.base import NotInstalledError
from sandbox.toolchains.node_manifests import as_specifiers
from sandbox.toolchains.node_runners import find_runner
from tests.support.repositories import snapshot_of


def package(test="jest", **more):
    return {"package.json": json.dumps({"scripts": {"test": test}, "dependencies": {"a": "1"}} | more)}


PYTHON = {"pyproject.toml": "[project]\nname = 'a'", "tests/test_a.py": ""}
SCRIPT = {"tools/test_x.py": ""}
GO = {"go.mod": "module example.com/a\n\ngo 1.22.3\n", "go.sum": "", "a.go": ""}
RUST = {"Cargo.toml": "[package]\nname = 'a'\n[dependencies]\n", "src/lib.rs": ""}
MAKE = {"Makefile": "test := no\nall check: a\n\ttrue\n"}


@pytest.fixture
def detect(tmp_path):
    return lambda files, **chosen: detect_recipe(snapshot_of(tmp_path, files), ProjectSettings(**chosen))


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (PYTHON | package() | {f"{n}.js": "" for n in range(9)}, "pytest"),
        (PYTHON | RUST, "pytest"),
        (PYTHON | MAKE, "pytest"),
        (package() | SCRIPT, "npm test"),
        (package('echo "Error: no test specified" && exit 1') | GO, "go test ./..."),
        (package() | GO | {"web.js": "", "b.go": "", "node_modules/a.js": ""}, "go test ./..."),
        (RUST | SCRIPT | MAKE | {"requirements.txt": ""}, "cargo test --no-fail-fast"),
        ({"Cargo.toml": "[workspace]"}, "cargo test --workspace --no-fail-fast"),
        ({"go.work": "go 1.22\nuse (\n\t.\n\t./b // c\n)\n"}, "go test ./... ./b/..."),
        (MAKE | SCRIPT | {"a.c": "", "a.h": ""}, "make check"),
        ({"Makefile": ".PHONY: all \\\n test\ntest:\n", "test/a.sh": ""}, "make test"),
        ({"Makefile": "all:\n"}, None),
        ({"package.json": "[" * 100_000}, None),
        ({"package.json": '{"scripts": {"test": 1}, "engines": []}'}, None),
    ],
    ids=range(14),
)  # fmt: skip
def test_a_mixed_repository_gets_its_main_language(detect, files, command):
    recipe = detect(files)
    assert (recipe and recipe.test_command) == command


@pytest.mark.parametrize(
    ("command", "toolchain", "report"),
    [
        ("CGO_ENABLED=0 go test -tags 'a b' ./...", "go", "go"),
        ("go test ./... || true", "go", "exit_code"),
        ("go test $(go list ./...)", "go", "exit_code"),
        ("cargo test --features x -- --include-ignored", "rust", "cargo"),
        ("cargo test --no-run", "rust", "exit_code"),
        ("npm test", "node", "jest"),
        ("npm test -- --coverage", "node", "jest"),
        ("node --test", "node", "jest"),
        ("npx mocha", "node", "exit_code"),
        ('npx mocha -R xunit -O output="$FORGEAI_JUNIT"', "node", "junit"),
        ("pytest", "python", "pytest"),
        ("make test", "python", "exit_code"),
    ],
)
def test_a_configured_command_chooses_its_toolchain(detect, command, toolchain, report):
    recipe = detect(PYTHON | package() | RUST | GO | {"b.go": ""}, test_command=command)
    assert (recipe.toolchain, recipe.report) == (toolchain, report)


@pytest.mark.parametrize(
    ("files", "versions"),
    [
        (GO, ">=1.22.3"),
        (RUST | {"rust-toolchain.toml": "[toolchain]\nchannel = '1.80.1'"}, "==1.80.1"),
        (RUST | {"rust-toolchain": "nightly-2025-01-01\n"}, "nightly"),
        ({"Cargo.toml": "[workspace.package]\nrust-version = '1.70'", "rust-toolchain": "stable"}, ">=1.70"),
        (package(engines={"node": ">=18"}) | {".nvmrc": "v20.11.1\n"}, "==20.11.1"),
        (package() | {".nvmrc": "lts/iron"}, "==20"),
        (package(engines={"node": "^18.17 || >= 20.x"}) | {".nvmrc": "lts/*"}, ">=18.17,==18.* || >=20"),
        (package(engines={"node": "16 - 20"}), ">=16,<21"),
        (package(engines={"node": "*"}), ""),
    ],
)
def test_the_version_is_read_from_the_project(detect, files, versions):
    assert detect(files).image.versions == versions


@pytest.mark.parametrize(
    ("files", "install", "manager"),
    [
        (package(), "npm install", ""),
        (package() | {"package-lock.json": ""}, "npm ci", ""),
        (
            package() | {"pnpm-lock.yaml": "lockfileVersion: '6.0'"},
            "pnpm install --frozen-lockfile",
            "pnpm@8",
        ),
        (package() | {"yarn.lock": "# yarn lockfile v1"}, "yarn install --frozen-lockfile", "yarn@1"),
        (package() | {"yarn.lock": "\n__metadata:\n"}, "yarn install --immutable", "@yarnpkg/cli-dist@4"),
        (package(packageManager="pnpm@10.1.0+sha512.a"), "pnpm install --no-frozen-lockfile", "pnpm@10.1.0"),
        (package(packageManager="yarn@https://example.com/a.js"), "npm install", ""),
    ],
)
def test_the_package_manager_is_the_project_s_own(detect, files, install, manager):
    recipe = detect(files)
    assert (recipe.install_command, recipe.details["manager_package"]) == (install, manager)


@pytest.mark.parametrize(
    ("script", "runner"),
    [
        ("eslint . && cross-env A=b jest --coverage", "jest"),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest"),
        ("npx vitest", "vitest"),
        ("c8 node --import tsx --test 'test/**/*.ts'", "node"),
        ("jest || true", None),
        ("true || false && jest", None),
        ("jest && eslint .", None),
        ("echo jest", None),
        ("mocha", None),
    ],
)
def test_a_runner_is_read_only_when_its_exit_code_is_the_script_s(script, runner):
    assert getattr(find_runner(script), "name", None) == runner


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text("0189.x*^~<>=|- v"))
def test_no_range_crashes_the_reading_of_engines(text):
    assert set(as_specifiers(text)) <= set("0123456789.*<>=|, ")


APP = {"calc.py": "", "tests/test_calc.py": ""}
WRAPS_PYTEST = {"Makefile": "test:\n\tpython3 -m pytest\n"}


@pytest.mark.parametrize(
    ("files", "command", "toolchain"),
    [
        (APP | package() | {"requirements.txt": "", "a.test.js": ""}, "", "python"),
        (
            PYTHON | WRAPS_PYTEST | {"package.json": '{"devDependencies": {"prettier": "3"}}'},
            "make test",
            "python",
        ),
        (APP | WRAPS_PYTEST, "make test", "python"),
        (WRAPS_PYTEST | {"a.c": ""}, "", "python"),
        (PYTHON | GO | {"Makefile": "test:\n\tgo test ./...\n"}, "make test", "go"),
        ({"Makefile": "# no python here\ntest:\n"}, "", "make"),
    ],
    ids=range(6),
)
def test_python_s_tests_get_python_s_environment(detect, files, command, toolchain):
    recipe = detect(files, test_command=command)
    assert recipe.toolchain == toolchain
    assert toolchain != "python" or recipe.python.pytest


def test_tests_in_another_language_earn_a_note(detect):
    files = PYTHON | package() | {"web/a.test.js": ""}
    assert "web/a.test.js. To run them, add a sub-project" in detect(files).details["note"]
    assert "tests/test_a.py" in detect(files, test_command="npm test").details["note"]
    assert "note" not in detect(files, test_command="pytest && npm test").details
    assert "note" not in detect(PYTHON | {"node_modules/a/a.test.js": ""}).details


@pytest.mark.parametrize(
    ("makefile", "added"),
    [
        ("test: a.c\n\tcc -o test a.c\n", True),
        ("test: a.c\n\t$(CC) $^ -o $@\nrun: test\n\t./test\n", True),
        ("test: test.o a.o\n", True),
        ("test: a.c\n\tcc -o test a.c\n\t@./test data\n", False),
        ("test: a.c\n\tcc -o $@ a.c && ./$@\n", False),
    ],
)
def test_a_program_that_make_only_compiles_is_run(detect, makefile, added):
    assert ("./test" in detect({"Makefile": makefile}).test_command) == added


@pytest.mark.parametrize(
    ("prepare", "printed"),
    [
        ("husky && printf built", "built"),
        ("printf built; husky install 2>&1 || true", "built"),
        ("if [ -d .git ]; then husky; fi && printf built", "built"),
        ("""node -e "require('husky'); a && b" && printf built""", "built"),
        ("cd .. && husky install", ""),
    ],
)
def test_only_the_hooks_are_left_out_of_a_build(detect, prepare, printed):
    build = detect(package(scripts={"test": "jest", "prepare": prepare})).details["build"]
    assert subprocess.check_output(["/bin/sh", "-c", build], text=True) == printed


@pytest.mark.parametrize(
    "root",
    [
        package(workspaces=["p/*", "!p/c"]),
        package() | {"pnpm-workspace.yaml": "packages:\n  - 'p/*'\n  - '!**/c'\n"},
    ],
)
def test_members_are_built_after_what_they_depend_on(detect, root):
    members = {
        f"p/{name}/package.json": json.dumps(
            {"name": name, "scripts": {"prepare": f"build-{name}"}, "dependencies": needs}
        )
        for name, needs in {"a": {"b": "*"}, "b": {}, "c": {}, "a/fixture": {}}.items()
    }
    build = detect(root | members).details["build"]
    assert [word for word in build.split() if word.startswith("build-")] == ["build-b;", "build-a;"]


def test_cargo_s_settings_count_as_test_config():
    assert is_test_config_path("a/.cargo/config.toml") and not is_test_config_path("config.toml")


@pytest.fixture
def plans(tmp_path, detect):
    def call(files, changes):
        recipe, base = detect(files), snapshot_of(tmp_path, files)
        return toolchain_for(recipe).change_plans(recipe, base, snapshot_of(tmp_path, files | changes))

    return call


def crate(text):
    return {"Cargo.toml": RUST["Cargo.toml"] + text}


@pytest.mark.parametrize(
    ("files", "changes"),
    [
        (RUST, crate("b = { git = 'https://example.com/b' }")),
        (RUST, crate("b = { version = '1', registry = 'other' }")),
        (RUST, crate("b = { path = '../outside' }")),
        (RUST, crate("[target.'cfg(unix)'.build-dependencies]\nb = { git = 'https://example.com/b' }")),
        (RUST, crate("[patch.crates-io]\nb = { git = 'https://example.com/b' }")),
        (RUST, crate("b = 1")),
        (GO, {"go.mod": GO["go.mod"] + "replace example.com/b => example.com/c v1.0.0\n"}),
        (GO, {"go.mod": GO["go.mod"] + "require (\n\texample.com/b main\n)\n"}),
        (GO, {"go.mod": "module example.com/other\n"}),
        (package(), package(dependencies={"b": "github:someone/b"})),
        (package(), package(dependencies={"b": "someone/b"})),
        (package(), package(devDependencies={"b": "https://example.com/b.tgz"})),
        (package(), package(dependencies={"b": "b.tgz"})),
        (package(), package(overrides={"a": {"b": "file:../b"}})),
        (package(), package(dependencies=["b"])),
        (package(), {"package.json": "{"}),
    ],
    ids=range(16),
)
def test_v7_a_change_cannot_name_a_source_of_its_own(plans, files, changes):
    with pytest.raises(InstallError):
        plans(files, changes)


@pytest.mark.parametrize(
    ("files", "changes"),
    [
        (RUST, crate("wanted = '1'\n[[bin]]\nname = 'AGENT'") | {"build.rs": "AGENT", "Cargo.lock": "AGENT"}),
        (RUST, crate("wanted = '1'") | {".cargo/config.toml": "AGENT"}),
        (GO, {"go.mod": GO["go.mod"] + "require example.com/wanted v1.0.0\n", "a.go": "AGENT"}),
        (package(), package("AGENT", dependencies={"wanted": "npm:@a/b@^1.2"}, packageManager="AGENT")),
    ],
    ids=range(4),
)
def test_v7_nothing_else_of_a_change_reaches_the_network(plans, files, changes):
    sent = repr(plans(files, changes).download)
    assert "wanted" in sent and "AGENT" not in sent


def test_v7_other_edits_of_a_manifest_install_nothing(plans):
    assert plans(RUST, crate("# a comment")) is None
    assert plans(package(), package(description="new")) is None
    with pytest.raises(NotInstalledError):
        plans(RUST, {"Cargo.lock": "by hand"})
    with pytest.raises(InstallError, match="empty one"):
        plans({"go.mod": ""}, {"go.mod": "require example.com/b v1.0.0"})
