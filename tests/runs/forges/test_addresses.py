import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policy.errors import UserError
from runs.forges import ForgeAccount, Location, locate, open_forge

GITHUB = ForgeAccount("github", "https://github.com", "github-token")
FORGEJO = ForgeAccount("forgejo", "https://code.test:3000/git", "forgejo-token")
ACCOUNTS = (GITHUB, FORGEJO)


@pytest.mark.parametrize(
    "source",
    [
        " https://github.com/acme/web.js/ \n",
        "https://github.com/acme/web.js.git",
        "HTTPS://GitHub.com:443/acme/web.js/tree/main/src",
        "https://github.com/acme/web.js?tab=readme#usage",
        "https://github.com/acme/web.js/pull/12",
        "github.com/acme/web.js",
        "git@github.com:acme/web.js.git",
        "ssh://git@github.com:22/acme/web.js.git",
    ],
)
def test_what_people_paste_gives_one_location(source):
    assert locate(source, ACCOUNTS, []) == Location("github", "https://github.com/acme/web.js", "acme/web.js")


@pytest.mark.parametrize(
    "source", ["https://code.test:3000/git/a/b/src/branch/main", "git@code.test:a/b.git"]
)
def test_a_forge_under_a_sub_path_is_found(source):
    assert locate(source, ACCOUNTS, []) == Location("forgejo", "https://code.test:3000/git/a/b", "a/b")


def test_two_forges_on_one_host_each_get_their_own_token():
    accounts = (ForgeAccount("github", "https://code.test:3000", "github-token"), FORGEJO)
    assert locate("https://code.test:3000/git/a/b", accounts, []).kind == "forgejo"
    assert locate("https://code.test:3000/a/b", accounts, []).kind == "github"
    with pytest.raises(UserError, match="web address"):
        locate("git@code.test:a/b", accounts, [])


@pytest.mark.parametrize(
    "source",
    [
        "http://github.com/a/b",
        "https://github.com:8443/a/b",
        "https://github.com.evil.test/a/b",
        "https://github.community/a/b",
        "https://evil.test/github.com/a/b",
        "https://evil.test\\github.com/a/b",
        "https://gıthub.com/a/b",
        "https://code.test/git/a/b",
        "https://code.test:3000/a/b",
        "https://code.test:3000/gitlab/a/b",
        "https://code.test:3000/git/a/b/src/../../../../c/d",
        "git@evil.test:a/b",
        "ext::sh -c id",
        "--upload-pack=id",
        "relative/path",
    ],
)
def test_an_address_off_the_configured_forges_is_refused(source):
    with pytest.raises(UserError, match=r"not on a configured forge.*FORGEAI_FORGEJO_URL"):
        locate(source, ACCOUNTS, [])


@pytest.mark.parametrize("path", ["", "a", "a/b/c", "a/.git", "a/b%2Fc", "a//b", "a/" + "b" * 101])
def test_an_address_of_no_repository_is_refused(path):
    with pytest.raises(UserError, match=r"Give it as https://github\.com/OWNER/NAME"):
        locate(f"https://github.com/{path}", ACCOUNTS, [])


@pytest.mark.parametrize(
    "source",
    [
        "https://user:hunter2@github.com/a/b",
        "https://hunter2@github.com/a/b",
        "https://user:hunter2/x@github.com/a/b",
        "https://github.com@hunter2.test/a/b",
        "ssh://git:hunter2@github.com/a/b",
        "hunter2@github.com/a/b",
    ],
)
def test_p3_credentials_are_refused_and_not_repeated(source):
    with pytest.raises(UserError, match="without them") as raised:
        locate(source, ACCOUNTS, [])
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "source", ["", " ", "/a\0b", "https://github.com/a\n/b", "/" + "a" * 2000, "/\ud800"], ids=len
)
def test_text_that_is_no_address_is_refused(source, tmp_path):
    with pytest.raises(UserError, match="on one line"):
        locate(source, ACCOUNTS, [tmp_path])


def test_a_forge_that_is_no_longer_configured_is_not_opened():
    location = locate("https://code.test:3000/git/a/b", ACCOUNTS, [])
    with pytest.raises(UserError, match="not on a configured forge"):
        open_forge(location, [GITHUB], [])
    with pytest.raises(UserError, match="Connect it again"):
        open_forge(location, [ForgeAccount("github", FORGEJO.url, "another-token")], [])


STARTS = [
    "https://github.com/",
    "https://github.com",
    "git@github.com:",
    "https://code.test:3000/git/",
    "http://",
]
PIECES = ["a", "a/b", "/", "..", ".", ".git", "@", ":", "?", "#", "\\", "%2e", "[", "tree", "evil.test", " "]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES), max_size=6))
def test_whatever_is_accepted_is_a_plain_name_on_a_configured_forge(start, pieces):
    try:
        location = locate(start + "".join(pieces), ACCOUNTS, [])
    except UserError:
        return
    assert location.source in [f"{account.url}/{location.name}" for account in ACCOUNTS]
    assert re.fullmatch(r"[\w.-]+/[\w.-]+", location.name)
    assert not {".", ".."} & set(location.name.split("/"))
    assert locate(location.source, ACCOUNTS, []) == location
