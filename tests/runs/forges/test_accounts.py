import pytest

from policy.errors import UserError
from runs.forges import accounts_from


@pytest.mark.parametrize(
    ("given", "url", "api_url"),
    [
        ("", "https://github.com", "https://api.github.com"),
        ("https://api.github.com/", "https://github.com", "https://api.github.com"),
        ("HTTPS://Git.Example.test:443/", "https://git.example.test", "https://git.example.test/api/v3"),
        ("http://[::1]:8080/api/v3/", "http://[::1]:8080", "http://[::1]:8080/api/v3"),
    ],
)
def test_githubs_address_is_taken_in_its_usual_forms(given, url, api_url):
    [account] = accounts_from({"FORGEAI_GITHUB_TOKEN": " hunter2\n", "FORGEAI_GITHUB_URL": given})
    assert (account.kind, account.url, account.api_url, account.token) == ("github", url, api_url, "hunter2")
    assert "hunter2" not in repr(account)


def test_forgejo_may_live_under_a_sub_path():
    [account] = accounts_from(
        {"FORGEAI_FORGEJO_TOKEN": "t", "FORGEAI_FORGEJO_URL": "https://h.test/git/api/v1"}
    )
    assert (account.url, account.api_url) == ("https://h.test/git", "https://h.test/git/api/v1")


def test_empty_variables_configure_nothing():
    assert accounts_from({"FORGEAI_GITHUB_URL": "https://github.com", "FORGEAI_FORGEJO_TOKEN": ""}) == ()


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"FORGEJO_URL": "https://h.test"}, "FORGEJO_TOKEN"),
        ({"FORGEJO_TOKEN": "hunter2"}, "FORGEJO_URL"),
        ({"GITHUB_URL": "https://h.test"}, "GITHUB_TOKEN"),
        ({"GITHUB_TOKEN": "hunter2\nX: y"}, "GITHUB_TOKEN"),
        ({"GITHUB_TOKEN": "t", "GITHUB_URL": "http://github.com"}, "GITHUB_URL"),
        ({"GITHUB_TOKEN": "t", "GITHUB_URL": "h.test"}, "GITHUB_URL"),
        ({"GITHUB_TOKEN": "t", "GITHUB_URL": "https://u:hunter2@h.test"}, "GITHUB_URL"),
        ({"FORGEJO_TOKEN": "t", "FORGEJO_URL": "https://h.test?token=hunter2"}, "FORGEJO_URL"),
        ({"FORGEJO_TOKEN": "t", "FORGEJO_URL": "https://h.test:port"}, "FORGEJO_URL"),
        ({"FORGEJO_TOKEN": "t", "FORGEJO_URL": "https://github.com"}, "FORGEJO_URL"),
    ],
)
def test_a_bad_value_names_its_variable_and_is_not_repeated(variables, named):
    with pytest.raises(UserError, match=f"^FORGEAI_{named}") as raised:
        accounts_from({f"FORGEAI_{name}": value for name, value in variables.items()})
    assert "hunter2" not in str(raised.value)
