"""What a revision changes, against the base or against an earlier revision."""

from dataclasses import replace

from runs.core.models import Revision
from runs.reviews.file_diffs import FileDiff, Version, load_texts
from runs.reviews.line_diff import unified
from runs.reviews.models import Blob, TreeFile
from runs.reviews.patches import BINARY_NOTE, FilePatch, decoded, encoded, mode_notes, parse_patch

# The share of their lines that a deleted and an added file must have in common to be shown as a move.
MOVED_SHARE = 0.5
OLD_UNREADABLE = "Its earlier content is binary or too large to show, so every line is drawn as new."
NOT_COMPARABLE = "It differs from revision {}, but the two cannot be compared line by line."
REBASED = "Revision {} had an earlier base, so this also shows what the base has changed here since."


def changes_of(revision: Revision, since: Revision | None = None) -> list[FileDiff]:
    stored = Blob.objects.filter(run_id=revision.run_id).defer("content")
    blobs = {blob.git_id: blob for blob in stored}
    files = against_base(revision, blobs)
    if since:
        files = between(against_base(since, blobs), files, since.number, since.parent != revision.parent)
    show_moves(files)
    return files


def against_base(revision: Revision, blobs: dict[str, Blob]) -> list[FileDiff]:
    stored = TreeFile.objects.filter(run_id=revision.run_id, parent=revision.parent, tree=revision.tree)
    rows = {decoded(bytes(row.path)): row for row in stored}
    files = []
    for patch in parse_patch(bytes(revision.diff)):
        old, new = Version(patch.path, revision.parent), Version(patch.path, patch.digest, revision.number)
        if row := rows.get(patch.path):
            old = replace(old, git_id=row.old_id, mode=row.old_mode, size=row.old_size)
            new = replace(new, git_id=row.new_id, mode=row.new_mode, size=row.new_size)
            old.blob, new.blob = blobs.get(row.old_id), blobs.get(row.new_id)
        files.append(FileDiff(patch, old, new))

    unread = list(filter(is_unread_by_git, files))
    load_texts(version for file in unread for version in (file.old, file.new))
    for file in unread:
        is_binary = BINARY_NOTE in file.patch.notes
        if is_comparable(file):
            compare(file)
        elif is_binary and file.new.blob:
            # With no old lines to compare, none of the new ones can be called unchanged.
            compare(file)
            file.patch = replace(file.patch, notes=(*file.patch.notes, OLD_UNREADABLE))
        elif is_binary and file.new.git_id is not None:
            file.remarks.append(f"{file.old.size:,} bytes before, {file.new.size:,} after.")
    return files


def is_unread_by_git(file: FileDiff) -> bool:
    """Git's patch has Latin-1 as bytes, and is binary if either side holds a NUL, as UTF-16 does."""
    return BINARY_NOTE in file.patch.notes or bool({file.old.encoding, file.new.encoding} - {"", "utf-8"})


def between(
    earlier: list[FileDiff], later: list[FileDiff], since: int, is_rebased: bool = False
) -> list[FileDiff]:
    before, after = ({file.path: file for file in files} for files in (earlier, later))
    files, rebuilt = [], []
    for path in sorted(before.keys() | after.keys()):
        was, now = before.get(path), after.get(path)
        if was is None:
            files.append(after[path])
            continue
        if now and now.new.key == was.new.key:
            continue
        file = FileDiff(was.patch, was.new, now.new if now else was.old, is_in_revision=now is not None)
        # After a rebase, the earlier revision's base is not what the file has gone back to.
        if is_comparable(file) and (now or not is_rebased):
            rebuilt.append(file)
            if is_rebased:
                file.remarks.append(REBASED.format(since))
        elif now:
            file = now
            file.remarks.append(f"{NOT_COMPARABLE.format(since)} This is its whole change against the base.")
        else:
            file.patch = FilePatch(path, "modified", (), b"")
            file.new = replace(file.new, blob=None)
        if not now:
            file.remarks.append("This file is back as it is on the base.")
        files.append(file)
    load_texts(version for file in rebuilt for version in (file.old, file.new))
    for file in rebuilt:
        compare(file)
    return files


def is_comparable(file: FileDiff) -> bool:
    return file.old.has_text and file.new.has_text


def compare(file: FileDiff) -> None:
    """Makes the file's patch from its two texts."""
    old, new = file.old, file.new
    status = "added" if old.is_absent else "deleted" if new.is_absent else "modified"
    modes = {"new file mode": new.mode} if old.is_absent else {"index": new.mode or old.mode}
    if status == "modified" and old.mode != new.mode:
        modes = {"old mode": old.mode, "new mode": new.mode}
    notes = list(mode_notes(modes))
    if old.encoding and new.encoding and old.encoding != new.encoding:
        notes.append(f"The encoding changes from {old.encoding} to {new.encoding}.")
    elif (encoding := new.encoding or old.encoding) != "utf-8":
        notes.append(
            f"It is not UTF-8, and is read here as {encoding}. Other programs may read it otherwise."
        )
    file.patch = FilePatch(new.path, status, tuple(notes), encoded(unified(old.lines, new.lines)))


def show_moves(files: list[FileDiff]) -> None:
    """Both paths stay in the list, so that a move cannot hide its source."""
    gone = [file for file in files if file.new.is_absent and file.old.size]
    come = [file for file in files if file.old.is_absent and file.new.size]
    if not (gone and come):
        return
    versions = [*(file.old for file in gone), *(file.new for file in come)]
    load_texts(versions)
    lines = {version.path: {line for line in version.lines if line.strip()} for version in versions}

    def likeness(old: Version, new: Version) -> float:
        if old.git_id == new.git_id:
            return 2
        ours, theirs = lines[old.path], lines[new.path]
        return len(ours & theirs) / max(len(ours), len(theirs), 1)

    pairs = [(likeness(source.old, target.new), source, target) for source in gone for target in come]
    for share, source, target in sorted(pairs, key=lambda pair: -pair[0]):
        if share < MOVED_SHARE or source.is_moved or target.is_moved:
            continue
        source.is_moved = target.is_moved = True
        source.patch = replace(source.patch, body=b"")
        source.remarks.append(f"Moved to {target.path}.")
        how = "with the same content" if share > 1 else "with the changes below"
        target.remarks.append(f"Moved from {source.path}, {how}.")
        if source.old.blob and target.new.blob:
            target.old = source.old
            compare(target)
