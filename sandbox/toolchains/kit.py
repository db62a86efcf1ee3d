"""What the toolchains for Node, Go and Rust share."""

import posixpath
import shlex
from collections.abc import Collection, Mapping, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING

from sandbox.errors import InstallError
from sandbox.scripts import Plan, Step
from sandbox.toolchains.base import ChangePlans, NotInstalledError, Recipe
from sandbox.toolchains.paths import manifests_of

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

LARGEST_MANIFEST = 1024 * 1024
_MOST_CHANGED_FILES = 500


def text_of(snapshot: "Snapshot", path: str) -> str:
    """Empty for a file that is absent, or too large to be a manifest."""
    entry = snapshot.files.get(path)
    content = snapshot.read(path) if entry and entry.size <= LARGEST_MANIFEST else None
    return (content or b"").decode("utf-8-sig", errors="replace")


def guest_files(*names: str) -> dict[str, bytes]:
    folder = files("sandbox.toolchains") / "guest"
    return {name: (folder / name).read_bytes() for name in ("common.sh", *names)}


def guest_step(name: str, language: str, command: str) -> Step:
    """The command can call the functions of `guest/common.sh` and of the language's own script."""
    return Step(name, f'. "$FORGEAI_KIT/common.sh"; . "$FORGEAI_KIT/{language}.sh"\n{command}')


def describe_selection(recipe: Recipe, selectors: Sequence[str]) -> str:
    chosen = recipe.takes_selectors and selectors
    return f"{recipe.test_command} (only {shlex.join(selectors)})" if chosen else recipe.test_command


def changed_manifests(recipe: Recipe, base: "Snapshot", tree: "Snapshot") -> list[str]:
    """As paths from the project's folder."""
    if recipe.install_configured:
        raise NotInstalledError("A configured install command runs only on the base.")
    before, after = (
        manifests_of(one, recipe.manifests, recipe.folder, recipe.toolchain) for one in (base, tree)
    )
    paths = {posixpath.relpath(f"/{path}", f"/{recipe.folder}") for path, _ in before.items() ^ after.items()}
    if any(path.startswith("../") for path in paths):
        raise NotInstalledError("They are listed outside the project's folder.")
    if len(paths) > _MOST_CHANGED_FILES:
        raise InstallError(f"A change can alter at most {_MOST_CHANGED_FILES} manifests.")
    return sorted(paths)


def refusal(path: str, what: str) -> InstallError:
    return InstallError(
        f"{path}: {what[:200]}. A change can only add, remove or move dependencies by name and version from "
        "the usual registry; anything else has to be on the base first."
    )


def change_plans_from(
    install: Plan,
    language: str,
    manifests: Mapping[str, bytes],
    *,
    download: str,
    build: str,
    locks: Collection[str],
) -> ChangePlans:
    """`manifests` are laid over the base's tree in both jobs. `install` lends its files and variables."""
    # Numbered, so that no name from a change decides where a file of the kit lands.
    kit = {**install.files, **{f"manifest-{n}": content for n, content in enumerate(manifests.values())}}
    lay = "\n".join(
        f"lay manifest-{n} {shlex.quote(f'./{path}')} || exit" for n, path in enumerate(manifests)
    )

    def plan(name: str, command: str) -> Plan:
        steps = (guest_step("manifests", language, lay), guest_step(name, language, command))
        return Plan(steps, kit, install.variables, install.values)

    return ChangePlans(
        plan("download", download), plan("install", f"{build} && report_versions"), tuple(locks)
    )
