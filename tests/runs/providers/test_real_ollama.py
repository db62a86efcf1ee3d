"""Against a real Ollama. The model is too small to be useful, so nothing here depends on what it says."""

from dataclasses import replace

import httpx2
import pytest

from policy import StoppedError, UserError
from runs.providers import (
    ContextOverflowError,
    ModelRequest,
    Sampling,
    Stop,
    UserTurn,
    endpoints_from,
    list_models,
    open_model,
    window_of,
)
from runs.providers.metering import unmetered
from runs.providers.model import complete_metered
from tests.runs.providers.asking import TOOLS
from tests.support.ollama_real import MODEL, WINDOW, RealOllama

SPEC = f"ollama:{MODEL}"
STORY = ModelRequest("", (UserTurn(text="Tell me a long story."),), (), 24, Sampling(temperature=0))


@pytest.mark.timeout(900)
def test_a_real_ollama(monkeypatch):
    """One test, so that one process pays for one server."""
    monkeypatch.setattr("runs.providers.lookups.LOOKUP_SECONDS", 120)
    with RealOllama() as ollama:
        endpoints = endpoints_from({"OLLAMA_HOST": f"0.0.0.0:{ollama.port}"})

        def ask(request, spec=SPEC, should_stop=lambda: False, on_text=None):
            model = open_model(spec, endpoints)
            return complete_metered(model, request, unmetered, should_stop=should_stop, on_text=on_text)

        [listed] = list_models(endpoints["ollama"])
        assert (listed.name, listed.has_tools, listed.window) == (f"{MODEL}:latest", False, WINDOW)
        assert window_of(SPEC, endpoints, {}) == WINDOW

        heard = []
        with pytest.raises(StoppedError):
            ask(replace(STORY, max_output_tokens=2000), on_text=heard.append, should_stop=lambda: any(heard))

        reply = ask(STORY)
        assert reply.text.strip()
        assert (reply.stop, reply.usage.output_tokens) == (Stop.TOKEN_LIMIT, 24)
        assert 0 < reply.timing.writing_seconds < reply.timing.seconds
        assert reply.tokens_per_second == 24 / reply.timing.writing_seconds
        assert not reply.tools_in_prompt
        [loaded] = httpx2.get(f"{ollama.url}/api/ps", timeout=60).json()["models"]
        assert loaded["context_length"] == WINDOW

        with_tools = ask(replace(STORY, tools=TOOLS[:1], max_output_tokens=1))
        assert with_tools.tools_in_prompt
        assert with_tools.usage.input_tokens > reply.usage.input_tokens + 50

        # Left to itself, Ollama would drop the long turn and answer the last.
        with pytest.raises(ContextOverflowError, match="too long for ollama:smol"):
            ask(replace(STORY, turns=(UserTurn(text="1 " * WINDOW), reply, UserTurn(text="Go on."))))
        with pytest.raises(UserError, match="Ollama has no model absent"):
            ask(STORY, "ollama:absent")
