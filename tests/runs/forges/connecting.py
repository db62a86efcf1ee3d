"""Short ways to reach a repository on a test forge."""

from runs.forges import accounts_from, locate, open_forge
from tests.support.forge_git import push_commit

BRANCH = "forgeai/fix-#1-é"


def connect(url, environment):
    accounts = accounts_from(environment)
    return open_forge(locate(url, accounts, []), accounts, [])


def with_pushed_branch(server, name):
    """The push uses the forge's own remote, so it also proves its address and header."""
    forge = connect(server.create_repository(name, {"a.txt": "a"}, "trunk"), server.environment())
    remote = forge.remote()
    push_commit(remote.url, BRANCH, {"a.txt": "b"}, parent="trunk", authorization=remote.authorization)
    return forge


def publish(forge, **changes):
    return forge.ensure_draft(**{"branch": BRANCH, "base": "trunk", "title": "Fix", "body": "Why", **changes})
