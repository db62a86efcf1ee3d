import subprocess
import sys

import pytest
from genai_prices import Usage, calc_price

from policy.errors import UserError
from runs.providers import KEY_VARIABLES, default_model, endpoints_from, open_model, split_model
from tests.support.shared import CHECKOUT


def test_only_configured_providers_are_offered():
    assert endpoints_from({"ANTHROPIC_API_KEY": " ", "OLLAMA_HOST": ""}) == {}
    endpoints = endpoints_from({variable: f"secret-{variable}\n" for variable in KEY_VARIABLES})
    assert {name: (each.protocol, each.api_key) for name, each in endpoints.items()} == {
        "anthropic": ("anthropic", "secret-ANTHROPIC_API_KEY"),
        "openai": ("responses", "secret-OPENAI_API_KEY"),
        "google": ("chat", "secret-GEMINI_API_KEY"),
        "nvidia": ("chat", "secret-NVIDIA_API_KEY"),
    }
    assert "secret" not in repr(endpoints)


def test_google_names_the_variable_that_is_in_use():
    assert endpoints_from({"GOOGLE_API_KEY": "k"})["google"].key_variable == "GOOGLE_API_KEY"


def test_a_compatible_server_needs_no_key_and_has_no_default_model():
    endpoints = endpoints_from({"OPENAI_BASE_URL": "http://127.0.0.1:8000/v1/"})
    assert (endpoints["openai"].protocol, endpoints["openai"].base_url) == (
        "chat",
        "http://127.0.0.1:8000/v1",
    )
    assert default_model(endpoints) is None


def test_anthropics_address_may_end_in_v1():
    environment = {"ANTHROPIC_API_KEY": "k", "ANTHROPIC_BASE_URL": "https://gateway.test/claude/v1/"}
    assert endpoints_from(environment)["anthropic"].base_url == "https://gateway.test/claude"


def test_openais_own_host_gets_its_own_name_for_the_output_limit():
    endpoint = endpoints_from({"OPENAI_BASE_URL": "https://api.openai.com/v1"})["openai"]
    assert endpoint.output_limit_field == "max_completion_tokens"


@pytest.mark.parametrize("variable", ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"])
@pytest.mark.parametrize(
    "url",
    [
        "localhost:80",
        "ftp://h",
        "http://",
        "http://h:x",
        "http://[",
        "https://u:hunter2@h",
        "http://h?k=hunter2",
    ],
)
def test_a_bad_url_names_its_variable_and_is_not_repeated(variable, url):
    with pytest.raises(UserError, match=variable) as raised:
        endpoints_from({variable: url})
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("key", ["hunter2\nx", "hunter2 x", "hunter2\u200b"])
def test_a_key_that_cannot_be_a_header_is_refused(key):
    with pytest.raises(UserError, match="NVIDIA_API_KEY") as raised:
        endpoints_from({"NVIDIA_API_KEY": key})
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("variable", ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"])
def test_each_default_model_has_a_price(variable):
    provider, model = split_model(default_model(endpoints_from({variable: "k"})))
    assert calc_price(Usage(input_tokens=1000), model, provider_id=provider).total_price > 0


def test_a_models_name_may_hold_colons_and_slashes():
    assert split_model(" openai:org/qwen3:8b ") == ("openai", "org/qwen3:8b")


@pytest.mark.parametrize(
    ("spec", "remedy"),
    [
        ("gpt-6", "provider:model"),
        ("openai:", "provider:model"),
        ("openai:a b", "provider:model"),
        ("anthropic:x", "ANTHROPIC_API_KEY"),
        ("google:x", "GEMINI_API_KEY"),
        ("ollama:x", "OLLAMA_HOST"),
        (
            "acme:x",
            "anthropic, azure, bedrock, google, nvidia, ollama, openai, vertex.*FORGEAI_PROVIDER_ACME_URL",
        ),
    ],
)
def test_a_model_that_cannot_be_opened_gives_the_remedy(spec, remedy):
    with pytest.raises(UserError, match=remedy):
        open_model(spec, {})


def test_sdks_load_only_when_a_worker_asks_for_them():
    program = """
import sys, runs.forges, runs.providers as providers
def loaded(): print(sorted({"anthropic", "openai", "github", "httpx2", "requests"} & set(sys.modules)))
endpoints = providers.endpoints_from({"ANTHROPIC_API_KEY": "k"})
providers.open_model("anthropic:x", endpoints)
loaded()
providers.preload_sdks(endpoints)
loaded()
"""
    output = subprocess.check_output([sys.executable, "-c", program], cwd=CHECKOUT, text=True)
    assert output.splitlines() == ["[]", "['anthropic', 'httpx2']"]
