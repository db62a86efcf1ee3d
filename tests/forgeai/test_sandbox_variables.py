import pytest

from forgeai.cli.serve import web_environment
from forgeai.config import ConfigError, load_config
from policy import Redactor
from sandbox.egress.briefing import brief

WITH_PASSWORDS = {
    "FORGEAI_SANDBOX_PYPI_URL": "https://me:hunter2%2Fpypi@Mirror.example/pypi/simple/",
    "FORGEAI_SANDBOX_NPM_URL": "https://:hunter2-npm@mirror.example:8443/npm/",
    "FORGEAI_SANDBOX_GO_URL": "http://hunter2-go@10.0.0.5:3000",
    "FORGEAI_SANDBOX_CARGO_URL": "sparse+https://me:hunter2-cargo@mirror.example/cargo/index/",
    "FORGEAI_SANDBOX_PRIVATE_INDEX_URL": "https://a:hunter2-one@one.example https://b:hunter2-two@two.example",
    "FORGEAI_SANDBOX_PROXY_URL": "http://me:hunter2-proxy@proxy.example:3128",
}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(
            ("ALLOWED_HOSTS", host)
            for host in ("*", "*.com", "*.0.1", "https://a.example", "a:70000", "localhost")
        ),
        ("PYPI_URL", "ftp://me:hunter2@mirror.example"),
        ("PYPI_URL", "https://me:hunter2/x@mirror.example"),
        ("PYPI_URL", "https://me:12/hunter2@mirror.example/simple"),
        ("PYPI_URL", "https://mirror.example/$(hunter2)"),
        ("NPM_URL", "https://mirror.example/?token=hunter2"),
        ("NPM_URL", "https://:hunter2%0D%0AHost:a@mirror.example"),
        ("GO_URL", "http://me:hunter2@127.0.0.1:3000"),
        ("PRIVATE_INDEX_URL", "https://one.example hunter2"),
        ("PROXY_URL", "https://me:hunter2@proxy.example"),
        ("CA_BUNDLE", "hunter2.pem"),
        ("RUNTIME", "--hunter2"),
        ("EGRESS_NETWORK", "container:hunter2"),
        ("CACHE_MB", "0"),
    ],
)
def test_a_bad_value_is_refused_by_its_key_and_not_repeated(name, value):
    with pytest.raises(ConfigError, match=f"FORGEAI_SANDBOX_{name}") as refusal:
        load_config({f"FORGEAI_SANDBOX_{name}": value})
    assert "hunter2" not in str(refusal.value)


def test_passwords_are_registered_and_reach_neither_the_web_process_nor_the_install():
    config = load_config(WITH_PASSWORDS)
    names = ["/pypi", "%2Fpypi", "-npm", "-go", "-cargo", "-one", "-two", "-proxy"]
    assert "hunter2" not in Redactor(config.secrets).redact(" ".join(f"hunter2{name}" for name in names))
    told = brief(config.variables.egress, b"", address="198.18.128.2", clients="198.18.128.0/29")
    assert "hunter2" not in repr([config, config.variables.egress, told])
    assert web_environment(WITH_PASSWORDS) == {}
    assert [told.variables[name] for name in ("PIP_INDEX_URL", "npm_config_registry", "GOPROXY")] == [
        "https://mirror.example/pypi/simple/",
        "https://mirror.example:8443/npm",
        "http://10.0.0.5:3000",
    ]
    assert config.variables.egress.npm_mirror.authorization == "Bearer hunter2-npm"


@pytest.mark.parametrize(
    ("password", "registered"),
    [("postgres", False), ("Password", False), ("pa55word", True), ("xKqTzWpL", True), ("a" * 13, True)],
)
def test_a_servers_password_is_registered_unless_it_is_a_plain_word(password, registered):
    for name, scheme in (("FORGEAI_DATABASE_URL", "postgresql"), ("FORGEAI_REDIS_URL", "redis")):
        url = f"{scheme}://me:{password}@db.example/0"
        secrets = load_config({name: url}).secrets
        assert (password in secrets) == registered
