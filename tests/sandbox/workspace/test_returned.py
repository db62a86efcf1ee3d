from policy import Policy
from sandbox.workspace import FileEdit
from sandbox.workspace.returned import take_back
from tests.support.repositories import Submodule, Symlink, store_of

FILES = {
    "a.py": "a",
    "old": "x",
    "link": Symlink("a.py"),
    "vendor": Submodule(),
    "CODEOWNERS": "*",
    "t.pem": "k",
}


def written(path, mode="100644"):
    return FileEdit(path, mode, b"new")


def test_only_what_the_policy_allows_comes_back(tmp_path):
    store, tree = store_of(tmp_path, FILES)
    good = [FileEdit("old", "100644", None), written("old/new.txt"), written("a.py", "100755")]
    bad = [
        *map(written, (".env", "t.pem", ".github/workflows/x.yml", "../x", "/x", ".git/config", "a\0b")),
        *map(written, ("link", "link/x", "vendor/x", "a.py/x")),
        written("new-link", "120000"),
        FileEdit("CODEOWNERS", "100644", None),
    ]

    returned = take_back(store, tree, Policy(frozenset({"t.pem"})), [*reversed(good), *bad])

    assert set(returned.accepted) == set(good)
    assert len(returned.refused) == len(bad)
    assert [change.path for change in store.changes(tree, returned.tree)] == ["a.py", "old", "old/new.txt"]
