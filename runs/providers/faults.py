"""Decides whose fault a provider's error is, and words the remedy."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from policy.errors import TO_APPLY, OutageError, UserError
from runs.providers.endpoints import Endpoint

LONGEST_QUOTE = 300
LONGEST_RETRY_AFTER = 3600.0

NO_CREDIT = re.compile(
    r"insufficient_quota|enforced_spend_limit_reached|billing_error|credit balance is too low"
    r"|reached your specified (workspace )?api usage limits|billing_disabled"
)
WRONG_KEY = re.compile(
    r"api_key_invalid|api key not valid|valid api key|api key expired|invalid_api_key"
    r"|security token included|signature we calculated|api key is valid"
)
OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size_error|prompt is too long|maximum context length"
    r"|exceeds? the context window|exceed context limit|exceeds the maximum number of tokens"
    r"|input is too long|exceeds the context length"
)
UNKNOWN_MODEL = re.compile(
    r"model_not_found|not a valid model|invalid model name|model identifier is invalid"
)
NO_TOOLS = re.compile(
    r"enable-auto-tool-choice|--jinja|(does not|doesn't|endpoints found that) support (tool|function)"
    r"|(tools|tool use|(tool|function) calling)\W{0,3} (is |are )?not (supported|enabled)"
    r"|unsupported param(eter)?: \W{0,2}tools"
)
NO_MEMORY = re.compile(r"requires more system memory|out of memory")
NO_IMAGES = re.compile(r"image|\bvision\b|multi-?modal|content.{0,20}must be a string")
STALE_BLOCKS = re.compile(r"signature|encrypted.content|thinking.{0,40}block|reasoning.{0,40}item")

# An error inside a stream arrives under HTTP 200, so its own type or code stands in for the status.
STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "context_length_exceeded": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "validationException": 400,
    "throttlingException": 429,
}


class ContextOverflowError(UserError):
    """The conversation does not fit the model's context window."""


class AccountError(UserError):
    """The provider refuses the key, or its account has no credit. Another provider may still answer."""


class StaleBlocksError(UserError):
    """The provider no longer accepts the signed blocks of earlier replies."""


class ToolsRefusedError(UserError):
    """The model, or its server, has no tool calling."""


class ImagesRefusedError(UserError):
    """The model reads only text, or cannot read these images."""


