import os
from decimal import Decimal
from pathlib import Path
from unittest.mock import Mock, patch

import pytest
from pydantic import BaseModel, SecretStr

from forgeai.cli import eval_scratch, main
from forgeai.cli.serve import web_environment
from forgeai.config import CATALOG, WORKER_ONLY_VARIABLES, ConfigError, Variables, load_config
from forgeai.configuration.keyless import read_entries_without_keys
from forgeai.configuration.shape import catalog_of
from runs.options.run_budget import RunBudget

EXAMPLE = Path(__file__).parents[3] / "forgeai.example.yaml"
KEY = "hunter2-0123456789-abcdefghij"
SECRETS = [setting.named("box") for setting in CATALOG.settings if setting.secret]
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(8))
BOMB += "".join(f"b{n + 1}: &a{n + 9} [*a{n + 8}, *a{n + 8}]\n" for n in range(60))


def test_the_example_means_what_it_says():
    config = load_config({"FORGEAI_CONFIG": str(EXAMPLE), "TEAM_ANTHROPIC_KEY": KEY})
    assert {name: (each.api_key, each.most_calls) for name, each in config.endpoints.items()} == {
        "anthropic": (KEY, 32),
        "gpu_box": ("", 2),
    }
    assert config.variables.model_options.by_role == {"explorer": "gpu_box:qwen3-coder"}
    assert config.variables.context_window == {"gpu_box": 65536}
    assert config.variables.run_budget == RunBudget()
    assert config.variables.sandbox_allowed_hosts == ("github.com", "*.githubusercontent.com")
    assert (config.secrets, config.forge_accounts, config.warnings) == ((KEY,), (), ())
    assert KEY not in repr(config)


def test_every_variable_has_a_key_of_its_own():
    names = [*(f"FORGEAI_{name.upper()}" for name in Variables.model_fields), *WORKER_ONLY_VARIABLES]
    keys = {name: CATALOG.of_variable(name).key for name in names if name != "GOOGLE_API_KEY"}
    assert {name: CATALOG.of_key(key).variable for name, key in keys.items()} == {name: name for name in keys}
    assert [key for key in keys.values() if CATALOG.names_in(key)] == []


def test_a_new_field_gets_its_key_from_its_class():
    class GardenVariables(BaseModel):
        garden_code: SecretStr | None = None

    setting = catalog_of(GardenVariables, ()).of_key("garden.code")
    assert (setting.variable, setting.secret) == ("FORGEAI_GARDEN_CODE", True)


def test_the_environment_overrules_the_file_whose_value_is_then_not_resolved(load, tmp_path):
    (tmp_path / "key").write_text(KEY)
    config = load(
        "log_level: debug\nproviders: {google: {key: '${UNSET}'}, anthropic: {key_file: missing}}",
        FORGEAI_LOG_LEVEL="error",
        GOOGLE_API_KEY="from-the-environment",
        ANTHROPIC_API_KEY_FILE=str(tmp_path / "key"),
    )
    assert config.variables.log_level == "error"
    assert [each.api_key for each in config.endpoints.values()] == [KEY, "from-the-environment"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((text, text) for text in ("no", "on", "1.10", "0123", "1e3", "12:30", "2026-01-02", "a$b$$c", "=")),
        ("'null'", "null"),
        ("~", "single sign-on"),
        ("${A}-${EMPTY:-b}-${UNSET:-c:d}${UNSET:-}", "a-b-c:d"),
        ("$${A}", "${A}"),
        ("${YAML}", "x\nlog_level: debug # ${A}"),
    ],
)
def test_text_stays_as_it_was_written(load, written, meant):
    config = load(
        f"access:\n  oidc:\n    name: {written}\n", A="a", EMPTY="", YAML="x\nlog_level: debug # ${A}"
    )
    assert (config.variables.oidc_name, config.variables.log_level) == (meant, "info")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \t\n"])
def test_a_file_is_read_however_it_was_saved(load, encoding, ending):
    text = (
        "---\nbudgets:\n  cost_usd: 1.10 # é\n  turns: &n 7\n  steps: *n\n\nsandbox:\n  install_network: no\n"
    )
    variables = load(text.replace("\n", ending).encode(encoding)).variables
    assert variables.run_budget == RunBudget(cost_usd=Decimal("1.1"), turns=7, steps=7)
    assert variables.sandbox_install_network is False


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "providers:\nbudgets:\n  turns:\n"])
def test_an_empty_file_sets_nothing_and_says_so(load, text):
    config = load(text)
    assert config.variables == load_config({}).variables
    assert "sets nothing" in config.warnings[0]


