"""What the index keeps of a blob: line numbers, hashed words and vectors. No path and no text."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from runs.search.embedding import Embedder
from runs.search.passages import MAX_CHARS, Passage, Style, passages_of
from runs.search.words import terms_of, words_of

NAME_WEIGHT = 2
_HEAD = struct.Struct(">III")


class Span(NamedTuple):
    start: int
    end: int
    # One hash for each use of a word, sorted, so that not even the words' order is kept.
    terms: bytes


@dataclass(frozen=True, slots=True)
class Digest:
    spans: tuple[Span, ...]
    # The key of the model that made the vectors, one for each span.
    model: str = ""
    vectors: bytes = b""

    @classmethod
    def of(cls, lines: list[str], style: Style) -> Self:
        spans = []
        for passage in passages_of(lines, style):
            words = words_of(passage.name) * NAME_WEIGHT + body_words(lines, passage)
            spans.append(Span(passage.start, passage.end, b"".join(sorted(terms_of(words)))))
        return cls(tuple(spans))

    @classmethod
    def embedded(cls, lines: list[str], style: Style, embedder: Embedder) -> Self:
        vectors = b"".join(vectors_of(lines, style, embedder))
        return replace(cls.of(lines, style), model=embedder.key, vectors=vectors)

    @classmethod
    def unpacked(cls, packed: bytes, model: str, vectors: bytes) -> Self:
        spans, at = [], 0
        while at < len(packed):
            start, end, size = _HEAD.unpack_from(packed, at)
            at += _HEAD.size + size
            spans.append(Span(start, end, packed[at - size : at]))
        return cls(tuple(spans), model, vectors)

    def packed(self) -> bytes:
        return b"".join(_HEAD.pack(span.start, span.end, len(span.terms)) + span.terms for span in self.spans)

    def lacks_vectors(self, embedder: Embedder | None) -> bool:
        return bool(embedder and self.spans and self.model != embedder.key)

    @property
    def memory(self) -> int:
        return 400 + len(self.vectors) + sum(180 + len(span.terms) for span in self.spans)


def vectors_of(lines: list[str], style: Style, embedder: Embedder) -> Iterator[bytes]:
    """The model knows prose, so it gets the words of names, and no punctuation."""
    for passage in passages_of(lines, style):
        name, body = words_of(passage.name), body_words(lines, passage)
        yield embedder.embed(f"{' '.join(name)}: {' '.join(body)}")


def body_words(lines: list[str], passage: Passage) -> list[str]:
    return words_of("\n".join(line[: 2 * MAX_CHARS] for line in lines[passage.start : passage.end]))
