import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

from forgeai.config import WORKER_ONLY_VARIABLES, load_config
from forgeai.configuration.errors import ConfigError
from tests.support.github_app import pem_of, rsa_key

FILE = """
forges:
  github:
    app_id: 4711
    app_key_file: app.pem
  remotes:
    - https://oauth2:${LAB}@gitlab.example/acme
    - https://me@example.com:a/b=c%25-token@bucket.example/acme/app.git
  signing_key_file: signing_key
"""


def test_an_app_remotes_and_a_signing_key_come_from_the_file_and_reach_only_workers(tmp_path):
    forms = serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    signing_key = ed25519.Ed25519PrivateKey.generate().private_bytes(*forms).decode().strip()
    app_key = pem_of(rsa_key()).strip()
    for name, text in {"forgeai.yaml": FILE, "app.pem": app_key, "signing_key": signing_key}.items():
        (tmp_path / name).write_text(text)
    environment = {"FORGEAI_CONFIG": str(tmp_path / "forgeai.yaml"), "LAB": "the-lab-token"}

    config = load_config(environment)
    assert [(each.url, each.app_id, each.user) for each in config.forge_accounts] == [
        ("https://github.com", "4711", ""),
        ("https://gitlab.example/acme", "", "oauth2"),
        ("https://bucket.example/acme/app", "", "me@example.com"),
    ]
    assert set(config.secrets) == {app_key, "the-lab-token", "a/b=c%-token", signing_key}
    assert config.signer.fingerprint.startswith("SHA256:")
    assert config.warnings == ()
    assert not any(secret[-40:] in repr(config) for secret in config.secrets)

    web = load_config(environment | {"FORGEAI_WITHOUT_KEYS": "1"})
    assert (web.forge_accounts, web.secrets, web.signer) == ((), (), None)
    for name in ("GITHUB_APP_KEY", "GIT_REMOTES", "SIGNING_KEY_FILE"):
        assert f"FORGEAI_{name}" in WORKER_ONLY_VARIABLES


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        ({"GITHUB_APP_ID": "1"}, "FORGEAI_GITHUB_APP_KEY is not set"),
        ({"GITHUB_APP_ID": "1", "GITHUB_APP_KEY": "hunter2"}, r"\.pem file"),
        ({"GITHUB_APP_ID": "1", "GITHUB_APP_KEY": "hunter2", "GITHUB_TOKEN": "t"}, "Keep the app or"),
        ({"SIGNING_KEY": "hunter2"}, "ssh-keygen"),
        ({"GIT_REMOTES": "https://hunter2@h.example"}, "USER:TOKEN@HOST"),
        ({"GIT_REMOTES": "http://u:hunter2@h.example"}, "unencrypted"),
        ({"GIT_REMOTES": "https://u:hunter2@github.com", "GITHUB_TOKEN": "t"}, "configured already"),
    ],
)
def test_a_wrong_setting_is_refused_without_being_repeated(given, remedy):
    with pytest.raises(ConfigError, match=remedy) as refusal:
        load_config({f"FORGEAI_{name}": value for name, value in given.items()})
    assert "hunter2" not in str(refusal.value)