REFUSED = [
    ("budgets:\n  turn: 3", ":2:3: budgets: `turn` is not a setting. Did you mean `turns`?"),
    ("budgets:\nturns: 3", ":2:1: `turns` is not a setting. Did you mean `turns` under `budgets`?"),
    ("FORGEAI_MODEL: a:b", "Did you mean `default` under `models`?"),
    (
        "providers:\n  openai:\n    api_key: hunter2",
        ":3:5: providers.openai: `api_key` is not a setting. Did you mean `key`?",
    ),
    ("providers:\n  antropic:\n    key: hunter2", "Did you mean `anthropic`?"),
    ("providers:\n  my-box:\n    url: http://a", ":2:3: providers: `my-box` is not a setting. Name a"),
    ("providers:\n  openai:\n    key:hunter2", ":3:5: providers.openai: write `key: value`"),
    ("providers:\n  openai: {sk-hunter2-0123}", ":2:12: providers.openai: this is not a setting"),
    ("providers:\n  openai:\n    key: hunter2 hunter2", ":3:10: providers.openai.key holds a space"),
    (
        "providers:\n  openai:\n    key: a\n    key_file: b",
        ":4:15: providers.openai.key_file: providers.openai.key is set too",
    ),
    (
        "providers:\n  openai:\n    key_file: hunter2",
        ":3:15: providers.openai.key_file: the file cannot be read",
    ),
    ("forges:\n  forgejo:\n    token: hunter2", ":3:12: forges.forgejo.url is not set"),
    ("models:\n  coder: box:qwen", ":2:10: models.coder: There is no provider named box"),
    ("log_level: loud", ":1:12: log_level: Input should be 'debug'"),
    ("log_level: info\nlog_level: debug", ":2:1: this key is in line 1 already"),
    ("budgets: {turns: 1}\nbudgets: {steps: 1}", ":2:1: this key is in line 1 already"),
    *(
        (f"budgets:\n  turns: {n}", ":2:10: budgets.turns: must be a whole")
        for n in ("0123", "1e3", "12:30", "3.000", "0x10", "on")
    ),
    *(
        (f"budgets:\n  cost_usd: {n}", ":2:13: budgets.cost_usd: must be a number")
        for n in ("1,5", "1.000", "$3", ".inf")
    ),
    ("budgets:\n  turns: 0", ":2:10: budgets.turns: Input should be greater"),
    ("budgets:\n\tturns: 3", ":2:1: here is a tab"),
    ("budgets:\n\xa0\xa0turns: 3", ":2:1: here is U+00A0"),
    ("webhook_secret: \u201chunter2\u201d", ":1:17: webhook_secret: these are curly quotes"),
    ("webhook_secret: hunter2\u200b", "U+200B"),
    ("webhook_secret: hunter2\n  more", "runs on into the next line"),
    ("webhook_secret: #hunter2", ":1:17: a value that starts with '#'"),
    ("webhook_secret: *hunter2", ":1:17: this anchor or alias"),
    ("webhook_secret: &hunter2", ":1:17: put quotes"),
    ("webhook_secret: !hunter2", ":1:17: tags are not read"),
    ('webhook_secret: "hunter2\\q"', "backslash"),
    ('webhook_secret: "hunter2\nlog_level: info', ":1:17: this quote is not closed"),
    ("webhook_secret: [hunter2]", "takes one value"),
    ("webhook_secret: ${UNSET}", ":1:17: webhook_secret: ${UNSET} is unset or empty"),
    *(
        (f"webhook_secret: {text}", "write ${NAME} or")
        for text in ("${A-hunter2}", "${A:-${B}}", "${hunter2")
    ),
    ("webhook_secret: $SECRET", "with braces"),
    ("log_level: !!python/object/apply:os.getcwd []", "tags are not read"),
    ("log_level: info\n---\nlog_level: debug", ":2:1: a second document"),
    ("budgets:\n  <<: {turns: 3}", ":2:3: budgets: a key must be a plain name"),
    ("local_repo_roots: ['/a,/b']", "no item may hold ','"),
    ("local_repo_roots: ['/a:/b']", "no item may hold ':'"),
    ("```yaml\nlog_level: info\n```", ":1:1: this is a Markdown fence"),
    ("log_level:\xa0info", ":1:11: here is U+00A0"),
    ("- log_level", ":1:1: write `key: value`"),
    ("allowed_hosts: &a [*a]", "each item must be one value"),
    (BOMB + "allowed_hosts: *a68", "is not a setting"),
    ("[" * 5000, "nested this deeply"),
    ("#" * 70_000, "larger than 64 KB"),
    (b"log_level: info\n# caf\xe9", "not UTF-8 text, in line 2"),
]


@pytest.mark.parametrize(("text", "said"), REFUSED, ids=range(len(REFUSED)))
def test_a_mistake_is_refused_with_its_place_and_no_value(load, file, text, said):
    with pytest.raises(ConfigError) as refused:
        load(text)
    message = str(refused.value)
    assert said in message
    assert str(file) in message
    assert "hunter2" not in message


def test_a_secret_in_the_wrong_setting_is_not_quoted(load):
    with pytest.raises(ConfigError, match=r"local_repo_roots: \[REDACTED\] is relative"):
        load("local_repo_roots: ${OPENAI_API_KEY}", OPENAI_API_KEY=KEY)


