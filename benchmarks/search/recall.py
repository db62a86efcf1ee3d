"""Asks the questions. A hit is one of the first five passages in a labelled file, or definition."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from runs.pipeline import services
from runs.repos.models import Repository
from runs.search import actions
from runs.search.corpus import gather
from runs.search.embedding import Embedder
from runs.search.files import searchable_files
from runs.search.ranking import best_places, keyword_scores, meaning_scores
from runs.search.results import Hit
from runs.search.searching import hits_at, search_tree

FIRST = 5
RANKINGS = ("joined", "keywords", "embeddings")
LEVELS = ("file", "definition")


@dataclass(frozen=True)
class Outcome:
    question: str
    answers: list[str]
    # By ranking.
    hits: dict[str, list[Hit]]

    def is_hit(self, ranking: str, level: str) -> bool:
        labels = [re.split(r"[: ]", answer)[:2] for answer in self.answers]
        return any(
            hit.path == path and (level == "file" or overlaps(hit, *map(int, lines.split("-"))))
            for hit in self.hits[ranking]
            for path, lines in labels
        )


def overlaps(hit: Hit, first: int, last: int) -> bool:
    return hit.start_line <= last and hit.end_line >= first


def ask(repository: Repository, questions: list[dict[str, Any]], embedder: Embedder) -> list[Outcome]:
    store = services.store_for(repository)
    tree = store.tree_of(actions.index_of(repository).commit)
    files, _ = searchable_files(store, tree, repository.policy)
    digests = gather(repository.pk, store, files, embedder)
    corpus = [(file, digests[file.key]) for file in files]

    def hits_for(text: str) -> dict[str, list[Hit]]:
        meanings = [score or 0 for score in meaning_scores(corpus, text, embedder)]
        return {
            "joined": search_tree(repository.pk, store, tree, text, FIRST).items,
            "keywords": hits_at(store, best_places(corpus, keyword_scores(corpus, text), FIRST)),
            "embeddings": hits_at(store, best_places(corpus, meanings, FIRST)),
        }

    return [Outcome(each["text"], each["answers"], hits_for(each["text"])) for each in questions]


def share(outcomes: Sequence[Outcome], ranking: str, level: str) -> float:
    return sum(outcome.is_hit(ranking, level) for outcome in outcomes) / len(outcomes)


def table(name: str, outcomes: Sequence[Outcome], *, lists_misses: bool) -> str:
    lines = [f"Recall at {FIRST} on {name}, {len(outcomes)} questions"]
    for ranking in RANKINGS:
        shares = (f"{level} {share(outcomes, ranking, level):.3f}" for level in LEVELS)
        lines.append(f"  {ranking:11}{'  '.join(shares)}")
    for outcome in outcomes if lists_misses else ():
        if level := next((level for level in LEVELS if not outcome.is_hit("joined", level)), None):
            lines.append(f"  missed the {level}: {outcome.question}")
            lines += (f"      {hit.path}:{hit.start_line} {hit.name}" for hit in outcome.hits["joined"])
    return "\n".join(lines)