class ReportedError(Exception):
    """An error as the provider sent it. Its message is empty, since the body may repeat the key."""

    def __init__(
        self, body: Any, status: int | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__()
        self.details = _details(body)
        self.status = status or _status_of(self.details)
        self.retry_after = _retry_after(headers or {})


def explain(
    error: ReportedError, endpoint: Endpoint, model: str, *, sent_images: bool = False
) -> UserError | OutageError:
    name, status = endpoint.name, error.status
    clues = json.dumps(error.details).lower()
    too_long = OVERFLOW.search(clues)
    said = f'It said: "{quote(str(error.details.get("message", "")), endpoint)}"'
    check_url = (
        f", and that {endpoint.url_variable} is right" if endpoint.base_url and endpoint.url_variable else ""
    )

    if 300 <= status < 400:
        return UserError(
            f"The provider {name} answered with a redirect, which ForgeAI does not follow with a key. "
            f"Set {endpoint.url_variable or 'its address'} to the final address."
        )
    if endpoint.protocol == "ollama" and (problem := _ollama_problem(status, clues, endpoint, model, said)):
        return problem
    if status == 401 or (status in (400, 403) and WRONG_KEY.search(clues)):
        # Not quoted: providers repeat part of the key here.
        return AccountError(
            f"The provider {name} did not accept the key. "
            f"Set {endpoint.key_variable} to a valid key. {TO_APPLY}"
        )
    if status == 402 or NO_CREDIT.search(clues):
        return AccountError(
            f"The {name} account of {endpoint.key_variable} has no credit left or has reached its spending "
            "limit. Add credit or raise the limit with the provider."
        )
    # OpenRouter says so with a 404, and llama.cpp with a 500.
    if sent_images and status in (400, 404, 415, 422, 500) and NO_IMAGES.search(clues) and not too_long:
        return ImagesRefusedError(f"{name}:{model} refused the images. {said}")
    if status == 413 or (status != 429 and too_long):
        return ContextOverflowError(
            f"The conversation is too long for {name}:{model}. "
            f"Use a model with a larger context window, or split the task. {said}"
        )
    if NO_TOOLS.search(clues):
        return ToolsRefusedError(
            f"{name}:{model} is served without tool calling. Choose a model that has it, and start vLLM with "
            f"--enable-auto-tool-choice and --tool-call-parser, or llama.cpp with --jinja. {said}"
        )
    if status in (408, 409, 424, 429) or status >= 500:
        state = "is limiting requests" if status == 429 else "is overloaded or failing"
        return OutageError(f"The provider {name} {state} ({status}). {said}", retry_after=error.retry_after)
    if status == 404 or UNKNOWN_MODEL.search(clues):
        return UserError(
            f"The provider {name} has no model {model} for this key. "
            f"Check the name in FORGEAI_MODEL or in the run{check_url}. {said}"
        )
    if status == 403:
        return AccountError(
            f"The provider {name} denied access to {model}. "
            f"Check what the key in {endpoint.key_variable} is allowed to use. {said}"
        )
    if endpoint.protocol == "chat" and "reasoning_effort" in clues:
        return UserError(
            f"{name}:{model} takes tools only through OpenAI's Responses API. "
            f"Unset OPENAI_BASE_URL, or choose another model. {said}"
        )
    kind = StaleBlocksError if STALE_BLOCKS.search(clues) else UserError
    return kind(
        f"The provider {name} refused the request ({status}). "
        f"Check that {model} is a chat model with tool calling{check_url}. {said}"
    )


def _ollama_problem(status: int, clues: str, endpoint: Endpoint, model: str, said: str) -> UserError | None:
    spec = f"{endpoint.name}:{model}"
    if OVERFLOW.search(clues):
        return ContextOverflowError(
            f"The conversation is too long for {spec}. Raise FORGEAI_CONTEXT_WINDOW if the model has a "
            f"larger context window, use a model that has, or split the task. {said}"
        )
    if NO_MEMORY.search(clues):
        return UserError(
            f"{spec} does not fit the memory of Ollama's machine. "
            f"Lower FORGEAI_CONTEXT_WINDOW, or use a smaller model. {said}"
        )
    if status == 404 and re.search(r"model .* not found", clues):
        return UserError(f"Ollama has no model {model}. Pull it on the Models page, or with `ollama pull`.")
    if status == 404:
        return UserError(f"What answers at {endpoint.url_variable} is not Ollama. Check the address.")
    if status in (401, 403) and model.lower().endswith("cloud"):
        return AccountError(
            f"{spec} is a cloud model, and Ollama is not signed in or has its cloud switched off. "
            "Choose a local model, or run `ollama signin`."
        )
    return None


def sign_in_problem(error: Exception, endpoint: Endpoint) -> AccountError | OutageError:
    """Quotes nothing: a cloud's library may repeat what a credentials file or helper gave it."""
    said = f"The provider {endpoint.name} could not sign in ({type(error).__name__})."
    if getattr(error, "retryable", False):
        return OutageError(said)
    return AccountError(f"{said} Check {endpoint.key_variable}. {TO_APPLY}")


def quote(text: str, endpoint: Endpoint) -> str:
    """Outside text as one short line. The key goes first, so that the cut cannot leave half of it."""
    for key in filter(None, (endpoint.api_key, *endpoint.aws_keys)):
        text = text.replace(key, "[key]")
    printable = "".join(letter if letter.isprintable() else " " for letter in text[:LONGEST_QUOTE])
    return " ".join(printable.split())


def _details(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict) and body.get("error"):
        body = body["error"]
    if not isinstance(body, dict):
        return {"message": body or ""}
    return {"message": body.get("detail") or body.get("Message", ""), **body}


def _status_of(details: dict[str, Any]) -> int:
    code = details.get("code")
    if isinstance(code, int) and 400 <= code < 600:
        return code
    return STATUS_OF_TYPE.get(str(code)) or STATUS_OF_TYPE.get(str(details.get("type")), 500)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError, OverflowError):
            return None
    return min(seconds, LONGEST_RETRY_AFTER) if seconds >= 0 else None
