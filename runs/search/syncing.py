"""Brings an index up to its repository's default branch, reading only the blobs that it lacks."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Sum
from django.utils import timezone

from policy import OutageError, UserError
from runs.options import current_options
from runs.pipeline import services
from runs.pipeline.leases import keeper
from runs.pipeline.outages import DATABASE_FAULTS
from runs.pipeline.runner import explain
from runs.repos.models import Repository
from runs.search.actions import syncs_by_itself
from runs.search.corpus import KEYS_IN_A_QUERY
from runs.search.digests import Digest, vectors_of
from runs.search.embedding import Embedder, EmbeddingError
from runs.search.files import FORMAT, File, one_of_each, read_lines, searchable_files
from runs.search.model_source import model_source
from runs.search.models import Index, IndexedBlob
from runs.search.schedule import is_stale, rules_of
from runs.search.searching import standing_notices
from sandbox.workspace import GitStore, default_branch, remote_head

# After this long a sync goes to the back of the queue, so that a large repository holds up no other.
TURN_SECONDS = 30
SAVE_SECONDS = 1
LOOK_FOR_DOWNLOAD = timedelta(seconds=5)


class TurnOverError(Exception):
    """The sync stays due, and goes on from what is stored."""


def sync_indexes() -> None:
    while not keeper.closing and (index := claim_next()):
        with suppress(TurnOverError):
            Sync(index).run()
        Index.objects.filter(pk=index.pk, lease=index.lease).update(lease="", lease_until=timezone.now())


def claim_next() -> Index | None:
    now, lease = timezone.now(), secrets.token_hex(16)
    free = Index.objects.filter(due_at__lte=now, lease_until__lte=now)
    for pk in free.order_by("lease_until").values_list("pk", flat=True)[:10]:
        if free.filter(pk=pk).update(lease=lease, lease_until=now + lease_length()):
            return Index.objects.select_related("repository").filter(pk=pk, lease=lease).first()
    return None


def lease_length() -> timedelta:
    return timedelta(seconds=2 * current_options().lease_seconds)


class Sync:
    def __init__(self, index: Index) -> None:
        self.index, self.repository = index, index.repository
        self.rules = rules_of(self.repository)
        self.blobs = IndexedBlob.objects.filter(repository=self.repository)
        self.is_requested = index.requested > index.served
        is_time = syncs_by_itself(self.repository) and is_stale(index)
        # Otherwise only the rules or the model are new, and the index stays at its commit.
        self.asks_remote = self.is_requested or is_time or not index.commit
        self.awaits_model = False
        self.source = model_source()
        self.unsaved: list[IndexedBlob] = []
        self.began = self.saved_at = self.rested_at = time.monotonic()

    def run(self) -> None:
        if not (self.is_requested or self.index.commit or syncs_by_itself(self.repository)):
            self.call_off()
            return
        try:
            outcome = self.bring_up_to_date() | {"error": ""}
        except (TurnOverError, *DATABASE_FAULTS):
            raise
        except Exception as fault:
            said = str(fault) if isinstance(fault, OutageError | OSError) else explain(fault)
            outcome = {"error": current_options().redactor.redact(said)}
            if self.index.rules != self.rules:
                # With no tree to tell which blobs are hidden now, all go.
                self.drop(list(self.blobs.values_list("pk", flat=True)))
                outcome |= {"commit": "", "model": "", "files": 0, "passages": 0}
        now = timezone.now()
        outcome |= {"phase": "", "rules": self.rules, "served": self.index.requested}
        if self.asks_remote:
            outcome["checked_at"] = now
        with self.writing(**outcome):
            # Only a person's later request, or a model that is on its way, keeps it due.
            again = now + LOOK_FOR_DOWNLOAD if self.awaits_model and not outcome["error"] else None
            Index.objects.filter(pk=self.index.pk, requested=F("served")).update(due_at=again)

    def call_off(self) -> None:
        """Switched off before its first sync ended, which can take hours. What is stored serves the next."""
        if self.index.rules != self.rules:
            self.drop(list(self.blobs.values_list("pk", flat=True)))
        with self.writing(phase="", rules=self.rules):
            Index.objects.filter(pk=self.index.pk, requested=F("served")).update(due_at=None)

    def bring_up_to_date(self) -> dict[str, Any]:
        index = self.index
        embedder, why_none = self.source.current()
        self.awaits_model = why_none == self.source.downloading
        if self.is_requested and not index.phase:
            self.report(phase=Index.Phase.FETCHING, done=0, total=0, new_files=0)
        commit, branch = self.wanted_commit()
        is_whole = (index.commit, index.rules, index.format) == (commit, self.rules, FORMAT)
        has_vectors = index.model == embedder.key if embedder else why_none in index.notice
        if is_whole and has_vectors and not (index.phase or index.error):
            return {}

        if not index.phase:
            self.report(phase=Index.Phase.FETCHING, done=0, total=0, new_files=0)
        store = services.store_for(self.repository)
        if not store.has_commit(commit):
            remote = services.forge_for(self.repository).remote()
            if branch:
                commit = store.fetch(remote, branch)
            else:
                store.fetch_commit(remote, commit, self.repository.default_branch)
        self.began = self.rested_at = time.monotonic()
        readable, left_out = searchable_files(store, store.tree_of(commit), self.repository.policy)
        files = one_of_each(readable)
        self.read_new(store, files, self.keep_only(files))
        if embedder:
            try:
                self.embed_new(store, files, embedder)
            except EmbeddingError as error:
                embedder, why_none = None, self.source.give_up(error)
        return {
            "commit": commit,
            "format": FORMAT,
            "model": embedder.key if embedder else "",
            "notice": " ".join(standing_notices(why_none, left_out)),
            "files": len(readable),
            "passages": self.blobs.aggregate(sum=Sum("passages"))["sum"] or 0,
            "done": len(files),
            "total": len(files),
            "synced_at": timezone.now(),
        }

    def wanted_commit(self) -> tuple[str, str]:
        """And its branch, unless the index is to stay at the commit that it has."""
        if not self.asks_remote:
            return self.index.commit, ""
        remote = services.forge_for(self.repository).remote()
        branch = default_branch(remote)
        if (head := remote_head(remote, branch)) is None:
            raise UserError(f"The branch {branch} has just gone. Sync again.")
        return head, branch

    def keep_only(self, files: Sequence[File]) -> set[str]:
        """Returns the keys that are left."""
        wanted, held = {file.key for file in files}, dict(self.blobs.values_list("key", "pk"))
        self.drop([pk for key, pk in held.items() if key not in wanted])
        self.index.rules = self.rules
        self.report(rules=self.rules)
        return wanted & held.keys()

    def drop(self, ids: list[int]) -> None:
        for at in range(0, len(ids), KEYS_IN_A_QUERY):
            with self.writing():
                self.blobs.filter(pk__in=ids[at : at + KEYS_IN_A_QUERY]).delete()

    def read_new(self, store: GitStore, files: Sequence[File], held: set[str]) -> None:
        new = [file for file in files if file.key not in held]
        for file, lines in self.reading(Index.Phase.READING, store, new, len(files)):
            self.hold(file, Digest.of(lines, file.style))

    def embed_new(self, store: GitStore, files: Sequence[File], embedder: Embedder) -> None:
        bare = set(self.blobs.exclude(model=embedder.key).exclude(passages=0).values_list("key", flat=True))
        new = [file for file in files if file.key in bare]
        for file, lines in self.reading(Index.Phase.EMBEDDING, store, new, len(files)):
            vectors = []
            for vector in vectors_of(lines, file.style, embedder):
                vectors.append(vector)
                self.breathe()
            digest = Digest.of(lines, file.style)
            self.hold(file, replace(digest, model=embedder.key, vectors=b"".join(vectors)))

    def reading(
        self, phase: Index.Phase, store: GitStore, files: Sequence[File], total: int
    ) -> Iterator[tuple[File, list[str]]]:
        self.report(phase=phase, done=total - len(files), total=total)
        with closing(read_lines(store, files, current_options().redactor)) as texts:
            for text in texts:
                yield text
                self.breathe()
                if time.monotonic() - self.began > TURN_SECONDS:
                    self.save()
                    raise TurnOverError
        self.save()

    def hold(self, file: File, digest: Digest) -> None:
        self.unsaved.append(
            IndexedBlob(
                repository=self.repository,
                key=file.key,
                passages=len(digest.spans),
                spans=digest.packed(),
                model=digest.model,
                vectors=digest.vectors,
            )
        )

    def breathe(self) -> None:
        """While this worker has a run, the sync rests for as long as it works."""
        if keeper.leases:
            time.sleep(min(time.monotonic() - self.rested_at, SAVE_SECONDS))
        self.rested_at = time.monotonic()
        if self.rested_at - self.saved_at > SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        rows, self.unsaved = self.unsaved, []
        new = sum(not row.model for row in rows)
        with self.writing(done=F("done") + len(rows), new_files=F("new_files") + new):
            IndexedBlob.objects.bulk_create(
                rows,
                batch_size=100,
                update_conflicts=True,
                unique_fields=["repository", "key"],
                update_fields=["passages", "spans", "model", "vectors"],
            )
        self.saved_at = time.monotonic()

    def report(self, **fields: Any) -> None:
        with self.writing(**fields):
            pass

    @contextmanager
    def writing(self, **fields: Any) -> Iterator[None]:
        """Only under the lease, which it renews, and under the rules that the sync began with."""
        with transaction.atomic():
            ours = Index.objects.filter(pk=self.index.pk, lease=self.index.lease)
            if keeper.closing or not ours.update(lease_until=timezone.now() + lease_length(), **fields):
                raise TurnOverError
            if rules_of(Repository.objects.get(pk=self.repository.pk)) != self.rules:
                raise TurnOverError
            yield
