import pytest

from policy import UserError
from runs.forges import accounts_from, locate, open_forge

ACCOUNTS = accounts_from(
    {"FORGEAI_GIT_REMOTES": "https://u:group@lab.example/acme\nhttps://u:own@lab.example/acme/own.git"}
)


@pytest.mark.parametrize(
    ("typed", "source", "token"),
    [
        ("https://lab.example/acme/team/app.git", "https://lab.example/acme/team/app.git", "group"),
        ("lab.example/acme/app/-/tree/main", "https://lab.example/acme/app", "group"),
        ("git@lab.example:acme/own.git", "https://lab.example/acme/own.git", "own"),
        ("https://lab.example/acme/owner.git", "https://lab.example/acme/owner.git", "group"),
    ],
)
def test_an_address_gets_the_credentials_of_the_longest_entry_above_it(typed, source, token):
    forge = open_forge(locate(typed, ACCOUNTS, []), ACCOUNTS, [])
    assert (forge.remote().url, forge.account.token) == (source, token)


@pytest.mark.parametrize(
    "typed",
    [
        "https://other.example/acme/app.git",
        "https://lab.example.other.example/acme/app.git",
        "https://lab.example:8443/acme/app.git",
        "http://lab.example/acme/app.git",
        "https://lab.example/acme-two/app.git",
        "https://lab.example/acme/../other/app.git",
        "https://lab.example/acme/..%2fother/app.git",
        "git@lab.example:other/app.git",
    ],
)
def test_no_other_address_gets_any(typed):
    with pytest.raises(UserError, match=r"not on a configured forge|not the address of a repository"):
        locate(typed, ACCOUNTS, [])
