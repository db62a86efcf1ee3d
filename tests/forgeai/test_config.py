import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from forgeai.config import WORKER_ONLY_VARIABLES, ConfigError, Variables, load_config
from forgeai.data_dir import prepare_data_dir, stored_secret_key
from tests.support.installation import scrubbed_environment
from tests.support.shared import CHECKOUT

DATABASE = "postgresql://forge:hunter2%2Fhunter2@db.example/forgeai"


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("FORGEAI_CONFIG", "missing.yaml"),
        ("ANTHROPIC_API_KEY_FILE", "hunter2"),
        ("FORGEAI_ENV", "hunter2"),
        ("FORGEAI_SECRET_KEY", "hunter2"),
        ("FORGEAI_DATA_DIR", __file__),
        ("FORGEAI_DATA_DIR", "~nobody-has-this-name/data"),
        ("FORGEAI_PUBLIC_URL", "forge.example"),
        ("FORGEAI_PUBLIC_URL", "https://forge.example/console"),
        ("FORGEAI_PUBLIC_URL", "https://me:hunter2@forge.example"),
        ("FORGEAI_PUBLIC_URL", "https://forge.example:99999"),
        ("FORGEAI_PUBLIC_URL", "https://[:::]"),
        ("FORGEAI_ALLOWED_HOSTS", "box.lan:8000"),
        ("FORGEAI_ALLOWED_HOSTS", "ok.lan, http://box.lan"),
        ("FORGEAI_DATABASE_URL", "mysql://me:hunter2@db.example/forgeai"),
        ("FORGEAI_DATABASE_URL", "postgresql://me:hunter2@db.example"),
        ("FORGEAI_DATABASE_URL", "postgresql://me:hunter2/x@db.example/forgeai"),
        ("FORGEAI_DATABASE_URL", "postgresql://me:12#hunter2@db.example/forgeai"),
        ("FORGEAI_REDIS_URL", "amqp://me:hunter2@queue.example"),
        ("FORGEAI_REDIS_URL", "redis://:hunter2@queue.example/first"),
        ("FORGEAI_MODEL", "hunter2"),
        ("FORGEAI_LOCAL_REPO_ROOTS", "/srv:code"),
        ("FORGEAI_LOCAL_REPO_ROOTS", "~nobody-has-this-name"),
        ("FORGEAI_SANDBOX_DRIVER", "hunter2"),
        ("FORGEAI_SANDBOX_IMAGE", "--hunter2"),
        ("FORGEAI_SANDBOX_INSTALL_NETWORK", "hunter2"),
        ("FORGEAI_WORKER_THREADS", "0"),
        ("FORGEAI_LEASE_SECONDS", "nan"),
        ("FORGEAI_LOG_LEVEL", "hunter2"),
        ("FORGEAI_FORGEJO_TOKEN", "hunter2"),
        ("ANTHROPIC_API_KEY", "hunter2 hunter2"),
        ("OPENAI_BASE_URL", "https://me:hunter2@models.example"),
    ],
)
def test_a_bad_value_is_refused_by_its_key_and_not_repeated(key, value):
    with pytest.raises(ConfigError, match=key) as refusal:
        load_config({key: value})
    assert "hunter2" not in str(refusal.value)


def test_all_bad_keys_are_named_at_once():
    with pytest.raises(ConfigError, match=r"(?s)FORGEAI_ENV.*FORGEAI_LOG_LEVEL"):
        load_config({"FORGEAI_ENV": "x", "FORGEAI_LOG_LEVEL": "y"})


def test_empty_values_count_as_unset():
    config = load_config({"FORGEAI_SANDBOX_DRIVER": "", "FORGEAI_MODEL": " ", "ANTHROPIC_API_KEY": ""})
    assert (config.variables.sandbox_driver, config.model, config.production) == ("docker", "", False)


