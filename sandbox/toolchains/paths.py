"""What a file is for, going by its path."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_TEST_FOLDER = re.compile(
    r"(^|/)(tests?|__tests__|__snapshots__|__mocks__|test[_-]?data|(unit|integration|e2e)[_-]?tests?)/"
    # Deeper down, these are as often code that is shipped, like `numpy/testing`.
    r"|^(testing|spec|e2e)/",
    re.IGNORECASE,
)
_TEST_FILE = re.compile(
    r"test_.*\.(py|sh)|.*_test\.(py|go|rb|sh)|tests?\.py|conftest\.py|.*_spec\.rb|.*\.(test|spec)\.[cm]?[jt]sx?",
    re.DOTALL,
)
_TEST_CONFIG = re.compile(
    r"conftest\.py|\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.(ini|toml)|noxfile\.py|\.coveragerc"
    r"|pytest\.py|(site|user)customize\.py|.*\.pth"
    r"|(jest|vitest|karma|playwright)\.(config|conf|setup|workspace)\..*|\.mocharc\..*|package\.json"
    r"|(vite\.config|setupTests)\.[cm]?[jt]sx?|nextest\.toml|\.rspec|(GNUm|[Mm])akefile",
    re.DOTALL,
)
# pytest loads the plugins that such a folder names.
_PLUGIN_FOLDER = re.compile(r"\.(dist|egg)-info/entry_points\.txt$")
# It can name a program that Cargo starts in place of the tests.
_CARGO_CONFIG = re.compile(r"(^|/)\.cargo/config(\.toml)?$")
_MANIFESTS = {
    "python": r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile(\.lock)?|(uv|poetry|pdm)\.lock|uv\.toml"
    r"|[^/]*(requirements|constraints)[^/]*\.(txt|in)",
    "node": r"package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml",
    "go": r"go\.(mod|sum|work|work\.sum)",
    "rust": r"Cargo\.(toml|lock)",
    "other": r"Gemfile(\.lock)?|composer\.(json|lock)|pom\.xml|build\.gradle(\.kts)?",
}
_ANY_MANIFEST = "|".join(_MANIFESTS.values())
_LOCK_FILE = re.compile(
    r".+\.lock(b|file|\.json)?|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.(work\.)?sum"
    r"|pylock(\..+)?\.toml|Package\.resolved"
)
_LARGEST_CONFIG = 512 * 1024
_TEST_TOOL = re.compile(r"test|tox|nox|coverage|jest|mocha|karma|playwright|^(ava|tap|c8|nyc|babel)$")


def is_test_path(path: str) -> bool:
    """Test code or test data."""
    return bool(_TEST_FOLDER.search(path) or _TEST_FILE.fullmatch(_name(path)))


def is_test_config_path(path: str) -> bool:
    """A file that can decide which tests run, or how their results are reported."""
    return bool(
        _TEST_CONFIG.fullmatch(_name(path)) or _PLUGIN_FOLDER.search(path) or _CARGO_CONFIG.search(path)
    )


def is_lock_path(path: str) -> bool:
    """A file of exact versions, which a tool writes."""
    return bool(_LOCK_FILE.fullmatch(_name(path)))


def is_manifest_path(path: str, language: str = "") -> bool:
    """A file that says what to install. With no `language`, every language's count."""
    if language in ("", "python") and re.search(r"(^|/)requirements/.*\.(txt|in)$", path):
        return True
    return bool(re.fullmatch(_MANIFESTS.get(language, "") if language else _ANY_MANIFEST, _name(path)))


def changes_test_config(path: str, old: bytes | None, new: bytes | None) -> bool:
    """In a file with other jobs too, only if its part on tests differs or cannot be told. None is absent."""
    if old == new or not is_test_config_path(path):
        return False
    part = _vite_part if _name(path).startswith("vite.config.") else _TEST_PARTS.get(_name(path))
    if part is None or max(len(old or b""), len(new or b"")) > _LARGEST_CONFIG:
        return True
    try:
        return part((old or b"").decode("utf-8-sig")) != part((new or b"").decode("utf-8-sig"))
    except (ValueError, AttributeError, TypeError, RecursionError, configparser.Error):
        return True


