"""Which runner a Python project's tests are for, and which commands we can read test by test."""

import posixpath
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

_RUNNER = re.compile(
    r"(?P<variables>(?:\w+=[^\s'\"]* +)*)"
    # The environment is active already, and these would try to write to it.
    r"(?:(?:uv|poetry) +run +(?:--(?:frozen|locked|no-sync) +)*)?"
    r"(?:pytest|py\.test|(?P<python>python[\d.]*(?: +-(?:[BbuO]+|[WX] ?[\w:=.,]+))*)"
    r" +-m +(?P<module>pytest|unittest))"
    r"(?P<arguments>(?: .*)?)"
)
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.""")
_FOR_PYTEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")
_FOR_UNITTEST = re.compile(r"(^|/)test\w*\.py$")
_MOST_READ = 5


def as_runner(command: str) -> re.Match[str] | None:
    """Only one plain call of pytest or unittest: in a longer script, its exit code is not the script's."""
    return None if re.search(r"[;&|<>`()\n]", _QUOTED.sub("", command)) else _RUNNER.fullmatch(command)


class SuiteFiles:
    def __init__(self, project: "Snapshot") -> None:
        self._project = project
        self._for_pytest = [path for path in project.files if _FOR_PYTEST.search(path)]
        self._for_unittest = [path for path in project.files if _FOR_UNITTEST.search(path)]

    @property
    def found(self) -> bool:
        return bool(self._for_pytest) or self.hidden_from_pytest

    @property
    def hidden_from_pytest(self) -> bool:
        """Files such as tests.py, which only unittest's own pattern finds."""
        others = sorted(set(self._for_unittest).difference(self._for_pytest))
        return any(re.search(r"TestCase\b(?s:.*?)def test", self._text(path)) for path in others[:_MOST_READ])

    @property
    def for_django(self) -> bool:
        return "manage.py" in self._project.files and "django" in self._text("manage.py")

    def unittest_start(self) -> str:
        """The folder that `unittest discover` must start in, if the tests look as though it can run them."""
        paths = self._for_unittest
        if not paths or not set(self._for_pytest) <= set(paths):
            return ""
        folders = {posixpath.dirname(path) for path in paths}
        loose = {
            folder for folder in folders if folder and f"{folder}/__init__.py" not in self._project.files
        }
        if loose and (
            len(loose) > 1 or not all(f"{folder}/".startswith(f"{min(loose)}/") for folder in folders)
        ):
            return ""
        texts = [self._text(path) for path in paths[:_MOST_READ]]
        plain = not any(re.search(r"(?m)\bpytest\b|^(async )?def test", text) for text in texts)
        return min(loose, default=".") if plain and any("unittest" in text for text in texts) else ""

    def _text(self, path: str) -> str:
        small = self._project.files[path].size < 1024 * 1024
        return (self._project.read(path) or b"")[:50_000].decode(errors="replace") if small else ""
