"""Ollama's routes for its models: what one can do, and downloading one."""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from policy.errors import OutageError, UserError
from runs.providers import background
from runs.providers.endpoints import OLLAMA, Endpoint, is_model_name
from runs.providers.faults import ReportedError, explain, quote
from runs.providers.model_info import ModelInfo, PullProgress
from runs.providers.wire import Json, tokens

CLOUD_TAG = re.compile(r":(?:[^:/]*-)?cloud$", re.IGNORECASE)
NO_SUCH_MODEL = re.compile(r"file does not exist|manifest unknown|not found|invalid model name")
MOST_LAYERS = 10_000
MOST_LAYER_BYTES = 2**48


def never() -> bool:
    return False


def is_cloud_model(spec: str) -> bool:
    """Whether Ollama passes the prompts for `provider:model` on to its maker's servers."""
    provider, _, name = spec.strip().partition(":")
    return provider == OLLAMA and bool(CLOUD_TAG.search(name))


def is_cloud_entry(name: str, entry: Json) -> bool:
    return bool(entry.get("remote_host") or entry.get("remote_model") or CLOUD_TAG.search(name))


def can_pull(endpoint: Endpoint) -> bool:
    return endpoint.protocol == "ollama"


def show_model(endpoint: Endpoint, name: str, *, should_stop: Callable[[], bool] = never) -> ModelInfo:
    """Asks `/api/show`. Raises UserError (no such model), OutageError or StoppedError."""
    from runs.providers.lookups import fetch, reading

    _require_ollama(endpoint, name)
    shown = fetch(endpoint, "/api/show", {"model": name}, should_stop)
    with reading(endpoint):
        facts, able = shown.get("model_info") or {}, shown.get("capabilities")
        return ModelInfo(
            name=name,
            has_tools="tools" in able if able else None,
            reads_images="vision" in able if able else None,
            thinks="thinking" in able if able else None,
            chats="completion" in able if able else None,
            window=tokens(facts, f"{facts.get('general.architecture')}.context_length") or None,
            is_cloud=is_cloud_entry(name, shown),
        )


class Pull:
    """Adds up the lines of `/api/pull`."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._layers: dict[str, tuple[int, int]] = {}
        self.progress = PullProgress(status="starting")

    def feed(self, line: Json) -> None:
        if line.get("error"):
            raise ReportedError(line)
        if (digest := line.get("digest")) and len(self._layers) < MOST_LAYERS:
            before, known_total = self._layers.get(digest, (0, 0))
            total = _bytes(line.get("total")) or known_total
            self._layers[digest] = min(_bytes(line.get("completed")) or before, total), total
        self.progress = PullProgress(
            status=quote(line.get("status") or self.progress.status, self._endpoint),
            completed_bytes=sum(completed for completed, _ in self._layers.values()),
            total_bytes=sum(total for _, total in self._layers.values()),
        )


def pull_model(
    endpoint: Endpoint,
    name: str,
    on_progress: Callable[[PullProgress], None],
    *,
    should_stop: Callable[[], bool] = never,
) -> None:
    """Returns once Ollama has the model. Raises UserError, OutageError or StoppedError.

    Both callbacks run on this thread, at most ten times a second. Stopping closes the connection, which
    ends the download; Ollama keeps what it has, and the next pull goes on from there.
    """
    from runs.providers.clients import OversizedError, client_for
    from runs.providers.exchange import json_lines
    from runs.providers.lookups import opened

    _require_ollama(endpoint, name)
    client, pull = client_for(endpoint), Pull(endpoint)
    told = pull.progress

    def explained(error: ReportedError) -> UserError | OutageError:
        return _pull_problem(error, endpoint, name)

    async def download() -> None:
        async with opened(client, endpoint, "/api/pull", {"model": name}, explained, None) as response:
            # Some hours of progress lines pass the limit on an answer's size. That is no wrong address.
            with suppress(OversizedError):
                async for line in json_lines(response):
                    if line.strip():
                        pull.feed(json.loads(line))

    def report() -> None:
        nonlocal told
        if (latest := pull.progress) != told:
            on_progress(told := latest)

    def poll() -> bool:
        report()
        return should_stop()

    background.run(download, poll)
    if pull.progress.status != "success":
        raise OutageError(f"The download of {name} broke off. Pull it again: it goes on where it stopped.")
    report()


def _pull_problem(error: ReportedError, endpoint: Endpoint, name: str) -> UserError | OutageError:
    if error.status not in (400, 500):
        return explain(error, endpoint, name)
    said = quote(str(error.details.get("message", "")), endpoint)
    if NO_SUCH_MODEL.search(said):
        return UserError(f'Ollama\'s registry has no model {name}. Check its name and tag. It said: "{said}"')
    return OutageError(
        f"Ollama could not pull {name}. Check that it reaches its registry and has room on its disk. "
        f'It said: "{said}"'
    )


def _require_ollama(endpoint: Endpoint, name: str) -> None:
    if not can_pull(endpoint):
        raise UserError(f"Only Ollama shows and pulls models, and the provider {endpoint.name} is not one.")
    if not is_model_name(name):
        raise UserError("Write the model's name in up to 150 characters with no spaces, as in qwen3:8b.")


def _bytes(value: object) -> int:
    return min(value, MOST_LAYER_BYTES) if isinstance(value, int) and value > 0 else 0