def manifests_of(
    snapshot: "Snapshot", named: Collection[str], folder: str = "", language: str = "", *, deep: bool = True
) -> dict[str, str]:
    """The blob id of each file that says what to install: those named, and by their names those in `folder`.

    With no `language`, every language's count. `deep` looks in the folders below too.
    """
    prefix = re.escape(f"{folder}/" if folder else "")
    lists = "|requirements/.*" if language == "python" or language not in _MANIFESTS else ""
    names = _MANIFESTS.get(language, _ANY_MANIFEST)
    is_manifest = re.compile(
        f"{prefix}(?:{'(?:.*/)?' if deep else ''}(?:{names}){lists})", re.DOTALL
    ).fullmatch
    files, named = snapshot.files, set(named)
    return {path: files[path].blob for path in files if path in named or is_manifest(path)}


def _pyproject_part(text: str) -> object:
    document = tomllib.loads(text)
    tools = document.get("tool", {})
    plugins = [
        document.get("project", {}).get("entry-points", {}).get("pytest11"),
        tools.get("poetry", {}).get("plugins", {}).get("pytest11"),
    ]
    # Even an empty table makes this the file that pytest reads.
    return {name: table for name, table in tools.items() if _TEST_TOOL.search(name)}, plugins


def _ini_part(text: str) -> object:
    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    parser.read_string(text)
    sections = {name: dict(parser[name]) for name in parser.sections()}
    # One section of tox's can take values from any other.
    borrowed = set(re.findall(r"\{\[([^]\n]{1,100})\]", text))
    plugins = sections.get("options.entry_points", {}).get("pytest11")
    return {
        name: found for name, found in sections.items() if _TEST_TOOL.search(name) or name in borrowed
    }, plugins


def _package_part(text: str) -> object:
    document: dict[str, Any] = json.loads(text or "{}")
    scripts = document.get("scripts", {})
    used = [name for name in scripts if "test" in name]
    for name in used:
        words = re.findall(r"[\w:.*-]+", scripts[name])
        called = (found for word in words for found in (word, f"pre{word}", f"post{word}"))
        used += {found for found in called if found in scripts}.difference(used)
        if any("*" in word and ":" in word for word in words):
            used += scripts.keys() - set(used)
    settings = {k: v for k, v in document.items() if _TEST_TOOL.search(k) or k in ("workspaces", "config")}
    return settings, {name: scripts[name] for name in used}


def _vite_part(text: str) -> object:
    """Vitest's settings and all that follows them."""
    return re.split(r"""\btest["']?\s*[:,}]""", text, maxsplit=1)[1:]


def _makefile_part(text: str) -> object:
    """All but comments, and the rules that no test target leads to."""
    blocks: list[str] = []
    for line in text.replace("\\\n", " ").split("\n"):
        if line.startswith("\t") and blocks:
            blocks[-1] += f"\n{line}"
        elif line.strip() and not line.startswith("#"):
            blocks.append(line)
    rules = [(re.match(r"([\w/ -]+):(?![:=])", block), block) for block in blocks]
    targets = [(set(found[1].split()) if found else set(), block) for found, block in rules]
    # A bare `make` runs the first rule.
    reached = set(next((names for names, _ in targets if names), ()))
    reached |= {name for names, _ in targets for name in names if re.search("test|check", name)}
    for _ in range(20):
        kept = [block for names, block in targets if not names or names & reached]
        words = {
            word for block in kept if not block.startswith(".PHONY") for word in re.findall(r"[\w/-]+", block)
        }
        if words <= reached:
            phony = {word for block in kept if block.startswith(".PHONY") for word in block.split()}
            return [block for block in kept if not block.startswith(".PHONY")], phony & reached
        reached |= words
    return blocks


_TEST_PARTS: dict[str, Callable[[str], object]] = {
    "pyproject.toml": _pyproject_part,
    "setup.cfg": _ini_part,
    "tox.ini": _ini_part,
    "package.json": _package_part,
    **dict.fromkeys(("Makefile", "makefile", "GNUmakefile"), _makefile_part),
}


def _name(path: str) -> str:
    return path.rpartition("/")[2]
