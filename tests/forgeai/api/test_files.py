import pytest

from runs.audit.actors import COMMAND_LINE
from runs.chat.browsing import answering, places
from runs.core.models import Run
from runs.pipeline import services
from runs.pipeline.stored_edits import save_edits
from sandbox.workspace import FILE_MODE, FileEdit
from tests.support.repositories import Submodule, Symlink, commit_files
from tests.support.runs import make_run

KEY = "-----BEGIN PRIVATE KEY-----\n" + f"{'MIIEvQIBADANBgkq' * 4}\n" * 3 + "-----END PRIVATE KEY-----\n"
ODD_NAMES = ("odd/line\nbreak.txt", "odd/latin\udce9.txt", "odd/cafe\u0301 #?&%.txt", "odd/<b>.txt")
FILES = {
    "src/app.py": "a = 1\r\nb = 2\x0c\r\n",
    "src/deep/application.md": "",
    ".env": "TOKEN=hunter2\n",
    "only/.env": "TOKEN=hunter2\n",
    "internal/plan.txt": "hunter2\n",
    "notes.txt": f"first\n{KEY}last\n",
    "logo.png": b"\x89PNG\0\0\1\2\3",
    "huge.txt": "x" * (places.MAX_FILE_BYTES + 1),
    "long.txt": "line\n" * (places.MAX_LINES + 5),
    "link": Symlink(".env"),
    "vendor": Submodule(),
    **{name: f"odd {number}\n" for number, name in enumerate(ODD_NAMES)},
}


@pytest.fixture
def browse(api_as, repository, local_source):
    commit_files(local_source, FILES, branch="trunk")
    repository.kind, repository.source, repository.hidden_paths = "local", local_source, ["internal/"]
    repository.save()
    client = api_as("owner")
    return lambda **query: client.get(f"/api/v1/repos/{repository.pk}/files", query)


def paths(answer):
    return [entry["path"] for entry in answer.json()["entries"]]


def test_it_lists_and_reads_every_kind_of_entry(browse):
    root = browse()
    assert root.json()["branch"] == "trunk"
    assert paths(root) == "odd src calc.py huge.txt link logo.png long.txt notes.txt vendor".split()  # noqa: SIM905
    assert browse(path="src/./app.py").json()["lines"] == ["a = 1", "b = 2\x0c"]
    assert browse(path="src/deep/application.md").json()["total_lines"] == 0
    unread = {"huge.txt": "too_large", "logo.png": "binary", "link": "symlink", "vendor": "submodule"}
    for path, kind in unread.items():
        place = browse(path=path).json()
        assert (place["kind"], place["lines"]) == (kind, [])
    odd = [browse(path=path).json()["lines"][0] for path in paths(browse(path="odd"))]
    assert sorted(odd) == ["odd 0", "odd 1", "odd 2", "odd 3"]
    assert len(browse(path="long.txt").json()["lines"]) == places.MAX_LINES
    assert len(browse(path="long.txt", first_line=places.MAX_LINES + 1).json()["lines"]) == 5
    assert paths(browse(find="APP")) == ["src/app.py", "src/deep/application.md"]


def test_no_secret_is_listed_or_read(browse):
    for path in (
        ".env",
        "src/../.env",
        ".ENV",
        "only",
        "only/.env",
        "internal",
        "internal/plan.txt",
        "link/x",
    ):
        refused = browse(path=path)
        assert refused.status_code == 422, path
    assert paths(browse(find="env")) == paths(browse(find="plan")) == []
    from_inside_the_key = browse(path="notes.txt", first_line=3)
    assert "MIIE" not in from_inside_the_key.text
    assert from_inside_the_key.json()["lines"][-1] == "last"


def test_bad_input_is_refused(browse):
    for query, words in (
        ({"path": "../x"}, "leads out"),
        ({"path": "a\0"}, "control character"),
        ({"path": "gone.py"}, "no file or folder gone.py on trunk"),
        ({"branch": "--upload-pack=x"}, "branch"),
        ({"branch": "gone"}, "no branch named gone"),
        ({"path": "calc.py", "first_line": 0}, "from 1"),
        ({"path": "calc.py", "first_line": 10**30}, "ends at line 1"),
        ({"find": "\0"}, "printable"),
    ):
        refused = browse(**query)
        assert (refused.status_code, words in refused.json()["detail"]) == (422, True), query


def test_a_runs_tree_has_its_edits_though_one_comes_while_it_is_read(browse, repository, cast):
    commit, store = browse().json()["commit"], services.store_for(repository)
    run = make_run(repository, cast["owner"], base="trunk", base_commit=commit, tree=store.tree_of(commit))

    def edit(text):
        edits = [FileEdit("calc.py", FILE_MODE, text)]
        save_edits(run, edits, store.apply(run.tree, edits))

    edit(b"x = 2\n")
    assert places.browse(run, "calc.py", actor=COMMAND_LINE).lines == ["x = 2"]
    stale = Run.objects.get()
    edit(b"x = 3\n")
    assert answering.tree_of_run(stale, store) == run.tree
