"""One redacted format for our own log lines and for those of libraries."""

from typing import Any

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from policy import Redactor

# At debug level these print request headers and bodies.
TALKATIVE_LIBRARIES = (
    *("anthropic", "openai", "httpx2", "httpcore2", "urllib3", "github"),
    *("git", "docker", "celery", "kombu", "axes", "asyncio"),
)


class RedactEvent:
    """Runs before rendering, since JSON's escapes would hide a secret from the patterns."""

    def __init__(self, redactor: Redactor) -> None:
        self.redactor = redactor

    def __call__(self, logger: WrappedLogger, method: str, event: EventDict) -> EventDict:
        return {
            key: value if isinstance(value, int | float | None) else self.redactor.redact(str(value))
            for key, value in event.items()
        }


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
            **{name: {"level": "WARNING"} for name in TALKATIVE_LIBRARIES},
        },
    }
