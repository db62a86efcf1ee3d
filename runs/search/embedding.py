"""Runs an ONNX embedding model. Its libraries are imported only when there is something to embed."""

import hashlib
import threading
from pathlib import Path
from typing import Any

MAX_TOKENS = 256
# A vector is stored as one signed byte for each dimension.
BYTE_RANGE = 127


class EmbeddingError(Exception):
    """The model cannot be loaded or run."""


class Embedder:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        self.weights, self.tokenizer = weights, tokenizer
        both = hashlib.sha256(tokenizer.read_bytes())
        with weights.open("rb") as file:
            both.update(hashlib.file_digest(file, "sha256").digest())
        # By content, so workers agree on it wherever their copy lies.
        self.key = both.hexdigest()[:16]
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def embed(self, text: str) -> bytes:
        """One text at a time: in a batch, a quantised model's answer depends on the other texts."""
        try:
            return self._embed(text)
        except Exception as error:  # onnxruntime and tokenizers have no narrower class in common
            raise EmbeddingError(str(error).partition("\n")[0][:200]) from error

    def _embed(self, text: str) -> bytes:
        import numpy as np

        session, tokenizer = self._load()
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = session.run(None, {each.name: known[each.name] for each in session.get_inputs()})[0][0]
        vector = output.mean(axis=0) if output.ndim == 2 else output
        scaled = vector * (BYTE_RANGE / (np.abs(vector).max() or 1))
        return bytes(scaled.round().astype(np.int8).tobytes())

    def _load(self) -> tuple[Any, Any]:
        with self._loading:
            if self._loaded is None:
                import onnxruntime
                from tokenizers import Tokenizer, Truncation

                onnxruntime.disable_telemetry_events()
                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = options.inter_op_num_threads = 1
                options.log_severity_level = 4
                session = onnxruntime.InferenceSession(str(self.weights), options, ["CPUExecutionProvider"])
                tokenizer = Tokenizer.from_file(str(self.tokenizer))
                tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
                self._loaded = session, tokenizer.compile()
            return self._loaded


def similarities(query: bytes, vectors: bytes) -> tuple[list[float], float]:
    """The cosine of the query with each of the vectors, and with their mean."""
    import numpy as np

    rows = np.frombuffer(query + vectors, dtype=np.int8).reshape(-1, len(query)).astype(np.float32)
    # einsum keeps to this thread, where `@` would start one for each core.
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1)[:, None]
    each, together = np.einsum("ij,j->i", rows[1:], rows[0]), rows[1:].sum(axis=0)
    return each.tolist(), float(each.sum() / (np.sqrt((together * together).sum()) or 1))
