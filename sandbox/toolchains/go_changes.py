"""A change's own Go modules."""

import re
from typing import TYPE_CHECKING

from sandbox.errors import InstallError
from sandbox.scripts import Plan
from sandbox.toolchains.base import ChangePlans, NotInstalledError, Recipe
from sandbox.toolchains.kit import change_plans_from, changed_manifests, refusal, text_of

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_MODULE = r"[a-z0-9][a-z0-9.-]{0,99}(?:/[\w.~+-]{1,100}){0,20}"
_VERSION = r"v\d[\w.+-]{0,100}"
# What a change may write in go.mod. Every other line has to be the base's.
_ALLOWED = {
    "require": re.compile(f"{_MODULE} {_VERSION}", re.ASCII),
    "exclude": re.compile(f"{_MODULE} {_VERSION}", re.ASCII),
    "go": re.compile(r"[\d.]{1,12}", re.ASCII),
    "toolchain": re.compile(r"go[\d.]{1,12}", re.ASCII),
}
_IMPORT = re.compile(rf'^[ \t]*(?:import[ \t]+)?(?:[\w.]+[ \t]+)?"({_MODULE})"', re.MULTILINE | re.ASCII)


def directives(text: str) -> dict[str, list[tuple[str, ...]]]:
    """The entries of a go.mod or go.work by their keyword, with blocks spelled out."""
    found: dict[str, list[tuple[str, ...]]] = {}
    block = ""
    for line in text.split("\n"):
        words = line.partition("//")[0].replace("(", " ( ").split()
        if words == [")"]:
            block = ""
        elif not block and words[1:] == ["("]:
            block = words[0]
        elif words and (block or words[1:]):
            found.setdefault(block or words[0], []).append(tuple(words if block else words[1:]))
    return found


def change_plans(
    recipe: Recipe, base: "Snapshot", tree: "Snapshot", install: Plan, arguments: str
) -> ChangePlans | None:
    changed = changed_manifests(recipe, base, tree)
    base, tree = base.within(recipe.folder), tree.within(recipe.folder)
    if set(changed) - {"go.mod", "go.sum"} or base.files.keys() & {"go.work", "vendor/modules.txt"}:
        raise NotInstalledError("That is done only for a single module with no vendor folder.")
    text = text_of(tree, "go.mod")
    before, after = directives(text_of(base, "go.mod")), directives(text)
    for keyword, entries in after.items():
        for entry in map(" ".join, set(entries).difference(before.get(keyword, ()))):
            if keyword not in _ALLOWED or not _ALLOWED[keyword].fullmatch(entry):
                raise refusal("go.mod", f"`{keyword} {entry}` is new")
    old, new = (set(one.get("require", ())) for one in (before, after))
    if old == new:
        return None
    if new and "go.sum" not in tree.files:
        raise InstallError(
            "A module with dependencies needs a go.sum. Add an empty one, which is then filled."
        )
    modules = {entry[0] for entry in new}
    imports = "".join(f'import _ "{name}"\n' for name in _imports(base, tree, modules))
    files = {"go.mod": text.encode(), "forgeai_imports/imports.go": f"package imports\n{imports}".encode()}
    # The base's code would bring back a module that the change drops.
    packages = "./..." if modules >= {entry[0] for entry in old} else "./forgeai_imports"
    return change_plans_from(
        install,
        "go",
        files,
        download=f"download_for_change {packages}",
        build=f'cp "$FORGEAI_ENV/go.mod" go.mod && GOPROXY=off warm {arguments} && rm -r forgeai_imports',
        locks=("go.mod", "go.sum"),
    )


def _imports(base: "Snapshot", tree: "Snapshot", modules: set[str]) -> list[str]:
    """Go works out which modules are needed from the packages imported, so it has to be told the new ones."""
    sources = (p for p, entry in tree.files.items() if p.endswith(".go") and entry != base.files.get(p))
    heads = (re.split(r"\n(?:func|type|var|const)\b", text_of(tree, path), maxsplit=1)[0] for path in sources)
    names = {name for head in heads for name in _IMPORT.findall(head)}
    own = directives(text_of(tree, "go.mod")).get("module", [("",)])[0][0]

    def provider(name: str) -> str:
        return max((one for one in (own, *modules) if f"{name}/".startswith(f"{one}/")), key=len, default=own)

    return sorted(name for name in names if provider(name) != own)
