"""What a file is for, going by its path."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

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
    r"|nextest\.toml|\.rspec|(GNUm|[Mm])akefile",
    re.DOTALL,
)
# pytest loads the plugins that such a folder names.
_PLUGIN_FOLDER = re.compile(r"\.(dist|egg)-info/entry_points\.txt$")
_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile(\.lock)?|(uv|poetry|pdm)\.lock"
    r"|.*(requirements|constraints).*\.(txt|in)"
    r"|package(-lock)?\.json|yarn\.lock|pnpm-lock\.yaml|go\.(mod|sum)|Cargo\.(toml|lock)"
    r"|Gemfile(\.lock)?|composer\.(json|lock)|pom\.xml|build\.gradle(\.kts)?"
)


def is_test_path(path: str) -> bool:
    """Test code or test data."""
    return bool(_TEST_FOLDER.search(path) or _TEST_FILE.fullmatch(_name(path)))


def is_test_config_path(path: str) -> bool:
    """A file that can decide which tests run, or how their results are reported."""
    return bool(_TEST_CONFIG.fullmatch(_name(path)) or _PLUGIN_FOLDER.search(path))


def manifests_of(snapshot: "Snapshot", named: Collection[str]) -> dict[str, str]:
    """The blob id of each file that says what to install."""
    return {
        path: entry.blob
        for path, entry in snapshot.files.items()
        if path in named or path.startswith("requirements/") or _MANIFEST.fullmatch(_name(path))
    }


def _name(path: str) -> str:
    return path.rpartition("/")[2]
