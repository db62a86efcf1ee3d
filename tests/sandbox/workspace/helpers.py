from sandbox.workspace import FILE_MODE, FileEdit


def propose(store, base, content=b"changed\n"):
    """A commit on top of `base`, as a run would make it."""
    tree = store.apply(store.tree_of(base), [FileEdit("new/file.txt", FILE_MODE, content)])
    return store.commit(tree, base, "Change", name="ForgeAI", email="bot@forge.test", timestamp=1700000000)


def content_of(workspace, path):
    return workspace.store.read_blob(workspace.store.entries(workspace.tree)[path].blob)
