"""Django's settings, all derived from the checked configuration."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from forgeai.access_variables import AccessVariables
from forgeai.config import load_config
from forgeai.data_dir import prepare_data_dir, stored_secret_key
from forgeai.logs import configure_logging
from forgeai.notice_variables import NoticeVariables
from runs.options import Options

config = load_config()
config.sources.export()
variables = config.variables
prepare_data_dir(variables.data_dir)

SECRET_KEY = (
    variables.secret_key.get_secret_value() if variables.secret_key else stored_secret_key(variables.data_dir)
)
SECRET_KEY_FALLBACKS = [key.get_secret_value() for key in variables.old_secret_keys]

FORGEAI = Options(
    data_dir=variables.data_dir,
    production=config.production,
    public_url=variables.public_url,
    webhook_secret=variables.webhook_secret.get_secret_value(),
    redis_url=variables.redis_url.get_secret_value(),
    model=config.model,
    endpoints=config.endpoints,
    forge_accounts=config.forge_accounts,
    signer=config.signer,
    local_repo_roots=variables.local_repo_roots,
    agents_dir=variables.agents_dir,
    sandbox_driver=variables.sandbox_driver,
    sandbox_image=variables.sandbox_image,
    sandbox_install_network=variables.sandbox_install_network,
    sandbox_runtime=variables.sandbox_runtime,
    sandbox_cache_mb=variables.sandbox_cache_mb,
    sandbox_ca_bundle=variables.sandbox_ca_bundle,
    sandbox_egress=variables.egress,
    sandbox_slots=variables.sandbox_slots,
    database_connections=variables.database_connections,
    worker_threads=variables.worker_threads,
    lease_seconds=variables.lease_seconds,
    secrets=(*config.secrets, *variables.access_secrets, *variables.audit_keys(SECRET_KEY)),
    models=variables.model_options,
    search_model=variables.search_model,
    search_sync_seconds=variables.search_sync_seconds,
    run_budget=variables.run_budget,
    audit_keys=variables.audit_keys(SECRET_KEY),
    **variables.size_limits,
)

FORGEAI_ACCESS: AccessVariables = variables
FORGEAI_NOTICES: NoticeVariables = variables
FORGEAI_BACKUP = variables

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
# A server that has gone silent is noticed in about 20 seconds. The URL's own parameters win.
POSTGRESQL_OPTIONS = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
}
DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(variables.data_dir / "forgeai.sqlite3"),
        "OPTIONS": SQLITE_OPTIONS,
    }
}
if database_url := variables.database_url.get_secret_value():
    server = dj_database_url.parse(database_url)
    DATABASES["default"] = {
        **server,
        "ENGINE": "runs.core.postgresql",
        "OPTIONS": {**POSTGRESQL_OPTIONS, **server.get("OPTIONS", {})},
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
    "runs.metrics",
    "runs.audit",
    "runs.budgets",
    "runs.repos",
    "runs.core",
    "runs.reviews",
    "runs.catalog",
    "runs.custom_agents",
    "runs.automation",
    "runs.chat",
    "runs.plans",
    "runs.search",
    "forgeai.notices",
]
AUTH_USER_MODEL = "accounts.User"

# A wheel carries templates and static files inside the package; a checkout has them beside it.
PACKAGE_DIR = Path(__file__).resolve().parent
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

INSTALLED_APPS += [
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "axes",
    "django_htmx",
]
ROOT_URLCONF = "forgeai.urls"
APPEND_SLASH = False

MIDDLEWARE = [
    "forgeai.https.assume_tls",
    "django.middleware.security.SecurityMiddleware",
    "forgeai.https.drop_assumption",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "forgeai.console.polls.line.polls_give_way",
    "forgeai.accounts.middleware.private_responses",
    "forgeai.api.errors.errors_as_json",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "forgeai.accounts.refusals.AuditRefusals",
    "forgeai.accounts.middleware.RequireLogin",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "forgeai.accounts.rate_limit.LimitWrites",
    "allauth.account.middleware.AccountMiddleware",
    "forgeai.console.errors.RefusalsAsPages",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "forgeai.console.site.site_context",
            ],
            "libraries": {"triggers": "forgeai.console.trigger_tags"},
            "builtins": ["django.templatetags.static", "forgeai.console.filters"],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
# Served from where they are installed, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
WHITENOISE_ALLOW_ALL_ORIGINS = False

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "img-src": ["'self'"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}
# Holds the longest task even when every character of it is escaped.
DATA_UPLOAD_MAX_MEMORY_SIZE = 1024 * 1024

SESSION_COOKIE_AGE = 12 * 60 * 60
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = variables.public_url.startswith("https:")
if SESSION_COOKIE_SECURE:
    # forgeai/https.py says which requests are redirected.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(variables.public_url).netloc
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics|status)$", r"^api/"]
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    # HSTS for sub-domains, and preloading, which needs that, would bind hosts that are not ForgeAI's.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# Behind a TLS proxy a request looks like plain HTTP, so the browser's origin has to be named.
CSRF_TRUSTED_ORIGINS = [variables.public_url.lower().removesuffix(":443")] if variables.public_url else []
CSRF_FAILURE_VIEW = "forgeai.console.errors.csrf_failure"

LOGIN_URL = LOGOUT_REDIRECT_URL = "/login"
LOGIN_REDIRECT_URL = "/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]

MFA_ADAPTER = "forgeai.accounts.allauth_adapter.Adapter"
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_TOTP_ISSUER = "ForgeAI"
# The codes before and after the current one count too: phones' clocks drift.
MFA_TOTP_TOLERANCE = 1
MFA_RECOVERY_CODE_DIGITS = 12

AXES_HANDLER = "forgeai.accounts.lockouts.LockoutHandler"
AXES_CLIENT_IP_CALLABLE = "forgeai.accounts.addresses.client_network"
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"], "ip_address"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_CALLABLE = "forgeai.accounts.views.locked_out"
