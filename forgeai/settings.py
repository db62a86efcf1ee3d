"""Django's settings, all derived from the checked configuration."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from forgeai.config import load_config
from forgeai.data_dir import prepare_data_dir, stored_secret_key
from forgeai.logs import configure_logging
from runs.options import Options

config = load_config()
variables = config.variables
prepare_data_dir(variables.data_dir)

SECRET_KEY = (
    variables.secret_key.get_secret_value() if variables.secret_key else stored_secret_key(variables.data_dir)
)

FORGEAI = Options(
    data_dir=variables.data_dir,
    production=config.production,
    public_url=variables.public_url,
    redis_url=variables.redis_url.get_secret_value(),
    model=config.model,
    endpoints=config.endpoints,
    forge_accounts=config.forge_accounts,
    local_repo_roots=variables.local_repo_roots,
    sandbox_driver=variables.sandbox_driver,
    sandbox_image=variables.sandbox_image,
    sandbox_install_network=variables.sandbox_install_network,
    worker_threads=variables.worker_threads,
    lease_seconds=variables.lease_seconds,
    secrets=(*config.secrets, SECRET_KEY),
)

LOGGING = configure_logging(
    FORGEAI.redactor,
    level=variables.log_level,
    as_json=variables.log_format == "json" if variables.log_format else config.production,
)

# Without all four of these, concurrent writers get "database is locked".
SQLITE_OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
}
DATABASES: dict[str, Any] = {
    "default": dj_database_url.parse(database_url)
    if (database_url := variables.database_url.get_secret_value())
    else {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": variables.data_dir / "forgeai.sqlite3",
        "OPTIONS": SQLITE_OPTIONS,
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

DEBUG = False
USE_I18N = False
TIME_ZONE = "UTC"

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *variables.allowed_hosts]
if public_host := urlsplit(variables.public_url).hostname:
    ALLOWED_HOSTS.append(public_host)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "forgeai.accounts",
    "runs.audit",
    "runs.budgets",
    "runs.repos",
    "runs.core",
]
AUTH_USER_MODEL = "accounts.User"

# A wheel carries templates and static files inside the package; a checkout has them beside it.
PACKAGE_DIR = Path(__file__).resolve().parent
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

INSTALLED_APPS += ["axes"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]

AXES_HANDLER = "forgeai.accounts.lockouts.LockoutHandler"
AXES_CLIENT_IP_CALLABLE = "forgeai.accounts.lockouts.client_address"
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"], "ip_address"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False

MIDDLEWARE = ["axes.middleware.AxesMiddleware"]
