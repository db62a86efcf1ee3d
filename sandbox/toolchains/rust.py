"""Rust crates and workspaces, and `cargo test` in particular."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sandbox.scripts import BUILD, TEST, Plan, Step
from sandbox.settings import ImageNeed, ProjectSettings
from sandbox.toolchains import rust_changes
from sandbox.toolchains.base import ChangePlans, Recipe
from sandbox.toolchains.calls import Call, plain_call, split_options
from sandbox.toolchains.kit import describe_selection, guest_files, guest_step, text_of
from sandbox.toolchains.rust_changes import read_toml, value_at
from sandbox.toolchains.shell import recipe_for

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_VARIABLES = {
    "CARGO_HOME": "$FORGEAI_ENV/cargo",
    "CARGO_TARGET_DIR": "$FORGEAI_WORK/target",
    # The build folder lives in memory, and these two would make it several times as large.
    "CARGO_INCREMENTAL": "0",
    "CARGO_PROFILE_DEV_DEBUG": "0",
    # The report is read from what Cargo prints, whatever the repository's settings say.
    "CARGO_TERM_COLOR": "never",
    "CARGO_TERM_QUIET": "false",
    "CARGO_TERM_VERBOSE": "false",
    # rustup would try to download the very release that rust-toolchain.toml names.
    "RUSTUP_TOOLCHAIN": "$(cd / && rustup default 2>/dev/null | cut -d ' ' -f 1)",
    "PATH": "$FORGEAI_ENV/cargo/bin:$PATH",
}
_OFFLINE = {"CARGO_NET_OFFLINE": "true"}
_BUILD_FLAGS = (
    *("--workspace", "--all", "--all-features", "--no-default-features", "--release", "-r"),
    *("--locked", "--frozen", "--offline", "--ignore-rust-version"),
)
_BUILD_VALUED = (
    *("--features", "-F", "--package", "-p", "--exclude", "--manifest-path", "--profile", "--target"),
    *("--jobs", "-j", "--config", "-Z"),
)
_TARGET_FLAGS = ("--lib", "--bins", "--tests", "--examples", "--benches", "--all-targets", "--doc")
_TARGET_VALUED = ("--bin", "--test", "--example", "--bench")
_OUTPUT_FLAGS = ("-q", "--quiet", "-v", "-vv", "--verbose", "--no-fail-fast")
_OUTPUT_VALUED = ("--color", "--format", "--message-format")
_RELEASE = r"\d{1,3}\.\d{1,3}(?:\.\d{1,3})?"


@dataclass(frozen=True)
class _CargoTest:
    call: Call
    build_options: str
    targets: tuple[str, ...]
    # Filters, and the options for the test programs.
    rest: str


class RustToolchain:
    def detect(
        self, base: "Snapshot", project: ProjectSettings, version_tag: tuple[str, int] | None
    ) -> Recipe | None:
        if "Cargo.toml" not in base.files and not project.test_command:
            return None
        members = " --workspace" if "workspace" in read_toml(base, "Cargo.toml") else ""
        command = project.test_command or f"cargo test{members} --no-fail-fast"
        return recipe_for(
            "rust",
            base,
            project,
            test=command,
            install="cargo fetch",
            report="cargo" if _as_cargo_test(command) else "exit_code",
            image=_image_need(base),
        )

    def install_plan(self, recipe: Recipe, *, network: bool) -> Plan:
        fetch = "[ ! -f Cargo.toml ] || cargo fetch"
        steps = (
            guest_step("create", "rust", "create"),
            Step("install", recipe.install_command if recipe.install_configured else fetch),
            guest_step("warm", "rust", f"warm {_compile_command(recipe)}"),
        )
        return Plan(steps, guest_files("rust.sh"), _VARIABLES | ({} if network else _OFFLINE))

    def test_plan(self, recipe: Recipe, selectors: Sequence[str]) -> Plan:
        steps = [guest_step("prepare", "rust", "prepare")]
        if test := _as_cargo_test(recipe.test_command):
            cargo = test.call.text('cargo "$verb"', test.build_options, '"$@"')
            functions = (
                f"cargo_with() {{ verb=$1; shift; {cargo}; }}\n"
                'cargo_test() { cargo_with test --no-fail-fast "$@"; }\n'
            )
            build = f"build {' '.join(word for word in test.targets if word != '--doc')}"
            run = f'begin_report\n{_runs(test, selectors)}\nexit "${{failed:-0}}"'
            if recipe.build_command:
                # The admin's build command comes first, and may generate what the crates need.
                run = f"{build}\n{run}"
            else:
                steps.append(guest_step(BUILD, "rust", functions + build))
            steps.append(guest_step(TEST, "rust", functions + run))
        else:
            link = '[ -e target ] || { mkdir -p "$CARGO_TARGET_DIR" && ln -s "$CARGO_TARGET_DIR" target; }'
            steps.append(Step(TEST, f"{link}\n{recipe.test_command}"))
        return Plan(tuple(steps), guest_files("rust.sh"), _VARIABLES | _OFFLINE)

    def describe_test(self, recipe: Recipe, selectors: Sequence[str]) -> str:
        return describe_selection(recipe, selectors)

    def change_plans(self, recipe: Recipe, base: "Snapshot", tree: "Snapshot") -> ChangePlans | None:
        install = self.install_plan(recipe, network=True)
        return rust_changes.change_plans(recipe, base, tree, install, _compile_command(recipe))


def _image_need(base: "Snapshot") -> ImageNeed:
    for name in ("rust-toolchain", "rust-toolchain.toml"):
        channel = str(value_at(read_toml(base, name), "toolchain", "channel") or text_of(base, name)).strip()
        if channel.startswith("nightly"):
            return ImageNeed(language="rust", versions="nightly", asked_in=name)
        if release := re.match(_RELEASE, channel):
            return ImageNeed(language="rust", versions=f"=={release[0]}", asked_in=name)
    manifest = read_toml(base, "Cargo.toml")
    for place in (("package",), ("workspace", "package")):
        if release := re.fullmatch(_RELEASE, str(value_at(manifest, *place, "rust-version"))):
            return ImageNeed(language="rust", versions=f">={release[0]}", asked_in="Cargo.toml")
    return ImageNeed(language="rust")


def _as_cargo_test(command: str) -> _CargoTest | None:
    call = plain_call(command)
    if not call or not call.starts_with("cargo", "test"):
        return None
    _, words = split_options(call.words[2:], flags=_OUTPUT_FLAGS, valued=_OUTPUT_VALUED)
    end = words.index("--") if "--" in words else len(words)
    options, others = split_options(words[:end], flags=_BUILD_FLAGS, valued=_BUILD_VALUED)
    targets, filters = split_options(others, flags=_TARGET_FLAGS, valued=_TARGET_VALUED)
    if any(word.startswith("-") for word in filters):
        return None
    return _CargoTest(call, " ".join(options), tuple(targets), " ".join(("--", *filters, *words[end + 1 :])))


def _compile_command(recipe: Recipe) -> str:
    test = _as_cargo_test(recipe.test_command)
    return (
        f"env {test.call.text('cargo test --no-run', test.build_options)}" if test else "cargo test --no-run"
    )


def _runs(test: _CargoTest, selectors: Sequence[str]) -> str:
    if not selectors:
        return f"run {' '.join(test.targets)} {test.rest}" if test.targets else f"run_all {test.rest}"
    runs = []
    for selector in dict.fromkeys(selectors):
        path, _, name = selector.removeprefix("./").partition("::")
        if not path.endswith(".rs") and "/" not in path and (name or path not in ("src", "tests")):
            path, name = "", selector
        # A test program would read a leading dash as an option.
        name = name.lstrip("-")
        if item := re.fullmatch(r"(.*?) ?\(doc\)(?: #\d+)?", name):
            runs.append(f"run --doc {test.rest} {shlex.quote(item[1].partition('<')[0] or path)}")
        elif not path:
            runs.append(f"run_all {test.rest} {shlex.quote(name)}")
        else:
            module = posixpath.basename(path.removesuffix("/mod.rs").removesuffix(".rs").rstrip("/"))
            where = shlex.join((path.rstrip("/"), name or f"{module.lstrip('-')}::"))
            runs.append(f"run_path {where} {test.rest} {f'--exact {shlex.quote(name)}' if name else ''}")
    return "\n".join(runs)
