"""Orders passages by BM25, by their vectors, or by both."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from runs.search.digests import Digest, Span
from runs.search.embedding import Embedder, similarities
from runs.search.files import File
from runs.search.words import TERM_BYTES, terms_of, words_of

# BM25's usual constants.
K1, B = 1.2, 0.75
PATH_WEIGHT = 2
# These three were tuned on benchmarks/search/questions.toml.
FILE_SHARE, PATH_SHARE, KEYWORD_SHARE = 1, 0.5, 0.1
PATHS_EMBEDDED = 60
LEADING_FILES = 5
MOST_FROM_A_FILE = 3
MOST_QUERY_TERMS = 32

Corpus = Sequence[tuple[File, Digest]]


class Place(NamedTuple):
    file: File
    span: Span


def keyword_scores(corpus: Corpus, query: str) -> list[float]:
    """A path's words count as each of its passages' own. They come from the tree, never from the index."""
    paths = [b"".join(terms_of(words_of(file.path))) * PATH_WEIGHT for file, _ in corpus]
    # Not joined: a long path, copied for each of its passages, could fill the worker's memory.
    texts = [(span.terms, number) for number, (_, digest) in enumerate(corpus) for span in digest.spans]
    sizes = [len(terms) + len(paths[number]) for terms, number in texts]
    scores = [0.0] * len(texts)
    usual = max(sum(sizes) / max(len(texts), 1), TERM_BYTES)
    for term in list(dict.fromkeys(terms_of(words_of(query))))[:MOST_QUERY_TERMS]:
        in_path = [path.count(term) for path in paths]
        counts = (terms.count(term) + in_path[number] for terms, number in texts)
        uses = [(at, count) for at, count in enumerate(counts) if count]
        rarity = math.log(1 + (len(texts) - len(uses) + 0.5) / (len(uses) + 0.5))
        for at, count in uses:
            scores[at] += rarity * count * (K1 + 1) / (count + K1 * (1 - B + B * sizes[at] / usual))
    return scores


def meaning_scores(corpus: Corpus, query: str, embedder: Embedder) -> list[float | None]:
    """How well a passage, its whole file and its path fit. None for one with no vector from this model."""
    wanted, by_file = embedder.embed(query), {}
    for file, digest in corpus:
        if digest.model == embedder.key and digest.spans:
            each, whole = similarities(wanted, digest.vectors)
            by_file[file.path] = [score + FILE_SHARE * whole for score in each]
    # The index holds no path, so the likeliest files' are embedded now.
    likeliest = heapq.nlargest(PATHS_EMBEDDED, by_file, key=lambda path: max(by_file[path]))
    fits = {path: similarities(wanted, path_vector(embedder, path))[1] for path in likeliest}
    least = min(fits.values(), default=0)
    scores: list[float | None] = []
    for file, digest in corpus:
        added = PATH_SHARE * fits.get(file.path, least)
        scores += [score + added for score in by_file.get(file.path, ())] or [None] * len(digest.spans)
    return scores


@lru_cache(maxsize=4096)
def path_vector(embedder: Embedder, path: str) -> bytes:
    *folders, name = path.split("/")
    return embedder.embed(" ".join(words_of(" ".join([*folders[-1:], name.rpartition(".")[0] or name]))))


def joined_scores(keywords: list[float], meanings: list[float | None]) -> list[float]:
    """Each in standard deviations, so a rare name counts for much and a common word for little."""
    known = [score for score in meanings if score is not None]
    if not known:
        return keywords
    usual, spread, spread_of_words = fmean(known), spread_of(known), spread_of(keywords)
    # With no vector, the best match of words stands level with the best match of meaning.
    alone = max((max(known) - usual) / spread, 1) / (max(keywords) or 1)
    return [
        KEYWORD_SHARE * words / spread_of_words
        + (words * alone if meaning is None else max((meaning - usual) / spread, 0))
        for words, meaning in zip(keywords, meanings, strict=True)
    ]


def spread_of(scores: list[float]) -> float:
    usual = fmean(scores)
    return math.sqrt(fmean([(score - usual) ** 2 for score in scores])) or 1


def best_places(corpus: Corpus, scores: Sequence[float], limit: int) -> list[Place]:
    """The best passage of each of the best files comes first, and then the rest in their order."""
    places = [Place(file, span) for file, digest in corpus for span in digest.spans]
    order = sorted((at for at, score in enumerate(scores) if score > 0), key=lambda at: -scores[at])
    leading: list[Place] = []
    following: list[Place] = []
    taken: Counter[str] = Counter()
    for place in map(places.__getitem__, order):
        taken[place.file.key] += 1
        if taken[place.file.key] == 1 and len(leading) < LEADING_FILES:
            leading.append(place)
        elif taken[place.file.key] <= MOST_FROM_A_FILE:
            following.append(place)
        if len(leading) == LEADING_FILES and len(leading) + len(following) >= limit:
            break
    return [*leading, *following][:limit]
