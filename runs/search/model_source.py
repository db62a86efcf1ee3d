"""Finds the embedding model in a folder or on a hub. Nobody ever waits for a download."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import structlog

from runs.options import current_options
from runs.search.embedding import Embedder

log = structlog.get_logger()

SUGGESTED_MODEL = "Xenova/all-MiniLM-L6-v2"
LIBRARIES = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
RETRY_SECONDS = 600

NO_MODEL = f"No embedding model is set. An admin can set FORGEAI_SEARCH_MODEL to {SUGGESTED_MODEL}."
NO_EXTRA = "The worker lacks the extra `search`. An admin can install forgeai[search]."


class ModelSource:
    def __init__(self, name: str, data_dir: Path) -> None:
        self.name = name
        has_own_cache = "HF_HOME" in os.environ or "HF_HUB_CACHE" in os.environ
        self.cache = None if has_own_cache else data_dir / "search-models"
        self.downloading = f"{name} is being downloaded."
        self.download: threading.Thread | None = None
        self._lock = threading.Lock()
        self._embedder: Embedder | None = None
        self._notice = ""
        self._retry_at = 0.0

    def current(self) -> tuple[Embedder | None, str]:
        """The model, or else why there is none."""
        with self._lock:
            if self._embedder is None and time.monotonic() >= self._retry_at:
                self._retry_at = time.monotonic() + RETRY_SECONDS
                self._look()
            return self._embedder, "" if self._embedder else self._notice

    def give_up(self, error: Exception) -> str:
        """For a while. Returns the notice."""
        log.warning("the embedding model cannot be used", model=self.name, error=str(error)[:300])
        notice = f"The embedding model {self.name} cannot be used; the worker's log says why."
        with self._lock:
            self._embedder, self._notice = None, f"{notice} Check FORGEAI_SEARCH_MODEL and the network."
            self._retry_at = time.monotonic() + RETRY_SECONDS
            return self._notice

    def _look(self) -> None:
        if not self.name:
            self._notice = NO_MODEL
        elif not all(map(find_spec, LIBRARIES)):
            self._notice = NO_EXTRA
        elif Path(self.name).is_absolute():
            self._embedder = embedder_from(lambda file: Path(self.name, file))
            self._notice = f"The worker finds no {TOKENIZER} and model.onnx in {self.name}. Put them there."
        elif found := embedder_from(self._cached):
            self._embedder = found
        else:
            self._notice, self._retry_at = self.downloading, float("inf")
            self.download = threading.Thread(target=self._download, name="search-model", daemon=True)
            self.download.start()

    def _cached(self, file: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.name, file, cache_dir=self.cache)
        return Path(found) if isinstance(found, str) else None

    def _download(self) -> None:
        try:
            from huggingface_hub import hf_hub_download
            from huggingface_hub.errors import EntryNotFoundError

            tokenizer = Path(hf_hub_download(self.name, TOKENIZER, cache_dir=self.cache))
            for file in WEIGHTS:
                with suppress(EntryNotFoundError):
                    weights = Path(hf_hub_download(self.name, file, cache_dir=self.cache))
                    self._embedder = Embedder(weights, tokenizer)
                    return
            raise FileNotFoundError(f"none of {', '.join(WEIGHTS)} could be had")
        except Exception as error:  # whatever the hub's client raises, keywords still serve
            self.give_up(error)


def embedder_from(place_of: Callable[[str], Path | None]) -> Embedder | None:
    if tokenizer := place_of(TOKENIZER):
        for weights in filter(None, map(place_of, WEIGHTS)):
            with suppress(OSError):
                return Embedder(weights, tokenizer)
    return None


def model_source() -> ModelSource:
    options = current_options()
    with choosing:
        return source_for(options.search_model, options.data_dir)


choosing = threading.Lock()
source_for = cache(ModelSource)
