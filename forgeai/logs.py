"""One redacted format for our own log lines and for those of libraries."""

import logging
import re
import sys
import threading
from types import TracebackType
from typing import Any

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from policy import REDACTED, Redactor

# At debug level these print request headers and bodies.
TALKATIVE_LIBRARIES = (
    *("anthropic", "openai", "httpx2", "httpcore2", "urllib3", "github"),
    *("git", "docker", "celery", "kombu", "axes", "asyncio", "markdown_it", "redis", "psycopg"),
)
REQUEST_LOGGER = "forgeai.requests"
# API tokens and one-time links. A link also turns up percent-encoded, in `?next=`.
OWN_CREDENTIALS = re.compile(r"(fgai_|setup(?:/|%(?:25)*2F)+)[\w-]{16,}", re.IGNORECASE)


class RedactEvent:
    """Runs before rendering, since JSON's escapes would hide a secret from the patterns."""

    def __init__(self, redactor: Redactor) -> None:
        self.redactor = redactor

    def __call__(self, logger: WrappedLogger, method: str, event: EventDict) -> EventDict:
        return {
            key: value if isinstance(value, int | float | None) else self.redact(str(value))
            for key, value in event.items()
        }

    def redact(self, text: str) -> str:
        return OWN_CREDENTIALS.sub(rf"\1{REDACTED}", self.redactor.redact(text))


def name_our_host_setting(record: logging.LogRecord) -> bool:
    """Django's advice names its own setting, and comes with a traceback that tells nothing."""
    record.msg = record.getMessage().replace("to ALLOWED_HOSTS", "to FORGEAI_ALLOWED_HOSTS")
    record.args, record.exc_info = (), None
    return True


def log_uncaught_errors() -> None:
    """Python would print warnings and crashes straight to standard error, past the redaction."""

    def log(kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
        if error is not None and kind is not SystemExit:
            logging.getLogger("forgeai").critical("unexpected error", exc_info=(kind, error, trace))

    logging.captureWarnings(True)
    sys.excepthook = log
    threading.excepthook = lambda crash: log(crash.exc_type, crash.exc_value, crash.exc_traceback)


def configure_logging(redactor: Redactor, *, level: str, as_json: bool) -> dict[str, Any]:
    """Sets up structlog and returns Django's LOGGING."""
    context: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    structlog.configure(
        processors=[*context, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    text = structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)
    formatter = {
        "()": structlog.stdlib.ProcessorFormatter,
        "foreign_pre_chain": context,
        "processors": [
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            structlog.processors.format_exc_info,
            RedactEvent(redactor),
            structlog.processors.JSONRenderer() if as_json else text,
        ],
    }
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"redacted": formatter},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "redacted"}},
        "root": {"handlers": ["stderr"], "level": level.upper()},
        "loggers": {
            "django": {"handlers": [], "level": "INFO"},
            "django.security.DisallowedHost": {"filters": [name_our_host_setting]},
            # In a terminal these lines would bury all else.
            REQUEST_LOGGER: {"level": "NOTSET" if as_json or level == "debug" else "WARNING"},
            # Its lines hold the query, where single sign-on puts a code.
            "uvicorn.access": {"level": "WARNING"},
            "uvicorn.error": {"level": "WARNING"},
            **{name: {"level": "WARNING"} for name in TALKATIVE_LIBRARIES},
        },
    }