def test_values_are_read_as_people_write_them(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    variables = load_config(
        {
            "FORGEAI_LOCAL_REPO_ROOTS": f"~/code:{tmp_path}/link",
            "FORGEAI_ALLOWED_HOSTS": "box.lan, .example.com [::2]",
            "FORGEAI_PUBLIC_URL": "https://Forge.example/",
            "FORGEAI_SANDBOX_INSTALL_NETWORK": "False",
            "FORGEAI_LOG_LEVEL": "DEBUG",
        }
    ).variables
    assert variables.data_dir == tmp_path / ".local/share/forgeai"
    assert variables.local_repo_roots == (tmp_path / "code", tmp_path / "real")
    assert variables.allowed_hosts == ("box.lan", ".example.com", "[::2]")
    assert variables.public_url == "https://forge.example"
    assert (variables.sandbox_install_network, variables.log_level) == (False, "debug")


@pytest.mark.parametrize("production", [{"FORGEAI_ENV": "production"}, {"FORGEAI_DATABASE_URL": DATABASE}])
def test_the_process_driver_is_refused_in_production(production):
    assert load_config({"FORGEAI_SANDBOX_DRIVER": "process"}).variables.sandbox_driver == "process"
    with pytest.raises(ConfigError, match=r"FORGEAI_SANDBOX_DRIVER.*production"):
        load_config({"FORGEAI_SANDBOX_DRIVER": "process", **production})


def test_a_database_server_without_its_driver_gives_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(ConfigError, match=r"FORGEAI_DATABASE_URL.*forgeai\[postgres\]"):
        load_config({"FORGEAI_DATABASE_URL": DATABASE})


def test_a_misspelt_key_gets_a_warning_with_the_nearest():
    [warning] = load_config({"FORGEAI_GITHUB_TOKN": "hunter2", "FORGEAI_TOKEN": "x"}).warnings
    assert "Did you mean FORGEAI_GITHUB_TOKEN?" in warning
    assert "hunter2" not in warning


def test_every_secret_is_registered_and_none_is_in_the_repr():
    names = [name for name in WORKER_ONLY_VARIABLES if not name.endswith("_URL")]
    secrets = {name: f"value-of-{name}-{'s' * 20}" for name in [*names, "FORGEAI_SECRET_KEY"]}
    config = load_config(
        {**secrets, "FORGEAI_FORGEJO_URL": "https://git.example", "FORGEAI_DATABASE_URL": DATABASE}
    )
    assert {*secrets.values(), "hunter2/hunter2", "hunter2%2Fhunter2"} <= set(config.secrets)
    assert "value-of" not in repr(config)
    assert "hunter2" not in repr(config)


def test_every_variable_is_in_the_manual():
    manual = "".join(page.read_text() for page in (CHECKOUT / "docs").glob("*.md"))
    names = [*(f"FORGEAI_{name.upper()}" for name in Variables.model_fields), *WORKER_ONLY_VARIABLES]
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("made_by_the_user", [False, True])
def test_the_data_folder_is_private(tmp_path, made_by_the_user):
    folder = tmp_path / "data"
    if made_by_the_user:
        folder.mkdir()
        folder.chmod(0o755)
    prepare_data_dir(folder)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_data_folder_that_cannot_be_made_names_its_key(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ConfigError, match="FORGEAI_DATA_DIR: cannot make"):
        prepare_data_dir(tmp_path / "file" / "data")


def test_racing_starts_agree_on_one_private_secret_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        [key] = set(pool.map(stored_secret_key, [tmp_path] * 8))
    assert len(key) >= 50
    assert [path.name for path in tmp_path.iterdir()] == ["secret-key"]
    assert stat.S_IMODE((tmp_path / "secret-key").stat().st_mode) == 0o600


def test_an_emptied_secret_key_is_refused(tmp_path):
    (tmp_path / "secret-key").touch()
    with pytest.raises(ConfigError, match="secret-key is damaged"):
        stored_secret_key(tmp_path)


def manage(tmp_path, *arguments, **environment):
    return subprocess.run(
        [sys.executable, CHECKOUT / "manage.py", *arguments],
        env={**scrubbed_environment(), "FORGEAI_DATA_DIR": str(tmp_path), **environment},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )


def test_manage_py_passes_djangos_checks(tmp_path):
    done = manage(tmp_path, "check", "--fail-level=WARNING")
    assert done.returncode == 0, done.stderr
    assert "no issues" in done.stdout


def test_manage_py_names_a_bad_key_without_a_traceback(tmp_path):
    done = manage(tmp_path, "check", FORGEAI_LOG_LEVEL="loud")
    assert done.returncode == 1
    assert done.stderr.startswith("FORGEAI_LOG_LEVEL: ")


@pytest.mark.parametrize(
    ("key", "registered"), [("placeholder", False), ("lm-studio", False), ("k3y-9f8e7d", True)]
)
def test_a_word_that_stands_for_a_local_servers_key_is_no_secret(key, registered):
    config = load_config({"OPENAI_BASE_URL": "http://127.0.0.1:1/v1", "OPENAI_API_KEY": key})
    assert (key in config.secrets) == registered
