"""Go modules, and `go test` in particular."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sandbox.scripts import BUILD, TEST, Plan, Step
from sandbox.settings import ImageNeed, ProjectSettings
from sandbox.toolchains import go_changes
from sandbox.toolchains.base import ChangePlans, Recipe
from sandbox.toolchains.calls import Call, escape_pattern, plain_call, split_options
from sandbox.toolchains.kit import describe_selection, guest_files, guest_step, text_of
from sandbox.toolchains.shell import recipe_for

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_VARIABLES = {
    "GOMODCACHE": "$FORGEAI_ENV/go-modules",
    "GOPATH": "$HOME/go",
    "GOTOOLCHAIN": "local",
    "PATH": "$HOME/go/bin:$PATH",
}
_INSTALLING = _VARIABLES | {"GOCACHE": "$FORGEAI_ENV/go-cache", "GOFLAGS": "-modcacherw"}
# The flag reaches a `go test` inside a Makefile too, which would otherwise repeat an old result.
_TESTING = _VARIABLES | {"GOCACHE": "$FORGEAI_WORK/go-cache", "GOFLAGS": "-count=1", "GOPROXY": "off"}
_PACKAGE = re.compile(r"\.|\./.*|[\w./-]+/\.\.\.")
_PATH_OPTIONS = ("-coverpkg", "-coverprofile", "-o", "-outputdir", "-run", "-skip", "-bench", "-exec")


class GoToolchain:
    def detect(
        self, base: "Snapshot", project: ProjectSettings, version_tag: tuple[str, int] | None
    ) -> Recipe | None:
        manifest = next((name for name in ("go.work", "go.mod") if name in base.files), "")
        if not manifest and not project.test_command:
            return None
        text = text_of(base, manifest)
        version = re.search(r"^go[ \t]+(\d{1,3}\.\d{1,3}(?:\.\d{1,3})?)", text, re.MULTILINE)
        command = project.test_command or f"go test {_all_packages(text)}"
        return recipe_for(
            "go",
            base,
            project,
            test=command,
            install="go mod download",
            report="go" if _as_go_test(command) else "exit_code",
            image=ImageNeed(language="go", versions=f">={version[1]}" if version else "", asked_in=manifest),
        )

    def install_plan(self, recipe: Recipe, *, network: bool) -> Plan:
        install = recipe.install_command if recipe.install_configured else "download"
        steps = (
            Step("create", 'mkdir -p "$GOMODCACHE" "$GOCACHE"'),
            guest_step("install", "go", install),
            guest_step("warm", "go", f"warm {_build_arguments(recipe)}"),
        )
        return Plan(steps, guest_files("go.sh"), _INSTALLING | ({} if network else {"GOPROXY": "off"}))

    def test_plan(self, recipe: Recipe, selectors: Sequence[str]) -> Plan:
        steps = [guest_step("prepare", "go", 'copy_once "$FORGEAI_ENV/go-cache" "$GOCACHE"')]
        if call := _as_go_test(recipe.test_command):
            # Tests are left out, so that what fails to compile later is test code.
            build = guest_step(BUILD, "go", _build_command(call))
            runs = "\n".join(f"run env {command}" for command in _commands(call, selectors))
            test = guest_step(TEST, "go", f'begin_report\n{runs}\nexit "${{failed:-0}}"')
            # An admin's build command may generate what the packages need.
            steps += [test] if recipe.build_command else [build, test]
        else:
            steps.append(Step(TEST, recipe.test_command))
        return Plan(tuple(steps), guest_files("go.sh"), _TESTING)

    def describe_test(self, recipe: Recipe, selectors: Sequence[str]) -> str:
        return describe_selection(recipe, selectors)

    def change_plans(self, recipe: Recipe, base: "Snapshot", tree: "Snapshot") -> ChangePlans | None:
        install = self.install_plan(recipe, network=True)
        return go_changes.change_plans(recipe, base, tree, install, _build_arguments(recipe))


def _as_go_test(command: str) -> Call | None:
    call = plain_call(command)
    return call if call and call.starts_with("go", "test") else None


def _all_packages(manifest: str) -> str:
    """In a workspace, `./...` does not reach the modules."""
    used = [words[0] for words in go_changes.directives(manifest).get("use", ())]
    folders = [posixpath.normpath(name.strip('"')) for name in used] or ["."]
    return shlex.join("./..." if name == "." else f"./{name}/..." for name in folders)


def _packages(call: Call) -> list[str]:
    _, words = split_options(call.words[2:], valued=_PATH_OPTIONS)
    return [word for word in words if _PACKAGE.fullmatch(word)]


def _build_arguments(recipe: Recipe) -> str:
    if not (call := _as_go_test(recipe.test_command)):
        return "./..."
    return " ".join((*_build_options(call), *_packages(call)))


def _build_options(call: Call) -> list[str]:
    return split_options(call.words, flags=("-race", "-trimpath"), valued=("-tags", "--tags", "-mod"))[0]


def _build_command(call: Call) -> str:
    """`go build` refuses a package that holds only tests."""
    options = _build_options(call)
    with_code = "'{{if or .GoFiles .CgoFiles}}{{.ImportPath}}{{end}}'"
    listing = call.text("go list -e -f", with_code, *options, *_packages(call))
    build = call.text("go build -o /dev/null", *options, "$packages")
    return f'packages=$({listing}) || exit\n[ -z "$packages" ] || {build}'


def _commands(call: Call, selectors: Sequence[str]) -> list[str]:
    start = ("go", "test", "-json", "-count=1")
    if not selectors:
        return [call.text(*start, *call.words[2:])]
    packages = _packages(call)
    options = [word for word in call.words[2:] if word not in packages]
    commands = []
    for selector in dict.fromkeys(selectors):
        path, _, name = selector.partition("::")
        if re.match(r"(Test|Example|Fuzz)\w*(/|$)", selector):
            path, name = "", selector
        is_file = path.endswith(".go")
        folder = posixpath.normpath(f"./{posixpath.dirname(path) if is_file else path}")
        below = "" if is_file or name or folder.endswith("...") else "/..."
        chosen = [shlex.quote(f"./{folder}{below}".replace("././", "./"))] if path else packages
        if name:
            pattern = "/".join(f"^{escape_pattern(part)}$" for part in name.split("/"))
            chosen = [*chosen, shlex.quote(f"-run={pattern}")]
        elif path.endswith("_test.go"):
            chosen = [*chosen, f'"-run=$(tests_in {shlex.quote(f"./{path}")})"']
        commands.append(call.text(*start, *options, *chosen))
    return commands
