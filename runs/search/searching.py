"""Searches one tree. The tree and the policy say which files there are; the index only saves work."""

import time

from policy import Policy, printable_path
from runs.options import current_options
from runs.repos.models import Repository
from runs.search.corpus import gather
from runs.search.embedding import Embedder, EmbeddingError
from runs.search.files import File, one_of_each, read_lines, searchable_files
from runs.search.model_source import model_source
from runs.search.passages import MAX_LINE_CHARS, passages_of
from runs.search.ranking import Place, best_places, joined_scores, keyword_scores, meaning_scores
from runs.search.results import Hit, Results
from sandbox.workspace import GitStore

# One odd file can take over a second to cut again. Hits past this time go without a name.
NAMING_SECONDS = 3


def search_tree(
    repository_id: int, store: GitStore, tree: str, query: str, limit: int, *narrowed_by: Policy
) -> Results:
    # Read anew, since a run's policy dates from when its worker took it.
    policy = Repository.objects.get(pk=repository_id).policy
    files, left_out = searchable_files(store, tree, policy, *narrowed_by)
    source = model_source()
    embedder, why_none = source.current()
    try:
        places, notices = rank(repository_id, store, files, query, limit, embedder)
    except EmbeddingError as error:
        embedder, why_none = None, source.give_up(error)
        places, notices = rank(repository_id, store, files, query, limit, None)
    return Results(
        items=hits_at(store, places),
        ranking="hybrid" if embedder else "keywords",
        notice=" ".join([*standing_notices(why_none, left_out), *notices]),
    )


def standing_notices(why_no_model: str, left_out: int) -> list[str]:
    notices = [f"Ranked by keywords alone. {why_no_model}"] if why_no_model else []
    if left_out:
        notices.append(f"The repository is too large to search whole: {left_out:,} files are left out.")
    return notices


def rank(
    repository_id: int, store: GitStore, files: list[File], query: str, limit: int, embedder: Embedder | None
) -> tuple[list[Place], list[str]]:
    digests = gather(repository_id, store, files, embedder)
    corpus = [(file, digests[file.key]) for file in files if file.key in digests]
    scores, notices = keyword_scores(corpus, query), []
    if embedder:
        scores = joined_scores(scores, meaning_scores(corpus, query, embedder))
    if unread := len(files) - len(corpus):
        notices.append(f"{unread:,} of {len(files):,} files are not read yet. Search again to cover more.")
    if bare := sum(digest.lacks_vectors(embedder) for _, digest in corpus):
        notices.append(f"{bare:,} of {len(files):,} files are not synced yet, and rank by keywords alone.")
    return best_places(corpus, scores, limit), notices


def hits_at(store: GitStore, places: list[Place]) -> list[Hit]:
    files = one_of_each(place.file for place in places)
    texts = {file.key: lines for file, lines in read_lines(store, files, current_options().redactor)}
    deadline = time.monotonic() + NAMING_SECONDS
    outlines = {
        file.key: passages_of(texts[file.key], file.style) if time.monotonic() < deadline else []
        for file in files
    }
    return [
        Hit(
            path=printable_path(file.path),
            start_line=span.start + 1,
            end_line=span.end,
            name=next((each.name for each in outlines[file.key] if each.end > span.start), ""),
            text="\n".join(map(shortened, texts[file.key][span.start : span.end])),
        )
        for file, span in places
    ]


def shortened(line: str) -> str:
    return line if len(line) <= MAX_LINE_CHARS else f"{line[:MAX_LINE_CHARS]}…"