@pytest.mark.parametrize("setting", SECRETS, ids=lambda setting: setting.variable)
def test_each_secret_can_be_a_file_which_only_those_who_need_it_read(setting, tmp_path):
    environment = {f"{setting.variable}_FILE": str(tmp_path / "missing")}
    with pytest.raises(ConfigError, match=f"{setting.variable}_FILE: the file cannot be read"):
        load_config(environment)
    assert web_environment(environment) == ({} if setting.worker_only else environment)


def test_a_secret_file_is_read_beside_the_configuration_and_registered(load, tmp_path):
    (tmp_path / "token").write_text(f"{KEY}\r\n", encoding="utf-8-sig")
    config = load("forges:\n  github:\n    token_file: token", OPENAI_API_KEY_FILE=os.devnull)
    assert (config.forge_accounts[0].token, config.secrets, config.endpoints) == (KEY, (KEY,), {})


def test_doubtful_secret_files_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for environment, said in [
        ({"OPENAI_API_KEY": KEY, "OPENAI_API_KEY_FILE": os.devnull}, "both set"),
        ({"FORGEAI_DATABASE_URL_FILE": os.devnull}, "is empty"),
        ({"OPENAI_API_KEY_FILE": str(tmp_path / "pipe")}, "is a pipe"),
    ]:
        with pytest.raises(ConfigError, match=said):
            load_config(environment)


def test_the_web_process_gets_no_key_and_misses_none(file):
    file.write_text(
        f"providers:\n  anthropic: {{key: {KEY}}}\n  openai: {{key: '${{TEAMS}}'}}\n"
        "  google: {key: '${ONLY_THE_WORKERS}'}\nforges: {github: {token_file: missing}}\n"
        "models: {coder: 'openai:gpt'}\nbudgets: {turns: '${TURNS}'}"
    )
    environment = web_environment({"FORGEAI_CONFIG": str(file), "TEAMS": KEY, "TURNS": "7"})
    config = load_config(environment)
    assert (config.endpoints, config.forge_accounts, config.variables.run_turns) == ({}, (), 7)
    assert KEY not in repr([environment, vars(config.sources), read_entries_without_keys(file, CATALOG)])


def test_libraries_see_the_files_values_which_do_not_then_overrule_it(load, file, monkeypatch):
    monkeypatch.setattr(os, "environ", {"FORGEAI_CONFIG": str(file)})
    load(f"providers: {{bedrock: {{profile: old}}, openai: {{key: {KEY}}}}}").sources.export()
    assert os.environ["AWS_PROFILE"] == "old"
    assert KEY not in os.environ.values()
    load("providers: {bedrock: {profile: new}}", **os.environ).sources.export()
    assert os.environ["AWS_PROFILE"] == "new"


def test_an_evaluation_keeps_the_files_settings_but_not_its_database(load, file, tmp_path, monkeypatch):
    (tmp_path / "redis").write_text("redis://real/0")
    monkeypatch.setattr(
        os, "environ", {"FORGEAI_CONFIG": str(file), "FORGEAI_REDIS_URL_FILE": f"{tmp_path}/redis"}
    )
    config = load(f"database_url: postgresql://real/db\nproviders: {{openai: {{key: {KEY}}}}}", **os.environ)
    monkeypatch.setattr(eval_scratch, "start_django", Mock(side_effect=InterruptedError))
    with pytest.raises(InterruptedError):
        eval_scratch.start_django_in(tmp_path, config)
    scratch = load_config(os.environ)
    assert not scratch.variables.database_url
    assert not scratch.variables.redis_url
    assert scratch.endpoints == config.endpoints


def test_the_check_shows_each_settings_origin_and_no_secret(file, monkeypatch, capsys):
    file.write_text(
        "log_level: debug\nproviders:\n  openai:\n    key: ${TEAMS}\naccess: {oidc: {name: '${TEAMS}'}}\n"
    )
    for name, value in {"FORGEAI_CONFIG": file, "TEAMS": KEY, "FORGEAI_LOG_LEVEL": "error"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert main(["config", "check"]) == 0
    printed = capsys.readouterr().out
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    assert f"log_level error [FORGEAI_LOG_LEVEL, overruling {file}:1:12]" in lines
    assert f"providers.openai.key (hidden) [{file}:4:10, ${{TEAMS}}]" in lines
    assert "budgets.turns 40 [default]" in lines
    assert KEY not in printed


def test_a_command_beside_the_web_process_needs_no_key(file):
    file.write_text("providers: {openai: {key: '${ONLY_THE_WORKERS}'}}")
    with patch.dict(os.environ, FORGEAI_CONFIG=str(file), OPENAI_API_KEY=""):
        assert main(["config", "check"]) == 1
        assert main(["policy", "check", "README.md"]) == 0
        assert load_config().endpoints == {}
