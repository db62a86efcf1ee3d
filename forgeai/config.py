"""Checks the settings, from the environment and the files that it names. Knows nothing of Django."""

import difflib
import os
import re
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, ConfigDict, Field, InstanceOf, SecretStr, ValidationError, field_validator

from forgeai.access_variables import AccessVariables
from forgeai.audit_variables import AuditVariables
from forgeai.backup_variables import BackupVariables
from forgeai.budget_variables import BudgetVariables
from forgeai.configuration.catalog import Catalog
from forgeai.configuration.errors import ConfigError as ConfigError
from forgeai.configuration.secret_files import SUFFIX
from forgeai.configuration.shape import catalog_of
from forgeai.configuration.sources import CONFIG, EXPORTED, WITHOUT_KEYS, Sources
from forgeai.limit_variables import LimitVariables
from forgeai.model_variables import ModelVariables
from forgeai.notice_variables import CHANNEL_VARIABLES, NoticeVariables
from forgeai.sandbox_variables import SERVER_VARIABLES, SandboxVariables
from forgeai.search_variables import SearchVariables
from policy import Redactor, UserError
from runs.forges import ForgeAccount, accounts_from
from runs.providers import KEY_VARIABLES, Endpoint, default_model, endpoints_from
from runs.providers.endpoints import (
    CLOUD_KEY_VARIABLES,
    CLOUD_VARIABLES,
    NAMED_SERVER,
    OLLAMA,
    ollama_host_fault,
)
from sandbox.workspace.signing import Signer

PREFIX = "FORGEAI_"
FORGE_VARIABLES = (
    "FORGEAI_GITHUB_TOKEN",
    "FORGEAI_GITHUB_URL",
    "FORGEAI_FORGEJO_TOKEN",
    "FORGEAI_FORGEJO_URL",
)
# Each has a form of its own, where the other secrets take any word.
CREDENTIAL_VARIABLES = (
    "FORGEAI_GITHUB_APP_ID",
    "FORGEAI_GITHUB_APP_KEY",
    "FORGEAI_GIT_REMOTES",
    "FORGEAI_SIGNING_KEY",
)
WORKER_ONLY_FAMILIES = re.compile(
    r"(FORGEAI_(PROVIDER|BEDROCK|VERTEX|AZURE)|AWS|AZURE)_.*|GOOGLE_APPLICATION_CREDENTIALS"
)


class WorkerOnlyVariables(tuple[str, ...]):
    """Lists the plain keys. `in` also knows the credentials, names that an admin makes up, and a cloud's."""

    def __contains__(self, name: object) -> bool:
        name = str(name).removesuffix(SUFFIX)
        is_named = super().__contains__(name) or name in CREDENTIAL_VARIABLES
        return is_named or bool(WORKER_ONLY_FAMILIES.fullmatch(name))


# What the web process must never hold.
WORKER_ONLY_VARIABLES = WorkerOnlyVariables(
    (*KEY_VARIABLES, *CLOUD_KEY_VARIABLES, *FORGE_VARIABLES, *SERVER_VARIABLES, *CHANNEL_VARIABLES)
)
DUMMY_KEY = r"(?=.{1,12}$)[a-z]+([-_][a-z]+)?"
CLIENT_VARIABLES = ("FORGEAI_URL", "FORGEAI_TOKEN", "FORGEAI_HISTORY_FILE")
# These are about one process, so they have no key in the file.
PROCESS_VARIABLES = (CONFIG, WITHOUT_KEYS, EXPORTED, "FORGEAI_HEALTH_FILE")
MIN_SECRET_KEY_CHARS = 32
# As a registered secret, "postgres" would be blanked out of every file. In a URL it is redacted anyway.
PLAIN_WORD = r"[A-Za-z][a-z]{0,11}"
HOST_NAME = r"(\[[0-9a-fA-F:]+\]|[A-Za-z0-9.-]+)"


def default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "forgeai"


def real_path(path: Path) -> Path:
    try:
        return path.expanduser().resolve()
    except (RuntimeError, OSError):
        raise ValueError(f"{path} leads nowhere; give the folder's full path") from None


