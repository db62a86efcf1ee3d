"""Small projects for the sandbox's tests."""

from textwrap import dedent

from sandbox import Limits, ProjectSettings, Watch, detect_recipe
from tests.support.repositories import snapshot_of

SECRET = "correct-horse-battery-staple-42"
PASSING = {"test_a.py": "def test_a():\n    pass\n"}


class Project:
    def __init__(self, sandbox, tmp_path, files, *, test="", install="", repository="1", run="1", **more):
        self._tmp_path = tmp_path
        self._files = files
        self.base = self.snapshot({})
        limits = Limits(**{name: more.pop(name) for name in Limits.model_fields if name in more})
        version_tag = more.pop("version_tag", None)
        settings = ProjectSettings(test_command=test, install_command=install, limits=limits, **more)
        recipe = detect_recipe(self.base, settings, version_tag=version_tag)
        self.box = sandbox.project(recipe, self.base, repository=repository, run=run)

    def snapshot(self, changes):
        """The base with these changes. None deletes."""
        files = {path: text for path, text in (self._files | changes).items() if text is not None}
        files = {path: dedent(text) if isinstance(text, str) else text for path, text in files.items()}
        return snapshot_of(self._tmp_path, files)

    def measure(self, changes=None, *, selectors=(), **watch):
        return self.box.measure(self.snapshot(changes) if changes else self.base, Watch(**watch), selectors)

    def installs(self):
        """Whether preparing had to install."""
        progress = []
        self.box.prepare(Watch(on_progress=progress.append))
        return any("Installing" in sentence for sentence in progress)


def outcomes(result):
    return {test: case.outcome.value for test, case in result.cases.items()}
