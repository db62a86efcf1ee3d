"""Gathers a tree's digests for a search: from memory, from the index, and else from the files themselves."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import closing

from runs.options import current_options
from runs.search.digests import Digest
from runs.search.embedding import Embedder
from runs.search.files import File, one_of_each, read_lines
from runs.search.models import IndexedBlob
from sandbox.workspace import GitStore

MEMORY_BYTES = 192 * 1024 * 1024
KEYS_IN_A_QUERY = 500
READING_SECONDS = 10
# Enough for an agent's edits. More is a sync's work.
MOST_EMBEDDED_AT_ONCE = 100


class Remembered:
    """The digests last used in this process, by repository and key."""

    def __init__(self) -> None:
        self._digests: OrderedDict[tuple[int, str], Digest] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def recall(self, repository_id: int, files: Sequence[File]) -> dict[str, Digest]:
        found = {}
        with self._lock:
            for file in files:
                if digest := self._digests.get(key := (repository_id, file.key)):
                    self._digests.move_to_end(key)
                    found[file.key] = digest
        return found

    def keep(self, repository_id: int, key: str, digest: Digest) -> Digest:
        with self._lock:
            if old := self._digests.pop((repository_id, key), None):
                self._bytes -= old.memory
            self._digests[repository_id, key] = digest
            self._bytes += digest.memory
            while self._bytes > MEMORY_BYTES:
                self._bytes -= self._digests.popitem(last=False)[1].memory
        return digest


remembered = Remembered()


def gather(
    repository_id: int, store: GitStore, files: Sequence[File], embedder: Embedder | None
) -> dict[str, Digest]:
    """By key. It stores nothing, so neither a run's edits nor its older rules can reach the index."""
    files, redactor = one_of_each(files), current_options().redactor
    digests = remembered.recall(repository_id, files)
    absent = [file.key for file in files if file.key not in digests]
    for key, digest in stored(repository_id, absent):
        digests[key] = remembered.keep(repository_id, key, digest)
    if embedder:
        # A sync may have embedded these since they were remembered.
        bare = {key for key, digest in digests.items() if digest.lacks_vectors(embedder)}.difference(absent)
        for key, digest in stored(repository_id, list(bare), model=embedder.key):
            digests[key] = remembered.keep(repository_id, key, digest)

    deadline = time.monotonic() + READING_SECONDS
    with closing(read_lines(store, [file for file in files if file.key not in digests], redactor)) as texts:
        for file, lines in texts:
            digests[file.key] = remembered.keep(repository_id, file.key, Digest.of(lines, file.style))
            if time.monotonic() > deadline:
                return digests

    if embedder:
        for file, lines in read_lines(store, few_without_vectors(files, digests, embedder), redactor):
            digest = Digest.embedded(lines, file.style, embedder)
            digests[file.key] = remembered.keep(repository_id, file.key, digest)
    return digests


def stored(repository_id: int, keys: list[str], **conditions: str) -> Iterator[tuple[str, Digest]]:
    rows = IndexedBlob.objects.filter(repository_id=repository_id, **conditions)
    for at in range(0, len(keys), KEYS_IN_A_QUERY):
        some = rows.filter(key__in=keys[at : at + KEYS_IN_A_QUERY])
        for key, spans, model, vectors in some.values_list("key", "spans", "model", "vectors"):
            yield key, Digest.unpacked(bytes(spans), model, bytes(vectors))


def few_without_vectors(files: Sequence[File], digests: dict[str, Digest], embedder: Embedder) -> list[File]:
    chosen, room = [], MOST_EMBEDDED_AT_ONCE
    for file in files:
        if (digest := digests[file.key]).lacks_vectors(embedder) and len(digest.spans) <= room:
            chosen.append(file)
            room -= len(digest.spans)
    return chosen