class Variables(
    SandboxVariables,
    ModelVariables,
    AccessVariables,
    AuditVariables,
    NoticeVariables,
    BudgetVariables,
    BackupVariables,
    LimitVariables,
    SearchVariables,
):
    """One field for each `FORGEAI_*` variable."""

    model_config = ConfigDict(frozen=True)

    data_dir: Path = Field(default_factory=default_data_dir, validate_default=True)
    env: Literal["local", "production"] | None = None
    secret_key: SecretStr | None = None
    public_url: str = ""
    allowed_hosts: tuple[str, ...] = ()
    database_url: SecretStr = SecretStr("")
    redis_url: SecretStr = SecretStr("")
    webhook_secret: SecretStr = SecretStr("")
    local_repo_roots: tuple[Path, ...] = ()
    agents_dir: Path | None = None
    worker_threads: int = Field(default=64, ge=2, le=1000)
    database_connections: int = Field(default=16, ge=2, le=1000)
    lease_seconds: float = Field(default=30, ge=2, le=600)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] | None = None

    @field_validator("env", "sandbox_driver", "log_level", "log_format", mode="before")
    @classmethod
    def ignore_case(cls, value: str) -> str:
        return value.lower()

    @field_validator("data_dir", "agents_dir")
    @classmethod
    def check_data_dir(cls, folder: Path) -> Path:
        folder = real_path(folder)
        if os.path.isfile(folder):  # noqa: PTH113 (Path.is_file raises where it may not look)
            raise ValueError("is a file; name a folder")
        return folder

    @field_validator("secret_key")
    @classmethod
    def check_secret_key(cls, key: SecretStr) -> SecretStr:
        if len(key) < MIN_SECRET_KEY_CHARS:
            raise ValueError(f"needs at least {MIN_SECRET_KEY_CHARS} characters; unset it to have one made")
        return key

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def split_hosts(cls, value: str) -> list[str]:
        hosts = value.replace(",", " ").split()
        if not all(host == "*" or re.fullmatch(HOST_NAME, host) for host in hosts):
            raise ValueError("must list names with no scheme or port, such as box.lan,.example.com,10.0.0.5")
        return hosts

    @field_validator("local_repo_roots", mode="before")
    @classmethod
    def check_roots(cls, value: str) -> list[Path]:
        roots = [Path(part.strip()) for part in re.split("[:,]", value) if part.strip()]
        for root in roots:
            if not str(root).startswith(("/", "~")):
                raise ValueError(f"{root} is relative; give absolute paths, separated by ':'")
        return [real_path(root) for root in roots]

    @field_validator("public_url")
    @classmethod
    def check_public_url(cls, url: str) -> str:
        if not re.fullmatch(rf"https?://{HOST_NAME}(:\d+)?/?", url) or not has_scheme(url, "http", "https"):
            raise ValueError("must look like https://forgeai.example.com, with no path")
        return url.rstrip("/").lower()

    @field_validator("database_url")
    @classmethod
    def check_database_url(cls, url: SecretStr) -> SecretStr:
        text = url.get_secret_value()
        if not has_scheme(text, "postgres", "postgresql") or not urlsplit(text).path.strip("/"):
            raise ValueError("must look like postgresql://USER:PASSWORD@HOST/NAME, its parts percent-encoded")
        if find_spec("psycopg") is None:
            raise ValueError("needs the PostgreSQL driver; install ForgeAI with its extra, forgeai[postgres]")
        return url

    @field_validator("redis_url")
    @classmethod
    def check_redis_url(cls, url: SecretStr) -> SecretStr:
        text = url.get_secret_value()
        if not has_scheme(text, "redis", "rediss") or not re.fullmatch(r"/?\d*", urlsplit(text).path):
            raise ValueError("must look like redis://:PASSWORD@HOST:6379/0, its parts percent-encoded")
        return url


def has_scheme(url: str, *schemes: str) -> bool:
    """False too for a URL that cannot be parsed, since the parser's errors quote it."""
    try:
        parts = urlsplit(url)
        return parts.scheme in schemes and parts.port != 0 and "://" in url and "#" not in url
    except ValueError:
        return False


class Config(BaseModel):
    model_config = ConfigDict(frozen=True)

    variables: Variables
    endpoints: dict[str, Endpoint]
    forge_accounts: tuple[ForgeAccount, ...]
    secrets: tuple[str, ...] = Field(repr=False)
    warnings: tuple[str, ...]
    signer: InstanceOf[Signer] | None = None
    sources: InstanceOf[Sources] = Field(default_factory=lambda: Sources(CATALOG), repr=False, exclude=True)

    @property
    def production(self) -> bool:
        """A database server means a real deployment, unless FORGEAI_ENV says otherwise."""
        if self.variables.env:
            return self.variables.env == "production"
        return bool(self.variables.database_url.get_secret_value())

    @property
    def model(self) -> str:
        return self.variables.model or default_model(self.endpoints) or ""


CATALOG: Catalog = catalog_of(Variables, WORKER_ONLY_VARIABLES)


