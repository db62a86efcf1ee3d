"""Orders passages by BM25, by their vectors, or by both."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from runs.search.digests import Digest, Span
from runs.search.embedding import similarities
from runs.search.files import File
from runs.search.words import TERM_BYTES, terms_of, words_of

# BM25's usual constants.
K1, B = 1.2, 0.75
PATH_WEIGHT = 2
MEANING_SHARE = 0.7
MOST_FROM_A_FILE = 2
MOST_QUERY_TERMS = 32
VECTORS_AT_ONCE = 4 * 1024 * 1024

Corpus = Sequence[tuple[File, Digest]]


class Place(NamedTuple):
    file: File
    span: Span


def keyword_scores(corpus: Corpus, query: str) -> list[float]:
    """A path's words count as each of its passages' own. They come from the tree, never from the index."""
    texts: list[bytes] = []
    for file, digest in corpus:
        path = b"".join(terms_of(words_of(file.path))) * PATH_WEIGHT
        texts += (span.terms + path for span in digest.spans)
    scores = [0.0] * len(texts)
    usual = max(sum(map(len, texts)) / max(len(texts), 1), TERM_BYTES)
    for term in list(dict.fromkeys(terms_of(words_of(query))))[:MOST_QUERY_TERMS]:
        uses = [(at, count) for at, text in enumerate(texts) if (count := text.count(term))]
        rarity = math.log(1 + (len(texts) - len(uses) + 0.5) / (len(uses) + 0.5))
        for at, count in uses:
            scores[at] += rarity * count * (K1 + 1) / (count + K1 * (1 - B + B * len(texts[at]) / usual))
    return scores


def meaning_scores(corpus: Corpus, query: bytes, model: str) -> list[float | None]:
    """None for a passage that has no vector from this model."""
    vectors = b"".join(digest.vectors for _, digest in corpus if digest.model == model)
    step = VECTORS_AT_ONCE // len(query) * len(query)
    found = (
        score for at in range(0, len(vectors), step) for score in similarities(query, vectors[at : at + step])
    )
    return [next(found) if digest.model == model else None for _, digest in corpus for _ in digest.spans]


def joined_scores(keywords: list[float], meanings: list[float | None]) -> list[float]:
    """Each as a share of its best. Where there is no vector, the keywords speak for both."""
    known = [score for score in meanings if score is not None]
    if not known:
        return keywords
    floor = min(sum(known) / len(known), max(known) / 2)
    best_meaning, best_words = max(known) - floor or 1, max(keywords) or 1
    return [
        words / best_words
        if meaning is None
        else MEANING_SHARE * (meaning - floor) / best_meaning + (1 - MEANING_SHARE) * words / best_words
        for words, meaning in zip(keywords, meanings, strict=True)
    ]


def best_places(corpus: Corpus, scores: Sequence[float], limit: int) -> list[Place]:
    places = [Place(file, span) for file, digest in corpus for span in digest.spans]
    waiting = [(-score, at) for at, score in enumerate(scores) if score > 0]
    heapq.heapify(waiting)
    chosen: list[Place] = []
    taken: Counter[str] = Counter()
    while waiting and len(chosen) < limit:
        place = places[heapq.heappop(waiting)[1]]
        taken[place.file.key] += 1
        if taken[place.file.key] <= MOST_FROM_A_FILE:
            chosen.append(place)
    return chosen