def load_config(environment: Mapping[str, str] = os.environ) -> Config:
    sources = Sources(CATALOG)
    sources.read(environment)
    return config_from(sources)


def config_from(sources: Sources) -> Config:
    try:
        config = checked(sources)
        if sources.entries and not sources.keyless:
            config.variables.model_options.require_providers(config.endpoints)
    except UserError as error:
        # Some checks quote what they refuse, and a secret may have been put into any setting.
        secrets = [value for name, value in sources.values.items() if is_secret(name)]
        raise ConfigError(sources.located(Redactor(secrets).redact_registered(str(error)))) from None
    return config


def is_secret(variable: str) -> bool:
    setting = CATALOG.of_variable(variable)
    return bool(setting and setting.secret)


def checked(sources: Sources) -> Config:
    given = sources.values
    variables = read_variables(given)
    # Ollama needs no key, but only a worker may call it.
    endpoints = {} if sources.keyless else variables.capped(endpoints_from(given, variables.named_models))
    accounts = accounts_from(given)
    not_referenced = {name: given[name] for name in given.keys() - sources.referenced}
    warnings = [*unknown_variables(not_referenced), *sources.warnings]
    if not sources.keyless and OLLAMA not in endpoints and (fault := ollama_host_fault(given)):
        warnings.append(f"The provider ollama is off. {fault}")
    config = Config(
        variables=variables,
        endpoints=endpoints,
        forge_accounts=accounts,
        secrets=registered_secrets(given, variables, accounts),
        warnings=tuple(warnings),
        signer=Signer(key) if (key := given.get("FORGEAI_SIGNING_KEY")) else None,
        sources=sources,
    )
    if config.production and variables.sandbox_driver == "process":
        raise ConfigError(
            "FORGEAI_SANDBOX_DRIVER: 'process' runs repository code on this machine, so it is refused in "
            "production. Unset it and use Docker."
        )
    return config


def read_variables(given: Mapping[str, str]) -> Variables:
    values = {name: given[key] for name in Variables.model_fields if (key := PREFIX + name.upper()) in given}
    try:
        return Variables.model_validate(values)
    except ValidationError as error:
        problems = [
            f"{PREFIX}{str(problem['loc'][0]).upper()}: {problem['msg'].removeprefix('Value error, ')}"
            for problem in error.errors()
        ]
        raise ConfigError("\n".join(problems)) from None


def registered_secrets(
    given: Mapping[str, str], variables: Variables, accounts: tuple[ForgeAccount, ...]
) -> tuple[str, ...]:
    secrets = [given.get(name) for name in (*KEY_VARIABLES, "FORGEAI_SECRET_KEY", "FORGEAI_WEBHOOK_SECRET")]
    # A server of one's own often takes any word for a key, and that word must not vanish from source code.
    if "OPENAI_BASE_URL" in given:
        secrets = [secret for secret in secrets if secret and not re.fullmatch(DUMMY_KEY, secret)]
    named = [name for name in given if NAMED_SERVER.fullmatch(name) and name.endswith("_KEY")]
    keys = [given.get(name, "") for name in (*CLOUD_KEY_VARIABLES, *named)]
    secrets += [key for key in keys if not re.fullmatch(DUMMY_KEY, key)]
    secrets += [account.token or account.private_key for account in accounts]
    secrets += [given.get("FORGEAI_SIGNING_KEY")]
    secrets += [*variables.egress.secrets, *variables.notice_secrets]
    for url in (variables.database_url, variables.redis_url):
        password = urlsplit(url.get_secret_value()).password or ""
        if not re.fullmatch(PLAIN_WORD, password):
            secrets += [password, unquote(password)]
    return tuple(dict.fromkeys(secret for secret in secrets if secret))


def unknown_variables(given: Mapping[str, str]) -> tuple[str, ...]:
    known = [PREFIX + name.upper() for name in Variables.model_fields] + [*FORGE_VARIABLES, *CLIENT_VARIABLES]
    known += [
        *CREDENTIAL_VARIABLES,
        *CLOUD_VARIABLES,
        *CLOUD_KEY_VARIABLES,
        *filter(NAMED_SERVER.fullmatch, given),
    ]
    known += [*PROCESS_VARIABLES, *(name + SUFFIX for name in known if is_secret(name))]
    warnings = []
    for name in sorted(given):
        if name.startswith(PREFIX) and name not in known and not name.startswith("FORGEAI_TEST_"):
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
            hint = f" Did you mean {nearest[0]}?" if nearest else ""
            warnings.append(f"{name} is not a setting and has no effect.{hint}")
    return tuple(warnings)
